/* Interposes the ways to run another program: so that the last samples are stored first, the new
 * program inherits the mask that the old one believed it had, and the recorder can tell if it
 * never loads the library. Only the shared library has this file. Any of it may run in the child
 * of a vfork. */
#include <alloca.h>
#include <dlfcn.h>
#include <spawn.h>
#include <stdarg.h>

#include "kernel-shim/linux/signal/masks.h"
#include "sampler/library/handler/crash.h"
#include "sampler/library/handler/process.h"
#include "sampler/library/interpose/interpose.h"
#include "sampler/library/session.h"

typedef int executor(const char *, char *const[], char *const[]);
typedef int spawner(pid_t *, const char *, const posix_spawn_file_actions_t *,
                    const posix_spawnattr_t *, char *const[], char *const[]);

static struct {
    executor *execve, *execvpe;
    int (*fexecve)(int, char *const[], char *const[]);
    spawner *spawn, *spawnp;
} next;

/* Early, since dlsym() takes a lock that the child of a fork may never get. */
__attribute__((constructor)) static void find_next(void)
{
    if (next.spawnp)
        return;
    next.execve = dlsym(RTLD_NEXT, "execve");
    next.execvpe = dlsym(RTLD_NEXT, "execvpe");
    next.fexecve = dlsym(RTLD_NEXT, "fexecve");
    next.spawn = dlsym(RTLD_NEXT, "posix_spawn");
    next.spawnp = dlsym(RTLD_NEXT, "posix_spawnp");
}

/* Returns the signals that it blocked. */
static signal_bits before_exec(const char *name)
{
    find_next();
    if (process_is_ours())
        crash_settle();
    if (process_has_recorder())
        process_tell_exec(QUEUE_EXEC_BEGINS, name);
    session_flush_before_exec();
    signal_bits hidden = masks_hidden();
    return hidden ? hidden & ~system_change_mask(SIG_BLOCK, hidden) : 0;
}

static int after_failed_exec(signal_bits blocked)
{
    KEEP_ERRNO;
    system_change_mask(SIG_UNBLOCK, blocked);
    if (process_has_recorder())
        process_tell(QUEUE_EXEC_ENDED, NULL);
    return -1;
}

static int execute(executor *const *function, const char *name, char *const arguments[],
                   char *const environment[])
{
    signal_bits blocked = before_exec(name);
    (*function)(name, arguments, environment);
    return after_failed_exec(blocked);
}

INTERPOSED int execve(const char *path, char *const argv[], char *const envp[])
{
    return execute(&next.execve, path, argv, envp);
}

INTERPOSED int execv(const char *path, char *const argv[])
{
    return execute(&next.execve, path, argv, environ);
}

INTERPOSED int execvpe(const char *file, char *const argv[], char *const envp[])
{
    return execute(&next.execvpe, file, argv, envp);
}

INTERPOSED int execvp(const char *file, char *const argv[])
{
    return execute(&next.execvpe, file, argv, environ);
}

INTERPOSED int fexecve(int fd, char *const argv[], char *const envp[])
{
    signal_bits blocked = before_exec(argv[0]);
    next.fexecve(fd, argv, envp);
    return after_failed_exec(blocked);
}

/* With `has_environment`, that follows the NULL which ends the list. */
static int execute_list(executor *const *function, const char *name, const char *first,
                        va_list rest, bool has_environment)
{
    va_list counted;
    va_copy(counted, rest);
    size_t count = 1;
    for (const char *word = first; word; word = va_arg(counted, const char *))
        count++;
    va_end(counted);

    char **arguments = alloca(count * sizeof(*arguments));
    arguments[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        arguments[i] = va_arg(rest, char *);
    return execute(function, name, arguments, has_environment ? va_arg(rest, char **) : environ);
}

#define DEFINE_LIST_FORM(form, name, function, has_environment)                                    \
    INTERPOSED int form(const char *name, const char *arg, ...)                                    \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, arg);                                                                       \
        int result = execute_list(&next.function, name, arg, rest, has_environment);               \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

DEFINE_LIST_FORM(execl, path, execve, false)
DEFINE_LIST_FORM(execle, path, execve, true)
DEFINE_LIST_FORM(execlp, file, execvpe, false)

static int spawn(spawner *const *function, pid_t *pid, const char *name,
                 const posix_spawn_file_actions_t *actions, const posix_spawnattr_t *attributes,
                 char *const arguments[], char *const environment[])
{
    find_next();
    /* The time must be before the child's own report. */
    struct queue_record record = process_record(QUEUE_EXEC_BEGINS, this_process.pid, gettid());
    signal_bits mask = system_change_mask(SIG_BLOCK, masks_hidden());
    pid_t child;
    int failure = (*function)(&child, name, actions, attributes, arguments, environment);
    system_change_mask(SIG_SETMASK, mask);
    if (failure)
        return failure;
    record.process.pid = child;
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
    return spawn(&next.spawn, pid, path, file_actions, attrp, argv, envp);
}

INTERPOSED int posix_spawnp(pid_t *pid, const char *file,
                            const posix_spawn_file_actions_t *file_actions,
                            const posix_spawnattr_t *attrp, char *const argv[], char *const envp[])
{
    return spawn(&next.spawnp, pid, file, file_actions, attrp, argv, envp);
}
