/* Interposes the ways to start another program in a new process, for the same reasons as exec.c.
 * libc's own use an exec that cannot be interposed. Only the shared library has this file. */
#include <alloca.h>
#include <fcntl.h>
#include <paths.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>

#include "sampler/library/environment.h"
#include "sampler/library/handler/process.h"
#include "sampler/library/inheritance.h"
#include "sampler/library/interpose/interpose.h"
#include "sampler/library/interpose/next.h"

DEFINE_NEXT(posix_spawn)
DEFINE_NEXT(posix_spawnp)
DEFINE_NEXT(system)
DEFINE_NEXT(popen)

/* glibc has no function that reads a file action back. This has been its layout since 2.29. */
struct file_action {
    enum {
        ACTION_CHDIR = 3,
        ACTION_FCHDIR = 4
    } kind;
    union {
        const char *path;
        int fd;
        char largest[24];
    };
};

static void close_folder(int folder)
{
    if (folder >= 0)
        syscall(SYS_close, folder);
}

/* The folder that the child will be in at its exec, for close_folder(). */
static int open_childs_folder(const posix_spawn_file_actions_t *actions)
{
    int folder = AT_FDCWD;
    for (int i = 0; actions && i < actions->__used; i++) {
        const struct file_action *action = (const struct file_action *)actions->__actions + i;
        if (action->kind != ACTION_CHDIR && action->kind != ACTION_FCHDIR)
            continue;
        bool by_name = action->kind == ACTION_CHDIR;
        int inner = syscall(SYS_openat, by_name ? folder : action->fd, by_name ? action->path : ".",
                            O_PATH | O_CLOEXEC);
        close_folder(folder);
        folder = inner;
    }
    return folder;
}

static struct environment_change plan_spawn(const char *name, bool searches,
                                            const posix_spawn_file_actions_t *actions,
                                            char *const environment[])
{
    KEEP_ERRNO;
    struct executable program = {0};
    if (environment_preloads_us(environment)) {
        int folder = open_childs_folder(actions);
        program = searches || strchr(name, '/') ? executable_search(folder, name)
                                                : executable_examine(folder, name);
        close_folder(folder);
    }
    return environment_plan(environment, program);
}

static int spawn(bool searches, pid_t *pid, const char *name,
                 const posix_spawn_file_actions_t *actions, const posix_spawnattr_t *attributes,
                 char *const arguments[], char *const environment[])
{
    struct environment_change change = plan_spawn(name, searches, actions, environment);
    environment = environment_apply(&change, alloca(change.bytes + 1));
    /* The time must be before the child's own report. */
    struct queue_record record = process_record(QUEUE_EXEC_BEGINS, this_process.pid, gettid());
    struct inheritance inheritance = inheritance_begin();
    pid_t child;
    int failure = (searches ? next_posix_spawnp() : next_posix_spawn())(
        &child, name, actions, attributes, arguments, environment);
    inheritance_end(&inheritance);
    if (failure)
        return failure;
    record.process.pid = child;
    record.flags = change.obstacle;
    if (process_has_recorder())
        process_send_text(&record, name);
    if (pid)
        *pid = child;
    return 0;
}

INTERPOSED int posix_spawn(pid_t *pid, const char *path,
                           const posix_spawn_file_actions_t *file_actions,
                           const posix_spawnattr_t *attrp, char *const argv[], char *const envp[])
{
    return spawn(false, pid, path, file_actions, attrp, argv, envp);
}

INTERPOSED int posix_spawnp(pid_t *pid, const char *file,
                            const posix_spawn_file_actions_t *file_actions,
                            const posix_spawnattr_t *attrp, char *const argv[], char *const envp[])
{
    return spawn(true, pid, file, file_actions, attrp, argv, envp);
}

/* system() and popen() take no environment, so the process's own changes while they run. */
struct shell_call {
    struct inheritance inheritance;
    const char *preload; /* to put back, or NULL */
};

static struct shell_call begin_shell(void)
{
    KEEP_ERRNO;
    const char *preload = getenv("LD_PRELOAD");
    if (preload && plan_spawn(_PATH_BSHELL, false, NULL, environ).leaves_us_out) {
        char *others = alloca(strlen(preload) + 1);
        environment_leave_us_out(preload, others);
        /* Unlike unsetenv(), this moves nothing that another thread may be reading. */
        setenv("LD_PRELOAD", others, true);
    } else {
        preload = NULL;
    }
    return (struct shell_call){inheritance_begin(), preload};
}

static void end_shell(void *argument)
{
    KEEP_ERRNO;
    const struct shell_call *call = argument;
    inheritance_end(&call->inheritance);
    if (call->preload)
        setenv("LD_PRELOAD", call->preload, true);
}

INTERPOSED int system(const char *command)
{
    struct shell_call call = begin_shell();
    int status;
    pthread_cleanup_push(end_shell, &call);
    status = next_system()(command);
    pthread_cleanup_pop(true);
    return status;
}

INTERPOSED FILE *popen(const char *command, const char *modes)
{
    struct shell_call call = begin_shell();
    FILE *stream = next_popen()(command, modes);
    end_shell(&call);
    return stream;
}
