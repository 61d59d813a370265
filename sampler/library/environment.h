/* The environment that the next program gets: the one that its parent chose, unless our library in
 * LD_PRELOAD would harm it. Once the library is loaded, nothing here allocates or takes a lock. */
#ifndef SAMPLER_LIBRARY_ENVIRONMENT_H
#define SAMPLER_LIBRARY_ENVIRONMENT_H

#include <stddef.h>

#include "sampler/signal/executable.h"

struct environment_change {
    char *const *given;
    enum executable_obstacle obstacle;
    bool leaves_us_out, adds_asan_option;
    size_t bytes; /* of the room that the change needs; 0 if there is no change */
};

/* Whether it names our library in LD_PRELOAD. `given` may be NULL, as for execve(). */
bool environment_preloads_us(char *const given[]);

struct environment_change environment_plan(char *const given[], struct executable program);

/* Returns the given environment, or one in `room`, which is aligned for pointers. */
char *const *environment_apply(const struct environment_change *change, void *room);

/* Writes a value of LD_PRELOAD without our library. It is never longer than it was. */
void environment_leave_us_out(const char *libraries, char *result);

#endif
