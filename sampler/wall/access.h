/* Why a process's waiting stacks cannot be read. That takes the right to attach with ptrace,
 * although nothing is attached. */
#ifndef SAMPLER_WALL_ACCESS_H
#define SAMPLER_WALL_ACCESS_H

#include <sys/types.h>

#include "base/error.h"

/* Says why that was refused, and what would allow it. */
struct error *access_explain(pid_t pid);

/* The same, if it is refused; NULL if it is allowed. */
struct error *access_check(pid_t pid) MUST_USE;

#endif
