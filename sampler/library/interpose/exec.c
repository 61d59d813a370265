/* Interposes the ways to run another program in this process: so that the last samples are stored
 * first, the new program gets the library only if it can take it, it inherits the signals as the
 * old one set them, and the recorder can tell if it is not sampled. Only the shared library has
 * this file. Any of it may run in the child of a vfork. */
#include <alloca.h>
#include <fcntl.h>
#include <stdarg.h>

#include "sampler/library/environment.h"
#include "sampler/library/handler/crash.h"
#include "sampler/library/handler/process.h"
#include "sampler/library/inheritance.h"
#include "sampler/library/interpose/interpose.h"
#include "sampler/library/interpose/next.h"
#include "sampler/library/session.h"

DEFINE_NEXT(execve)
DEFINE_NEXT(execvpe)
DEFINE_NEXT(execveat)
DEFINE_NEXT(fexecve)

enum exec_form {
    BY_PATH,
    BY_SEARCH,
    BY_FOLDER,
    BY_DESCRIPTOR
};

struct exec_call {
    enum exec_form form;
    int fd, flags; /* as for execveat() */
    const char *name;
    char *const *arguments;
};

static void call_next(const struct exec_call *call, char *const environment[])
{
    if (call->form == BY_PATH)
        next_execve()(call->name, call->arguments, environment);
    else if (call->form == BY_SEARCH)
        next_execvpe()(call->name, call->arguments, environment);
    else if (call->form == BY_FOLDER)
        next_execveat()(call->fd, call->name, call->arguments, environment, call->flags);
    else
        next_fexecve()(call->fd, call->arguments, environment);
}

static struct executable examine(const struct exec_call *call)
{
    return call->form == BY_SEARCH ? executable_search(call->fd, call->name)
                                   : executable_examine(call->fd, call->name);
}

static void announce(const struct exec_call *call, enum executable_obstacle obstacle)
{
    if (process_is_ours())
        crash_settle();
    if (process_has_recorder())
        process_tell_exec(QUEUE_EXEC_BEGINS,
                          *call->name || !call->arguments ? call->name : call->arguments[0],
                          obstacle);
    session_flush_before_exec();
}

static int execute_call(const struct exec_call *call, char *const environment[])
{
    /* A bad pointer is for the kernel to refuse. */
    if (!system_can_read((uintptr_t)call->name)) {
        call_next(call, environment);
        return -1;
    }
    struct environment_change change = environment_plan(
        environment, environment_preloads_us(environment) ? examine(call) : (struct executable){0});
    environment = environment_apply(&change, alloca(change.bytes + 1));
    announce(call, change.obstacle);
    struct inheritance inheritance = inheritance_begin();
    if (process_is_recording())
        masks_drop_pending_sample();
    call_next(call, environment);
    KEEP_ERRNO;
    inheritance_end(&inheritance);
    if (process_has_recorder())
        process_tell(QUEUE_EXEC_ENDED, NULL);
    return -1;
}

static int execute(enum exec_form form, const char *name, char *const arguments[],
                   char *const environment[])
{
    return execute_call(&(struct exec_call){form, AT_FDCWD, 0, name, arguments}, environment);
}

INTERPOSED int execve(const char *path, char *const argv[], char *const envp[])
{
    return execute(BY_PATH, path, argv, envp);
}

INTERPOSED int execv(const char *path, char *const argv[])
{
    return execute(BY_PATH, path, argv, environ);
}

INTERPOSED int execvpe(const char *file, char *const argv[], char *const envp[])
{
    return execute(BY_SEARCH, file, argv, envp);
}

INTERPOSED int execvp(const char *file, char *const argv[])
{
    return execute(BY_SEARCH, file, argv, environ);
}

INTERPOSED int execveat(int fd, const char *path, char *const argv[], char *const envp[], int flags)
{
    return execute_call(&(struct exec_call){BY_FOLDER, fd, flags, path, argv}, envp);
}

INTERPOSED int fexecve(int fd, char *const argv[], char *const envp[])
{
    return execute_call(&(struct exec_call){BY_DESCRIPTOR, fd, 0, "", argv}, envp);
}

/* With `has_environment`, that follows the NULL which ends the list. */
static int execute_list(enum exec_form form, const char *name, const char *first, va_list rest,
                        bool has_environment)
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
    return execute(form, name, arguments, has_environment ? va_arg(rest, char **) : environ);
}

#define DEFINE_LIST_FORM(function, name, form, has_environment)                                    \
    INTERPOSED int function(const char *name, const char *arg, ...)                                \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, arg);                                                                       \
        int result = execute_list(form, name, arg, rest, has_environment);                         \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

DEFINE_LIST_FORM(execl, path, BY_PATH, false)
DEFINE_LIST_FORM(execle, path, BY_PATH, true)
DEFINE_LIST_FORM(execlp, file, BY_SEARCH, false)
