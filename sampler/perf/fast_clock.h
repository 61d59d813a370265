/* Keeps sampling out of step with the starts of threads, on the perf and BPF routes.
 *
 * An inherited clock starts at a whole period, and nothing that we do changes that. So a second,
 * faster clock runs at the start of a command and while threads keep ending. One of each group of
 * its samples, drawn at random, then takes the place of the ordinary clock's. That one never stops,
 * so the event's count is not affected. Times are the kernel's. */
#ifndef SAMPLER_PERF_FAST_CLOCK_H
#define SAMPLER_PERF_FAST_CLOCK_H

#include "sampler/perf/plan.h"

struct fast_clock {
    const struct perf_streams *streams;
    unsigned factor; /* 0 or 1 if there is no fast clock */
    uint64_t ordinary_period_ns;

    bool may_run, runs, switch_is_fresh, has_run_since_totals;
    uint64_t from_ns, until_ns; /* of its latest spell */
    uint64_t rest_until_ns;
    unsigned wanted_samples; /* it runs until so many more were kept */

    unsigned place, chosen_place; /* in the group of samples at hand */
    size_t most_owed;
    double owed_samples; /* the ordinary clock's that it has yet to make up for */
    uint64_t draws;
    uint64_t lost;
};

/* Before the streams are opened: says in them which fast clock they are to have, if any. */
void fast_clock_init(struct fast_clock *clock, struct perf_streams *streams,
                     const struct perf_plan *plan);

/* Whether a sample with that period is the fast clock's. */
bool fast_clock_has_period(const struct fast_clock *clock, uint32_t event, uint64_t period);

/* Whether a sample of any event goes into the recording. Call it once for each, in time order. */
bool fast_clock_keeps(struct fast_clock *clock, uint32_t event, bool is_fast, uint64_t time_ns);

/* Returns what the thread may have left without a sample, in the ordinary clock's periods. */
double fast_clock_note_exit(struct fast_clock *clock, uint64_t time_ns);

/* Its samples must not crowd out those of the ordinary clock, so it rests after a loss. */
void fast_clock_note_loss(struct fast_clock *clock, uint64_t time_ns);

/* Starts or stops it. Call it after each drain. */
void fast_clock_update(struct fast_clock *clock, int64_t our_clock_offset_ns);

/* How many of its own samples the kernel has lost. */
uint64_t fast_clock_read_losses(struct fast_clock *clock);

#endif
