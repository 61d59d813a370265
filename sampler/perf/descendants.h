/* Finds out which of the target's descendants were ended by a signal. A shell or a test runner
 * between us and them would hide it, and perf's records do not tell. */
#ifndef SAMPLER_PERF_DESCENDANTS_H
#define SAMPLER_PERF_DESCENDANTS_H

#include "base/map.h"
#include "sampler/live/exit_watch.h"

/* A zeroed one is empty. */
struct descendants {
    size_t max_watched; /* each takes a descriptor */
    size_t watched;
    uint64_t unknown_ends; /* of those that were gone before we could ask how they ended */

    struct map living; /* by pid; NULL for one that is not watched yet */
    VEC(struct descendant *) leaving;
};

void descendants_add(struct descendants *descendants, pid_t pid);
bool descendants_has(const struct descendants *descendants, pid_t pid);

/* A thread has exited. `name` is that of its process, or NULL. */
void descendants_note_exit(struct descendants *descendants, pid_t pid, pid_t tid, const char *name,
                           uint64_t time_ns);

/* Emits an event for each that has been killed since the last call. */
struct error *descendants_check(struct descendants *descendants,
                                struct assembler *assembler) MUST_USE;

/* Whether one has lately begun to end, and has not ended yet. */
bool descendants_are_ending(const struct descendants *descendants, uint64_t now_ns);

void descendants_deinit(struct descendants *descendants);

#endif
