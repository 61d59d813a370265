/* Decides how the signal route serves a request: with which perf events, or with timers. */
#ifndef SAMPLER_SIGNAL_PLAN_H
#define SAMPLER_SIGNAL_PLAN_H

#include "formats/ring/description.h"
#include "kernel-shim/linux/events/event.h"
#include "kernel-shim/linux/signal/trigger.h"

struct signal_request {
    const char *events;            /* NULL for the default */
    uint64_t period, frequency_hz; /* exactly one is not 0 */
    const struct event_source *source;
    bool timers_only;
};

#define SIGNAL_HIGHEST_HZ 50000

struct signal_plan {
    struct trigger_plan triggers;
    struct event_description events[TRIGGER_MAX_COUNTERS];
    size_t event_count;
    bool no_pmu; /* the default event is cpu-clock for that reason */
    struct event_list list;
};

/* Starts no sampling. `plan` needs signal_plan_deinit() even after an error. */
struct error *signal_plan_init(struct signal_plan *plan,
                               const struct signal_request *request) MUST_USE;
void signal_plan_deinit(struct signal_plan *plan);

static inline bool signal_plan_uses_timers(const struct signal_plan *plan)
{
    return !plan->triggers.counter_count;
}

#endif
