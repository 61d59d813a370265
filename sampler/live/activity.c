/* Estimates for how long a family of processes wanted a CPU, by looking now and then. */
#include "sampler/live/activity.h"

#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/units.h"

#define SHORTEST_INTERVAL_NS (20 * NS_PER_MS)

enum {
    INTERVALS_PER_RUN = 16,
    MAX_THREADS = 128, /* in one look, which holds up the recorder */
};

static bool is_runnable(pid_t tid)
{
    AUTO_FREE char *entry = alloc_format("task/%d/stat", tid);
    AUTO_FREE char *stat = procfs_read(tid, entry);
    const char *name_end = stat ? strrchr(stat, ')') : NULL;
    return name_end && strncmp(name_end, ") R", 3) == 0;
}

static bool any_is_runnable(const pid_list *roots)
{
    AUTO_VEC pid_list family = {0};
    AUTO_VEC pid_list tids = {0};
    VEC_FOREACH(root, roots)
        VEC_PUSH(&family, *root);
    for (size_t member = 0, seen = 0; member < family.count && seen < MAX_THREADS; member++) {
        error_free(procfs_list_threads(family.items[member], &tids));
        for (; seen < MIN_OF(tids.count, MAX_THREADS); seen++) {
            if (is_runnable(tids.items[seen]))
                return true;
            procfs_list_children(tids.items[seen], &family);
        }
    }
    return false;
}

void activity_look(struct activity *activity, uint64_t time_ns)
{
    uint64_t interval_ns = time_ns - activity->looked_ns;
    if (interval_ns < MAX_OF(SHORTEST_INTERVAL_NS, time_ns / INTERVALS_PER_RUN))
        return;
    activity->looked_ns = time_ns;
    if (any_is_runnable(&activity->roots))
        activity->runnable_ns += interval_ns;
}

void activity_deinit(struct activity *activity)
{
    VEC_FREE(&activity->roots);
}
