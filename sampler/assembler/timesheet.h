/* How many wall-clock samples one thread is due in each state.
 *
 * Looks alone would mislead: the recorder takes the CPU from the thread that it looks at, and its
 * timer fires together with others. The scheduler's counters tell exactly how long the thread ran
 * and queued, and the rest of its life it waited. So the counters give the amounts, and the looks
 * only tell in which stacks the waiting was. */
#ifndef SAMPLER_ASSEMBLER_TIMESHEET_H
#define SAMPLER_ASSEMBLER_TIMESHEET_H

#include "sampler/assembler/events.h"

/* Set the first three members of a zeroed one. */
struct timesheet {
    int64_t period_ns;
    int64_t phase_ns; /* at random below a period, so that rounding favours no state */
    enum {
        RUNNING_NOT_SAMPLED,
        RUNNING_SAMPLED_BY_THREAD, /* its samples add up to its time, but for what was missed */
        RUNNING_SAMPLED_BY_CPU,    /* they do so only on average */
    } clock;

    bool has_begun, was_asleep;
    int64_t begin_ns, read_ns, ran_ns, queued_ns; /* as of the last look */
    /* Neither run nor queued, although it never slept: a hypervisor had the CPU, or it is still in
     * the queue, whose time is counted only on leaving. */
    int64_t withheld_ns, withheld_lately_ns;
    int64_t sampled_ns;

    int64_t running, runnable, waiting; /* the samples that it was given */
};

/* Each function that returns a number of samples has entered them. */

/* For a sample of the CPU's clock, of any weight. */
int64_t timesheet_take_running(struct timesheet *sheet, uint64_t weight_ns);

void timesheet_enter_look(struct timesheet *sheet, const struct source_look *look);

/* After a look. These have no stack of their own. */
int64_t timesheet_take_unsampled_running(struct timesheet *sheet);
int64_t timesheet_take_runnable(struct timesheet *sheet);
int64_t timesheet_take_unseen_waiting(struct timesheet *sheet, int64_t periods_since_look);

/* For a look that found it asleep, and that stands for so many periods. */
int64_t timesheet_take_waiting(struct timesheet *sheet, int64_t periods);

/* What it lacks at its end, if that is a notable part of its life. */
struct timesheet_rest {
    int64_t running, waiting;
};

struct timesheet_rest timesheet_take_rest(struct timesheet *sheet, uint64_t end_ns);

#endif
