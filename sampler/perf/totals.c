/* Works out what was counted, lost and held back, for the recording to say how far to trust it. */
#include "sampler/perf/source.h"

static struct error *emit_count(struct perf_source *source, uint32_t index,
                                struct perf_reading reading)
{
    /* Only hardware has too few counters; any other difference is that between two reads. */
    enum event_kind kind = source->plan->events.events.items[index].kind;
    if (kind != EVENT_HARDWARE && kind != EVENT_OTHER_PMU)
        reading.enabled_ns = reading.running_ns;
    struct source_count count = {index, reading.count, reading.enabled_ns, reading.running_ns};
    return assembler_take(source->assembler, &(struct source_event){SOURCE_COUNT, .count = &count});
}

/* A thread has a counter on each CPU, and may leave a period unfinished on each. Most threads that
 * are brief enough for that to matter see one or two. */
static struct error *emit_gaps(struct perf_source *source, uint64_t counted)
{
    const struct perf_losses *told = &source->losses;
    struct source_gaps gaps = {
        .counted = counted,
        .late_ns = told->late_ns,
        .unfinished_periods = (told->unfinished_periods + (double)told->living_threads + 1) *
                              (double)MIN_OF(source->plan->buffers.cpu_count, 2),
    };
    return assembler_take(source->assembler, &(struct source_event){SOURCE_GAPS, .gaps = &gaps});
}

struct error *perf_emit_totals(struct perf_source *source, uint64_t time_ns)
{
    source->totals_ns = time_ns;
    source->totals_stale = false;
    struct perf_reading tracking = perf_streams_read(&source->streams, PERF_TRACKING_EVENT);
    const struct perf_plan *plan = source->plan;
    bool counts_idle_time = plan->request->whole_machine && !plan->request->cgroup;
    /* The threads beside the chosen ones are tracked too. */
    uint64_t cpu_ns = plan->request->tids.count ? perf_streams_read(&source->streams, 0).running_ns
                                                : tracking.running_ns;
    if (!counts_idle_time)
        TRY(assembler_take(source->assembler,
                           &(struct source_event){SOURCE_CPU_TIME, .cpu_ns = cpu_ns}));
    uint32_t balanced = balance_choose_event(plan->descriptions, plan->event_count);
    uint64_t lost = 0, counted = 0, fast_lost = fast_clock_read_losses(&source->fast_clock);
    for (uint32_t index = 0; index < plan->event_count; index++) {
        struct perf_reading reading = perf_streams_read(&source->streams, index);
        TRY(emit_count(source, index, reading));
        /* A clock's count stands still while it is throttled. */
        bool is_time = plan->descriptions[index].flags & MSHOT_EVENT_IS_TIME;
        if (index == balanced)
            counted = is_time ? reading.running_ns : reading.count;
        /* Where a clock's two streams both lost samples, they lost the same time. */
        if (index == balanced && fast_lost)
            reading.lost = MAX_OF(reading.lost, fast_lost / source->fast_clock.factor);
        lost += reading.lost;
    }

    /* A record tells of a loss only once there is room again, and not of what kind it was. Where
     * the kernel's own counts cannot tell either, we assume the worst of both. */
    const struct perf_losses *told = &source->losses;
    bool told_apart = perf_counts_lost_records() && !source->streams.save_descriptors;
    uint64_t unsorted = told_apart ? 0 : told->in_shared_buffers;
    uint64_t in_buffers = told->in_sample_buffers + unsorted;
    struct source_losses losses = {
        .samples =
            MAX_OF(lost, in_buffers - MIN_OF(in_buffers, fast_lost)) + told->samples_otherwise,
        .reports = MAX_OF(tracking.lost, told->in_tracking_buffers + unsorted),
        .throttles = told->throttles,
        .throttled_ns = told->throttled_ns,
        .unknown_ends = source->descendants.unknown_ends,
    };
    TRY(assembler_take(source->assembler,
                       &(struct source_event){SOURCE_LOSSES, time_ns, .losses = &losses}));
    /* An idle CPU's clock counts too, and its samples depend on how the kernel idles. */
    return counts_idle_time ? NULL : emit_gaps(source, counted);
}
