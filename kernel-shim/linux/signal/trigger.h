/* What sends SAMPLE_SIGNAL to one thread: the overflow of its perf events, or else a timer on its
 * CPU time. It holds no file descriptor, so the program may close them all. Nothing here allocates
 * or takes a lock; one caller at a time for each trigger.
 *
 * A clock's first period is a whole one, and only a descriptor could shorten it. So that samples do
 * not fall in step with its start, a young thread has a faster clock too, whose samples are thinned
 * at random to the ordinary rate. */
#ifndef KERNEL_SHIM_LINUX_SIGNAL_TRIGGER_H
#define KERNEL_SHIM_LINUX_SIGNAL_TRIGGER_H

#include <linux/perf_event.h>

#include "kernel-shim/linux/signal/system.h"

#define TRIGGER_MAX_COUNTERS 8

/* The same for every thread. Plain data, since it is handed from process to process. */
struct trigger_plan {
    uint32_t counter_count;
    struct {
        struct perf_event_attr attr; /* with a period, or a frequency and PERF_SAMPLE_PERIOD */
        uint32_t event;              /* the caller's number for it */
    } counters[TRIGGER_MAX_COUNTERS];
    /* The first counter that is a clock, and the fast clock's mean period; 0 if there is none. */
    uint32_t clock;
    uint64_t fast_period_ns;
    /* If not 0, a timer stands in for event 0 where the counters cannot be had. It leaves out the
     * kernel's time if they do. */
    uint64_t timer_period_ns;
    /* Whether they were tried under a seccomp filter. If not, a filter that appears later may
     * punish perf_event_open with death. */
    bool tried_under_filter;
};

/* A zeroed one is not armed. */
struct trigger {
    const struct trigger_plan *plan;
    pid_t tid;
    uint32_t buffer_count;
    struct perf_event_mmap_page *buffers[TRIGGER_MAX_COUNTERS];
    struct {
        struct perf_event_mmap_page *buffer; /* NULL once the thread is no longer young */
        uint64_t period_ns, covered_ns;
        uint64_t next_ns; /* each ordinary period has its sample at a random place */
    } fast;
    bool has_timer;
    int timer;
    uint64_t accounted_cpu_ns; /* the thread's CPU time, as far as the timer has reported it */
    uint64_t least_weight_ns;  /* of the timer's next sample */
};

/* What one signal stands for. */
struct trigger_reading {
    uint32_t count;
    struct {
        uint32_t event;
        uint64_t weight;
    } samples[TRIGGER_MAX_COUNTERS];
    uint64_t missed; /* samples that were due elsewhere, while the signal was blocked */
    uint32_t throttlings;
};

bool trigger_under_filter(void);

/* For any thread of this process. `plan` outlives the trigger. Returns 0 or an errno. */
int trigger_arm(struct trigger *trigger, const struct trigger_plan *plan, pid_t tid);

/* Never in the child of a fork, which inherits neither events nor timers: zero it there. */
void trigger_disarm(struct trigger *trigger);

/* Whether a SAMPLE_SIGNAL is ours, and not the program's. */
bool trigger_sent(const siginfo_t *info);

/* Takes all that has happened since the last call. */
void trigger_read(struct trigger *trigger, const siginfo_t *info, struct trigger_reading *reading);

struct trigger_skipped {
    uint64_t clock_ns; /* what the forgotten overflows of the plan's clock stand for */
    uint64_t missed;   /* earlier ones, which the kernel has reported only now */
};

/* Forgets the overflows since trigger_read(): the handler caused them itself. */
struct trigger_skipped trigger_skip(struct trigger *trigger);

/* How many samples, at least, the thread owes because it keeps the signal from our handler. */
uint64_t trigger_backlog(struct trigger *trigger);

#endif
