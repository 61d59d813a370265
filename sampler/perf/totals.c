/* Works out what was counted, lost and held back, for the recording to say how far to trust it. */
#include "sampler/perf/source.h"

/* Adds the samples that the kernel says were lost to `*lost`. */
static struct error *emit_count(struct perf_source *source, uint32_t index, uint64_t *lost)
{
    struct perf_reading reading = perf_streams_read(&source->streams, index);
    /* Only hardware has too few counters; any other difference is that between two reads. */
    enum event_kind kind = source->plan->events.events.items[index].kind;
    if (kind != EVENT_HARDWARE && kind != EVENT_OTHER_PMU)
        reading.enabled_ns = reading.running_ns;
    *lost += reading.lost;
    struct source_count count = {index, reading.count, reading.enabled_ns, reading.running_ns};
    return assembler_take(source->assembler, &(struct source_event){SOURCE_COUNT, .count = &count});
}

struct error *perf_emit_totals(struct perf_source *source, uint64_t time_ns)
{
    source->totals_ns = time_ns;
    source->totals_stale = false;
    struct perf_reading tracking = perf_streams_read(&source->streams, PERF_TRACKING_EVENT);
    if (!source->plan->request->whole_machine)
        TRY(assembler_take(source->assembler,
                           &(struct source_event){SOURCE_CPU_TIME, .cpu_ns = tracking.running_ns}));
    uint64_t lost = 0;
    for (uint32_t index = 0; index < source->plan->event_count; index++)
        TRY(emit_count(source, index, &lost));

    /* A record tells of a loss only once there is room again, and not of what kind it was. Where
     * the kernel's own counts cannot tell either, we assume the worst of both. */
    const struct perf_losses *told = &source->losses;
    bool told_apart = perf_counts_lost_records() && !source->streams.save_descriptors;
    uint64_t unsorted = told_apart ? 0 : told->in_shared_buffers;
    struct source_losses losses = {
        .samples = MAX_OF(lost, told->in_sample_buffers + unsorted) + told->samples_otherwise,
        .reports = MAX_OF(tracking.lost, told->in_tracking_buffers + unsorted),
        .throttles = told->throttles,
        .throttled_ns = told->throttled_ns,
        .unknown_ends = source->descendants.unknown_ends,
    };
    return assembler_take(source->assembler,
                          &(struct source_event){SOURCE_LOSSES, time_ns, .losses = &losses});
}
