/* What the watch's own files share. */
#ifndef SAMPLER_WALL_WATCHED_H
#define SAMPLER_WALL_WATCHED_H

#include "sampler/wall/watch.h"

struct watched_thread {
    pid_t tid;
    int schedstat; /* or -1, if no descriptor is to spare */
    enum {
        THREAD_NEW,
        THREAD_AWAKE, /* or its wait may have ended unseen */
        THREAD_ASLEEP,
        THREAD_ZOMBIE,
        THREAD_GONE,
    } state;
    bool is_lively;
    bool has_past; /* its counters include time that is not to count */
    struct task_counters counters, at_begin;
    uint64_t sleeps, faults;
    uint64_t checked_ns, changed_ns; /* the rounds of the last reading, and of the last news */
    size_t copy_bytes;
};

/* Work that is put off for a multiple of what it cost. */
struct chore {
    uint64_t done_ns, cost_ns;
};

static inline bool chore_is_due(const struct chore *chore, uint64_t now_ns, uint64_t one_in)
{
    return now_ns > chore->done_ns && now_ns - chore->done_ns >= chore->cost_ns * one_in;
}

struct watched_process {
    pid_t pid;
    char name[THREAD_NAME_BYTES];
    uint64_t since_ns;  /* if it was not the target's before then */
    uint64_t listed_ns; /* the last round that found it in the cgroup, or 0 */
    bool was_refused;
    struct map threads;                  /* by tid */
    VEC(struct watched_thread *) lively; /* those that are read in each round */

    /* Its CPU time tells whether any other has run: it then grows by more than theirs. */
    uint64_t cpu_ns, swept_cpu_ns;
    int64_t threads_cpu_ns, other_cpu_ns;
    uint64_t quiet_ns; /* the last round up to which no other had run */
    struct chore clock, sweep;

    bool has_faulted; /* so it may run code that it did not have before */
    struct chore reload;
};

/* members.c */
void watch_add_targets(struct watch *watch, const pid_list *pids, bool are_attached);
void watch_add_newcomers(struct watch *watch);
void watch_add_found(struct watch *watch);
void watch_add_thread(struct watch *watch, struct watched_process *process, pid_t tid);
void watch_free_thread(struct watch *watch, struct watched_thread *thread);
void watch_free_process(struct watch *watch, struct watched_process *process);

/* look.c: reads the thread, and emits a look if it has changed, or the end of its looks. */
struct error *watch_check_thread(struct watch *watch, struct watched_process *process,
                                 struct watched_thread *thread) MUST_USE;
struct error *watch_end_thread(struct watch *watch, struct watched_process *process,
                               struct watched_thread *thread) MUST_USE;
bool watch_refresh_mappings(struct sleeper_reader *reader, const struct source_task *task);

#endif
