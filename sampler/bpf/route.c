/* Adds the BPF program to a recording on the perf route. */
#include "sampler/bpf/route.h"

#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>

#include "base/alloc.h"
#include "sampler/bpf/recorder.h"
#include "sampler/perf/route.h"

/* A record that finds no room takes the perf route, so this only bounds what stays cheap. */
#define RECORD_BYTES_PER_CPU ((size_t)512 << 10)
#define MIN_RECORD_BYTES     ((size_t)2 << 20)
#define MAX_RECORD_BYTES     ((size_t)8 << 20)

static struct error *explain(struct error *error)
{
    return error_wrap(error, "cannot take the BPF route");
}

struct error *bpf_route_probe(void)
{
    CLEANUP(kernel_walker_deinit) struct kernel_walker walker = {0};
    int program;
    TRY(kernel_walker_check());
    return kernel_walker_load(&walker, 0, true, MIN_RECORD_BYTES, &program);
}

/* A program that drops a tracepoint's sample hides the hit from every other tool too. */
static bool can_walk(const struct event *event)
{
    return event->kind == EVENT_HARDWARE || event->kind == EVENT_SOFTWARE ||
           event->kind == EVENT_BREAKPOINT;
}

static struct error *load_programs(struct bpf_recorder *recorder)
{
    const struct perf_recorder *perf = recorder->perf;
    size_t record_bytes = MIN_RECORD_BYTES;
    while (record_bytes < MIN_OF(perf->buffers.cpu_count * RECORD_BYTES_PER_CPU, MAX_RECORD_BYTES))
        record_bytes *= 2;

    recorder->programs = alloc_zeroed(perf->route.event_count, sizeof(*recorder->programs));
    for (uint32_t i = 0; i < perf->route.event_count; i++) {
        bool with_kernel = !(perf->descriptions[i].flags & MSHOT_EVENT_NO_KERNEL);
        recorder->programs[i] = -1;
        if (can_walk(&perf->events.events.items[i]))
            TRY(kernel_walker_load(&recorder->walker, i, with_kernel, record_bytes,
                                   &recorder->programs[i]));
    }
    if (!recorder->walker.rules)
        return error_hint(error_new("it serves hardware events, software events and breakpoints, "
                                    "and %s is none of them",
                                    perf->descriptions[0].name),
                          "use --via perf");
    return NULL;
}

static void destroy(struct route *route)
{
    struct bpf_recorder *recorder =
        bpf_recorder_of(CONTAINER_OF(route, struct perf_recorder, route));
    perf_route_class.destroy(route);
    table_compiler_free(recorder->publisher.compiler);
    rule_publisher_deinit(&recorder->publisher);
    kernel_walker_deinit(&recorder->walker);
    map_deinit(&recorder->streams);
    map_deinit(&recorder->changed);
    free(recorder->programs);
    free(recorder);
}

static struct error *probe(const struct route_request *request, struct route **result)
{
    struct route *route;
    TRY(explain(kernel_walker_check()));
    TRY(perf_route_class.probe(request, &route));
    route->class = &bpf_route_class;

    struct bpf_recorder *recorder = ALLOC(struct bpf_recorder);
    recorder->extension.drain = bpf_drain;
    recorder->perf = CONTAINER_OF(route, struct perf_recorder, route);
    recorder->perf->extension = &recorder->extension;
    struct error *error = explain(load_programs(recorder));
    if (error)
        destroy(route);
    else
        *result = route;
    return error;
}

static void withdraw_process(struct process_table *table, struct process *process)
{
    struct perf_recorder *perf = CONTAINER_OF(table, struct perf_recorder, processes);
    rule_publisher_withdraw(&bpf_recorder_of(perf)->publisher, process->pid);
}

static struct error *watch(const struct bpf_recorder *recorder, int fd)
{
    struct epoll_event event = {.events = EPOLLIN};
    if (epoll_ctl(recorder->perf->buffers.epoll_fd, EPOLL_CTL_ADD, fd, &event) != 0)
        return error_from_errno(errno, "cannot watch the BPF program's buffer");
    return NULL;
}

/* A record does not tell which stream it came through. A thread that was born during the attach may
 * have two, so its own gets no program, and its duplicates can still be told apart. */
static void attach_programs(struct bpf_recorder *recorder, const struct map *older_threads)
{
    struct perf_recorder *perf = recorder->perf;
    VEC_FOREACH(stream, &perf->streams.streams) {
        if (stream->event == PERF_TRACKING_EVENT || recorder->programs[stream->event] < 0 ||
            (perf->request->pids.count && !map_find(older_threads, (uint64_t)stream->target)))
            continue;
        if (ioctl(stream->fd, PERF_EVENT_IOC_SET_BPF, recorder->programs[stream->event]) != 0) {
            notify(perf->request->notifier,
                   "the BPF program cannot be attached to %s (%s), so its stacks are copied",
                   perf->descriptions[stream->event].name, strerror(errno));
            recorder->programs[stream->event] = -1;
            continue;
        }
        stream->has_program = true;
        uint32_t cpu = (uint32_t)perf->buffers.buffers.items[stream->cpu_index].cpu;
        map_insert(&recorder->streams, bpf_stream_key(stream->event, cpu))->pointer = stream;
    }
}

static struct error *list_threads(const struct route_request *request, struct map *threads)
{
    AUTO_VEC pid_list tids = {0};
    VEC_FOREACH(pid, &request->pids)
        TRY(procfs_list_threads(*pid, &tids));
    VEC_FOREACH(tid, &tids)
        map_insert(threads, (uint64_t)*tid);
    return NULL;
}

static struct error *start(struct route *route, const struct route_start *with)
{
    struct perf_recorder *perf = CONTAINER_OF(route, struct perf_recorder, route);
    struct bpf_recorder *recorder = bpf_recorder_of(perf);
    CLEANUP(map_deinit) struct map older_threads = {0};
    recorder->publisher.rules = recorder->walker.rules;
    TRY(table_compiler_new(WALK_MAX_WORDS, &recorder->publisher.compiler));
    TRY(watch(recorder, recorder->walker.records.fd));
    TRY(watch(recorder, table_compiler_fd(recorder->publisher.compiler)));
    TRY(list_threads(perf->request, &older_threads));

    TRY(perf_route_class.start(route, with));
    perf->processes.on_expiry = withdraw_process;
    attach_programs(recorder, &older_threads);
    return NULL;
}

static struct error *enable(struct route *route)
{
    return perf_route_class.enable(route);
}

static struct error *drain(struct route *route)
{
    return perf_route_class.drain(route);
}

static struct error *stop(struct route *route)
{
    struct perf_recorder *perf = CONTAINER_OF(route, struct perf_recorder, route);
    struct error *error = perf_route_class.stop(route);
    uint64_t truncated = ring_writer_statistics(perf->writer).truncated;
    if (bpf_recorder_of(perf)->stacks_past_limit * 2 > truncated)
        route->truncation_hint = "they have more frames than the BPF program follows";
    else if (route->truncation_hint) /* which recommends this very route */
        route->truncation_hint = "they were too deep to copy, and the BPF program lacked their "
                                 "rules, as it does at the start, or room for them";
    return error;
}

const struct route_class bpf_route_class = {
    .name = "bpf",
    .kind = MSHOT_ROUTE_BPF,
    .probe = probe,
    .start = start,
    .enable = enable,
    .drain = drain,
    .stop = stop,
    .destroy = destroy,
};
