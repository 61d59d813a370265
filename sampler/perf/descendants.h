/* Notes in the recording which of the target's descendants were ended by a signal. A shell or a
 * test runner between us and them would hide it. */
#ifndef SAMPLER_PERF_DESCENDANTS_H
#define SAMPLER_PERF_DESCENDANTS_H

#include "base/map.h"
#include "sampler/live/exit_watch.h"

/* A zeroed one is empty. */
struct offspring {
    struct map living; /* by pid */
    VEC(struct descendant *) leaving;
    unsigned stored;
};

/* A process that is already gone, or one too many to watch, is left out. */
void offspring_watch(struct offspring *offspring, pid_t pid);

/* The first thread of a process has exited, which need not be watched. */
void offspring_leave(struct offspring *offspring, pid_t pid, const char *name, uint64_t time_ns);

/* Another of its threads has exited, perhaps long after the first. */
void offspring_outlive(struct offspring *offspring, pid_t pid, uint64_t time_ns);

/* Stores a crash, or for another signal a note, for each that has ended since. */
struct error *offspring_check(struct offspring *offspring, struct ring_writer *writer) MUST_USE;

void offspring_deinit(struct offspring *offspring);

#endif
