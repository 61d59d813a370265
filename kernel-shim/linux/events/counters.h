/* Counting events without sampling them, on any number of threads or CPUs. */
#ifndef KERNEL_SHIM_LINUX_EVENTS_COUNTERS_H
#define KERNEL_SHIM_LINUX_EVENTS_COUNTERS_H

#include "kernel-shim/linux/events/open.h"

/* As the kernel gives it. The counter ran for less than it was enabled if it had to take turns. */
struct counter_reading {
    uint64_t count, enabled_ns, running_ns;
};

struct counter {
    int fd;
    pid_t pid;
    int cpu; /* that was asked for, or -1 */
    size_t event;
    const struct event_encoding *encoding;
    struct counter_reading last;
};

/* Set `list`, whose events are settled and outlive the set, and `source`; zero the rest. */
struct counter_set {
    const struct event_list *list;
    const struct event_source *source;
    VEC(struct counter) counters;
};

/* What one event did in a span of time. */
struct event_count {
    double value;   /* estimated from the part that was seen, if the counter took turns */
    double covered; /* that part, from 0 to 1; at 0 there is no value */
};

/* Adds counters for a thread and all that it starts (`cpu` is -1), or for a CPU (`pid` is -1).
 * They start at counter_set_enable(), or with `at_exec` at the thread's next exec. */
struct error *counter_set_add(struct counter_set *set, pid_t pid, int cpu, bool at_exec) MUST_USE;
void counter_set_enable(const struct counter_set *set);

/* Writes, for each event of the list, what was counted since the last call. */
void counter_set_read(struct counter_set *set, struct event_count *counts);

/* Closes the counters. The set can be used again. */
void counter_set_deinit(struct counter_set *set);

#define AUTO_COUNTER_SET CLEANUP(counter_set_deinit)

/* Joins one thread's readings of one event on each kind of core. They were all enabled together
 * but ran one at a time, so scaling each alone would count the same work several times. */
struct counter_reading counter_join_cores(struct counter_reading a, struct counter_reading b);

/* The count, scaled up for the time that the counter did not run. */
double counter_estimate(struct counter_reading reading);

#endif
