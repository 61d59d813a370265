/* The events, the buffers and the size of a stack's copy, as chosen before anything is recorded. */
#ifndef SAMPLER_PERF_PLAN_H
#define SAMPLER_PERF_PLAN_H

#include "kernel-shim/linux/perf/streams.h"
#include "sampler/route/route.h"

/* Well within the 100 ms that a recording may lack when we are killed. */
#define PERF_DRAIN_INTERVAL_MS 25

struct perf_plan {
    const struct route_request *request;

    /* The two arrays have an item for each event. */
    struct event_list events;
    struct perf_sampling *sampling;
    struct event_description *descriptions;
    size_t event_count;
    bool default_fell_back;

    size_t wanted_buffer_bytes;
    struct perf_buffer_set buffers;
    unsigned drain_interval_ms; /* while records come */
};

/* Has no effect on the target. `plan` needs perf_plan_deinit() even after an error. */
struct error *perf_plan_init(struct perf_plan *plan, const struct route_request *request) MUST_USE;
void perf_plan_deinit(struct perf_plan *plan);

/* Tells the user where it differs from what they would expect. */
void perf_plan_announce(const struct perf_plan *plan);

#endif
