/* Notices programs that were started and never loaded the library: static and setuid ones, and
 * those whose environment was cleared. Each exec is announced, and each new image reports in. */
#ifndef SAMPLER_SIGNAL_RECORD_EXEC_WATCH_H
#define SAMPLER_SIGNAL_RECORD_EXEC_WATCH_H

#include "base/intern.h"
#include "base/map.h"
#include "sampler/signal/freestanding/queue.h"

/* A zeroed one expects nothing. */
struct exec_watch {
    struct map processes;
    uint64_t missed;
    uint64_t starting_ns;    /* CPU time from each exec until the library ran */
    struct string_set names; /* of the first few that were missed */
};

/* The two may come in either order; their times decide. `cpu_ns` is what the thread has used
 * so far, which an exec does not reset. */
void exec_watch_expect(struct exec_watch *watch, struct queue_process process, uint64_t time_ns,
                       uint64_t cpu_ns, const char *name);
void exec_watch_arrive(struct exec_watch *watch, struct queue_process process, uint64_t time_ns,
                       uint64_t cpu_ns);

/* Whether a process that is still alive has yet to report in. */
bool exec_watch_is_waiting(const struct exec_watch *watch);

/* Whether a program that was expected before `time_ns` has yet to report in. */
bool exec_watch_is_overdue(const struct exec_watch *watch, uint64_t time_ns);

/* Counts as missed what was expected before `time_ns` and has not come, and forgets that time. */
void exec_watch_settle(struct exec_watch *watch, uint64_t time_ns);

void exec_watch_deinit(struct exec_watch *watch);

#endif
