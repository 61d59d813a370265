/* Starts a command and holds it before its exec, so that events can be opened on it first. */
#ifndef CLI_RECORD_LAUNCHER_H
#define CLI_RECORD_LAUNCHER_H

#include <signal.h>
#include <sys/types.h>

#include "base/error.h"
#include "sampler/route/route.h"

struct launch_options {
    char *const *command;
    const char *program;             /* from launcher_find_program() */
    const struct route_child *child; /* or NULL */
    const sigset_t *signal_mask;     /* the command's; NULL leaves ours */
    const int *streams;              /* three descriptors for its standard streams, or NULL */
};

/* A zeroed one has started nothing. */
struct launcher {
    pid_t pid;
    int socket;
    bool held;
    const char *name;
};

/* Raises our own limit on open files. Commands still start with the one that we were given. */
void launcher_raise_file_limit(void);

/* Searches PATH as the shell does; the caller frees `program`. After an error here or in
 * launcher_release(), `status` is 127 or 126. */
struct error *launcher_find_program(const char *name, char **program, int *status) MUST_USE;

struct error *launcher_hold(struct launcher *launcher,
                            const struct launch_options *options) MUST_USE;

/* Returns once the exec has succeeded, and the caller then waits for `pid`; or failed. */
struct error *launcher_release(struct launcher *launcher, int *status) MUST_USE;

/* A command that is still held ends without having run. */
void launcher_deinit(struct launcher *launcher);

/* What a shell makes of waitpid()'s status: 128+N after signal N. */
int launcher_exit_status(int wait_status);

#define AUTO_LAUNCHER CLEANUP(launcher_deinit)

#endif
