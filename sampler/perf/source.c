/* The life of the perf source, from its start to its end. */
#include "sampler/perf/source.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "base/units.h"

/* Reading the counts interrupts the target, so the more there are, the more seldom we do. */
#define TOTALS_INTERVAL_NS   NS_PER_SECOND
#define TOTALS_NS_PER_STREAM (5 * NS_PER_MS)
#define STALE_TOTALS_SPEEDUP 40

/* In a time namespace, our CLOCK_MONOTONIC is shifted against the one in the kernel's records. */
static int64_t namespace_offset_ns(void)
{
    AUTO_FREE char *offsets = procfs_read(getpid(), "timens_offsets");
    int64_t seconds, nanoseconds;
    if (!offsets || sscanf(offsets, "monotonic %" SCNd64 " %" SCNd64, &seconds, &nanoseconds) != 2)
        return 0;
    return seconds * (int64_t)NS_PER_SECOND + nanoseconds;
}

static uint64_t read_max_kernel_depth(void)
{
    AUTO_FCLOSE FILE *file = fopen("/proc/sys/kernel/perf_event_max_stack", "re");
    uint64_t depth;
    return file && fscanf(file, "%" SCNu64, &depth) == 1 && depth ? depth : PERF_MAX_STACK_DEPTH;
}

struct error *perf_source_start(struct perf_source *source, struct perf_plan *plan,
                                const struct route_start *start)
{
    *source = (struct perf_source){
        .plan = plan,
        .assembler = start->assembler,
        .sink.take = perf_take_record,
        .max_kernel_depth = read_max_kernel_depth(),
        .namespace_offset_ns = namespace_offset_ns(),
        .totals_ns = units_now_ns(),
    };
    TRY(perf_open_targets(source, start->child));
    perf_plan_announce(plan);
    return NULL;
}

struct error *perf_source_enable(struct perf_source *source)
{
    source->is_enabled = source->fast_clock.may_run = true;
    /* Tracking must be on before /proc is read, or a mapping could fall between the two. */
    if (source->streams.save_descriptors) {
        TRY(perf_streams_enable(&source->streams, 0));
        return perf_load_targets(source);
    }
    TRY(perf_load_targets(source));
    return perf_streams_enable(&source->streams, 0);
}

static struct error *drain_buffers(struct perf_source *source, uint64_t now_ns)
{
    /* The calendar may be set at any moment. */
    source->unix_offset_ns = (int64_t)(units_unix_ns() - now_ns) + source->namespace_offset_ns;
    const struct perf_buffer_set *set = &source->plan->buffers;
    TRY(perf_buffers_drain(set->buffers.items, set->buffers.count, &source->sink));
    if (source->merged)
        TRY(source->merged->emit_until(source->merged, UINT64_MAX));
    return descendants_check(&source->descendants, source->assembler);
}

static bool totals_are_due(const struct perf_source *source, uint64_t now_ns)
{
    uint64_t interval_ns =
        MAX_OF(TOTALS_INTERVAL_NS, source->streams.streams.count * TOTALS_NS_PER_STREAM);
    if (source->totals_stale)
        interval_ns /= STALE_TOTALS_SPEEDUP;
    return now_ns - source->totals_ns >= interval_ns;
}

struct error *perf_source_drain(struct perf_source *source)
{
    uint64_t now_ns = units_now_ns();
    const struct route_request *request = source->plan->request;
    bool is_due = totals_are_due(source, now_ns);
    if (is_due && request->adopts)
        perf_streams_find_ended(&source->streams);
    TRY(drain_buffers(source, now_ns));
    fast_clock_update(&source->fast_clock, source->namespace_offset_ns);
    if (is_due && (request->adopts || request->cgroup))
        perf_streams_close_ended(&source->streams);
    if (route_request_samples_cgroup(request))
        TRY(perf_follow_cgroup(source));
    if (totals_are_due(source, now_ns))
        TRY(perf_emit_totals(source, now_ns));
    return assembler_catch_up(source->assembler, now_ns);
}

void perf_source_pace(struct perf_source *source, struct route *route)
{
    const struct perf_plan *plan = source->plan;
    /* How a process ended may be known only until its parent collects it. */
    bool is_urgent = descendants_are_ending(&source->descendants, units_now_ns());
    route->idle_fd = plan->buffers.first_sample_fd;
    route->is_idle = plan->buffers.wakes_at_first_sample && !is_urgent && !source->had_records &&
                     !source->totals_stale && !source->fast_clock.switch_is_fresh;
    route->drain_interval_ms = route->is_idle ? ROUTE_IDLE_INTERVAL_MS
                               : is_urgent ? MIN_OF(plan->drain_interval_ms, PERF_DRAIN_INTERVAL_MS)
                                           : plan->drain_interval_ms;
    source->had_records = false;
}

struct error *perf_source_stop(struct perf_source *source)
{
    perf_streams_disable(&source->streams);
    uint64_t now_ns = units_now_ns();
    TRY(drain_buffers(source, now_ns));
    TRY(perf_emit_totals(source, now_ns));
    TRY(perf_tell_silences(source));
    perf_streams_deinit(&source->streams);
    perf_tell_caveats(source);
    return NULL;
}

void perf_source_deinit(struct perf_source *source)
{
    perf_streams_deinit(&source->streams);
    if (source->cgroup.is_watched)
        close(source->cgroup.watch_fd);
    descendants_deinit(&source->descendants);
    map_deinit(&source->chosen_streams);
    map_deinit(&source->losses.throttled_since);
}
