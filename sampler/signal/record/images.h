/* Notices programs that were started and never loaded the library: static and setuid ones, and
 * those whose environment was cleared. Each exec is announced, and each new image reports in. */
#ifndef SAMPLER_SIGNAL_RECORD_IMAGES_H
#define SAMPLER_SIGNAL_RECORD_IMAGES_H

#include <sys/types.h>

#include "base/intern.h"
#include "base/map.h"

/* A zeroed one expects nothing. */
struct image_watch {
    struct map processes;
    uint64_t missed;
    uint64_t starting_ns;    /* CPU time from each exec until the library ran */
    struct string_set names; /* of the first few that were missed */
};

/* The two may come in either order; their times decide. `cpu_ns` is what the thread has used
 * so far, which an exec does not reset. */
void image_watch_expect(struct image_watch *watch, pid_t pid, uint64_t time_ns, uint64_t cpu_ns,
                        const char *name);
void image_watch_arrive(struct image_watch *watch, pid_t pid, uint64_t time_ns, uint64_t cpu_ns);

/* Whether a process that is still alive has yet to report in. */
bool image_watch_is_waiting(const struct image_watch *watch);

/* Counts as missed what was expected before `time_ns` and has not come, and forgets that time. */
void image_watch_settle(struct image_watch *watch, uint64_t time_ns);

void image_watch_deinit(struct image_watch *watch);

#endif
