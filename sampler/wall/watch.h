/* The source of looks. In each round it looks at those of the target's threads that have run since
 * the last, and tells the assembler. One that has not run is still where it was. */
#ifndef SAMPLER_WALL_WATCH_H
#define SAMPLER_WALL_WATCH_H

#include "base/map.h"
#include "sampler/wall/sleeper.h"

/* The other source of a recording, if that emits forks, names and mappings. Embed it to keep
 * state. */
struct follower {
    void (*catch_up)(struct follower *self);
};

/* Set the first six members of a zeroed one, which may also be given to watch_deinit(). */
struct watch {
    struct assembler *assembler;
    uint64_t period_ns;
    struct follower *follower; /* or NULL: the watch then finds all of that itself */
    bool whole_machine;
    const char *cgroup;   /* a folder, or NULL: of the whole machine, only what is below it */
    const pid_list *tids; /* if any, only these threads */

    struct map processes; /* by pid */
    VEC(struct watched_process *) order;
    struct map strangers; /* children that a target had before we attached to it */
    task_list newcomers;
    pid_list found, listed;
    struct sleeper_reader reader;
    size_t spare_descriptors;
    uint64_t begin_ns, round_ns, last_round_ns, listed_ns;
    bool is_first_round, is_last_round;

    struct error *refusal; /* the first; the caller may take it */
    uint64_t refused_processes;
};

/* `pids` are the targets, unless the machine is. Time counts from the first round. */
void watch_begin(struct watch *watch, const pid_list *pids, bool are_attached);

/* Makes one more process a target from now on, unless it is one. */
void watch_attach(struct watch *watch, pid_t pid);

struct error *watch_round(struct watch *watch) MUST_USE;

/* Takes a last round, which passes over no thread. */
struct error *watch_last_round(struct watch *watch) MUST_USE;

/* Tells the assembler that no more looks come. Call it after the last sample. */
struct error *watch_end(struct watch *watch) MUST_USE;

void watch_deinit(struct watch *watch);

#endif
