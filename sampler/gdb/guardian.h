/* A process that resumes the target if we end while it is halted, be that by an error or SIGKILL.
 */
#ifndef SAMPLER_GDB_GUARDIAN_H
#define SAMPLER_GDB_GUARDIAN_H

#include <sys/types.h>

#include "base/error.h"

/* A zeroed one may be given to guardian_deinit(). */
struct guardian {
    volatile bool *may_be_halted; /* shared with it; true at first */
    pid_t pid;
    int lifeline;
};

struct error *guardian_init(struct guardian *guardian, int socket) MUST_USE;

/* Lets it do its work, and waits for that. */
void guardian_deinit(struct guardian *guardian);

#endif
