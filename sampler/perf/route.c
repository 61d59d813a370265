/* The life of the perf route, from its probe to its end. */
#include "sampler/perf/route.h"

#include <inttypes.h>
#include <time.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/units.h"
#include "formats/ring/freestanding/layout.h"
#include "sampler/perf/recorder.h"

/* Well within the 100 ms that a recording may lack when we are killed. */
#define DRAIN_INTERVAL_MS 25

/* Reading the counts interrupts the target, so the more there are, the more seldom we do. */
#define TOTALS_INTERVAL_NS   NS_PER_SECOND
#define TOTALS_NS_PER_STREAM (5 * NS_PER_MS)
#define STALE_TOTALS_SPEEDUP 40

static struct perf_recorder *recorder_of(struct route *route)
{
    return CONTAINER_OF(route, struct perf_recorder, route);
}

static void destroy(struct route *route)
{
    struct perf_recorder *recorder = recorder_of(route);
    perf_streams_deinit(&recorder->streams);
    perf_buffer_set_deinit(&recorder->buffers);
    recorder->processes.writer = NULL;
    error_free(process_table_finish(&recorder->processes));
    offspring_deinit(&recorder->offspring);
    module_table_deinit(&recorder->modules);
    unwinder_deinit(&recorder->unwinder);
    kernel_names_free(recorder->kernel_names);
    map_deinit(&recorder->chosen_streams);
    map_deinit(&recorder->losses.throttled_since);
    event_list_deinit(&recorder->events);
    free(recorder->sampling);
    free(recorder->descriptions);
    free(recorder->frames);
    free(recorder);
}

static struct error *probe(const struct route_request *request, struct route **route)
{
    struct perf_recorder *recorder = ALLOC(struct perf_recorder);
    recorder->route.class = &perf_route_class;
    recorder->request = request;
    struct error *error = perf_plan(recorder);
    if (error)
        destroy(&recorder->route);
    else
        *route = &recorder->route;
    return error;
}

/* In a time namespace, our CLOCK_MONOTONIC is shifted against the one in the kernel's records. */
static int64_t namespace_offset_ns(void)
{
    AUTO_FREE char *offsets = procfs_read(getpid(), "timens_offsets");
    int64_t seconds, nanoseconds;
    if (!offsets || sscanf(offsets, "monotonic %" SCNd64 " %" SCNd64, &seconds, &nanoseconds) != 2)
        return 0;
    return seconds * (int64_t)NS_PER_SECOND + nanoseconds;
}

/* Returns the time on the kernel's clock. The calendar may be set at any moment. */
static uint64_t read_clocks(struct perf_recorder *recorder)
{
    struct timespec unix_time;
    uint64_t now_ns = units_now_ns() - (uint64_t)recorder->namespace_offset_ns;
    clock_gettime(CLOCK_REALTIME, &unix_time);
    recorder->unix_offset_ns =
        unix_time.tv_sec * (int64_t)NS_PER_SECOND + unix_time.tv_nsec - (int64_t)now_ns;
    return now_ns;
}

static uint64_t read_max_kernel_depth(void)
{
    AUTO_FCLOSE FILE *file = fopen("/proc/sys/kernel/perf_event_max_stack", "re");
    uint64_t depth;
    return file && fscanf(file, "%" SCNu64, &depth) == 1 && depth ? depth : PERF_MAX_STACK_DEPTH;
}

static bool counts_kernel(const struct route *route)
{
    for (size_t i = 0; i < route->event_count; i++)
        if (!(route->events[i].flags & MSHOT_EVENT_NO_KERNEL))
            return true;
    return false;
}

static struct error *start(struct route *route, const struct route_start *with)
{
    struct perf_recorder *recorder = recorder_of(route);
    const struct route_request *request = recorder->request;
    recorder->writer = with->writer;
    recorder->namespace_offset_ns = namespace_offset_ns();
    recorder->zero_ns = with->zero_ns - (uint64_t)recorder->namespace_offset_ns;
    recorder->totals_ns = recorder->zero_ns;
    recorder->sink.take = perf_take_record;
    recorder->modules.cache = request->cache;
    recorder->processes.modules = &recorder->modules;
    recorder->processes.writer = with->writer;
    recorder->processes.with_data = request->data_addresses;
    recorder->frames = alloc_zeroed(MSHOT_MAX_DEPTH, sizeof *recorder->frames);
    recorder->max_kernel_depth = read_max_kernel_depth();
    unwinder_init(&recorder->unwinder, MSHOT_MAX_DEPTH);
    if (counts_kernel(route))
        recorder->kernel_names = kernel_names_new(KERNEL_SYMBOLS_PATH);
    route->fd = recorder->buffers.epoll_fd;
    route->drain_interval_ms = DRAIN_INTERVAL_MS;

    TRY(perf_open_targets(recorder, with->child));
    perf_plan_announce(recorder);
    return NULL;
}

static struct error *enable(struct route *route)
{
    struct perf_recorder *recorder = recorder_of(route);
    /* News must flow before /proc is read, or a mapping could fall between the two. */
    if (recorder->streams.save_descriptors) {
        TRY(perf_streams_enable(&recorder->streams));
        return perf_load_targets(recorder);
    }
    TRY(perf_load_targets(recorder));
    return perf_streams_enable(&recorder->streams);
}

static struct error *drain_buffers(struct perf_recorder *recorder)
{
    recorder->drained_ns = read_clocks(recorder);
    if (recorder->extension)
        TRY(recorder->extension->drain(recorder));
    else
        TRY(perf_buffers_drain(recorder->buffers.buffers.items, recorder->buffers.buffers.count,
                               &recorder->sink));
    return offspring_check(&recorder->offspring, recorder->writer);
}

static bool totals_are_due(const struct perf_recorder *recorder, uint64_t now_ns)
{
    uint64_t interval_ns =
        MAX_OF(TOTALS_INTERVAL_NS, recorder->streams.streams.count * TOTALS_NS_PER_STREAM);
    if (recorder->totals_stale)
        interval_ns /= STALE_TOTALS_SPEEDUP;
    return now_ns - recorder->totals_ns >= interval_ns;
}

static struct error *drain(struct route *route)
{
    struct perf_recorder *recorder = recorder_of(route);
    TRY(drain_buffers(recorder));
    uint64_t now_ns = recorder->drained_ns;
    process_table_forget_exited(&recorder->processes, now_ns);
    if (totals_are_due(recorder, now_ns)) {
        perf_update_totals(recorder);
        recorder->totals_ns = now_ns;
        recorder->totals_stale = false;
    }
    if (recorder->kernel_names)
        TRY(kernel_names_catch_up(recorder->kernel_names, recorder->writer, false));
    return TAKE(recorder->processes.error);
}

static struct error *stop(struct route *route)
{
    struct perf_recorder *recorder = recorder_of(route);
    perf_streams_disable(&recorder->streams);
    TRY(drain_buffers(recorder));
    perf_update_totals(recorder);
    perf_streams_deinit(&recorder->streams);
    if (recorder->kernel_names)
        TRY(kernel_names_catch_up(recorder->kernel_names, recorder->writer, true));
    TRY(perf_tell_caveats(recorder));
    return process_table_finish(&recorder->processes);
}

const struct route_class perf_route_class = {
    .name = "perf",
    .kind = MSHOT_ROUTE_PERF,
    .probe = probe,
    .start = start,
    .enable = enable,
    .drain = drain,
    .stop = stop,
    .destroy = destroy,
};
