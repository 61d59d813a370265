/* Estimates for how long a family of processes wanted a CPU. On a busy machine that is far more
 * than the time that it got, which alone would pass for waiting. */
#ifndef SAMPLER_LIVE_ACTIVITY_H
#define SAMPLER_LIVE_ACTIVITY_H

#include "sampler/live/procfs.h"

/* Times count from the start of the run. A zeroed one is ready. */
struct activity {
    pid_list roots;
    uint64_t looked_ns;
    uint64_t runnable_ns; /* in which some thread ran, or stood in the queue for a CPU */
};

/* Call it often. It looks at the roots and their descendants ever more seldom as the run grows. */
void activity_look(struct activity *activity, uint64_t time_ns);

void activity_deinit(struct activity *activity);

#endif
