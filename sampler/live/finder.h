/* Finds the processes of a name, a user or a cgroup, also those that start later. Nothing tells an
 * ordinary user of a new process, so it looks through /proc; at each process the more seldom, the
 * longer that has stayed what it is. */
#ifndef SAMPLER_LIVE_FINDER_H
#define SAMPLER_LIVE_FINDER_H

#include "base/map.h"
#include "sampler/live/procfs.h"

/* Set the first members of a zeroed one. A process must fit all that are given. */
struct finder {
    const char *const *names; /* any of them; they stay the caller's */
    size_t name_count;
    bool has_user;
    uid_t user;
    const char *cgroup; /* its folder */

    struct map seen; /* by pid: a struct sighting */
};

/* Appends the processes that fit and that no earlier look has given. Never ourselves. */
void finder_look(struct finder *finder, uint64_t time_ns, pid_list *found);

void finder_deinit(struct finder *finder);

#endif
