/* The BPF route: a perf source, with a program on its events whose records are a second source. */
#include "sampler/bpf/route.h"

#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>

#include "base/alloc.h"
#include "base/units.h"
#include "kernel-shim/linux/bpf/walker.h"
#include "sampler/bpf/source.h"

/* A record that finds no room takes the perf route, so this only bounds what stays cheap. */
#define RECORD_BYTES_PER_CPU ((size_t)512 << 10)
#define MIN_RECORD_BYTES     ((size_t)2 << 20)
#define MAX_RECORD_BYTES     ((size_t)8 << 20)
#define LOW_RATE_SHRINKS_BY  8

struct bpf_route {
    struct route route;
    struct perf_plan plan;
    struct perf_source perf;

    struct kernel_walker walker;
    int *programs; /* for each event; -1 if its stacks are copied */
    struct rule_publisher publisher;
    struct bpf_source source;
};

static struct bpf_route *bpf_route_of(struct route *route)
{
    return CONTAINER_OF(route, struct bpf_route, route);
}

static struct error *explain(struct error *error)
{
    return error_wrap(error, "cannot take the BPF route");
}

/* A program that drops a tracepoint's sample hides the hit from every other tool too. */
static bool can_walk(const struct event *event)
{
    return event->kind == EVENT_HARDWARE || event->kind == EVENT_SOFTWARE ||
           event->kind == EVENT_BREAKPOINT;
}

static struct error *load_programs(struct bpf_route *self)
{
    const struct perf_plan *plan = &self->plan;
    size_t record_bytes = MIN_RECORD_BYTES;
    while (record_bytes < MIN_OF(plan->buffers.cpu_count * RECORD_BYTES_PER_CPU, MAX_RECORD_BYTES))
        record_bytes *= 2;
    self->walker.wakes_at_first_record = plan->buffers.wakes_at_first_sample;
    if (plan->buffers.wakes_at_first_sample)
        record_bytes /= LOW_RATE_SHRINKS_BY;

    self->programs = alloc_zeroed(plan->event_count, sizeof(*self->programs));
    for (uint32_t i = 0; i < plan->event_count; i++) {
        bool with_kernel = !(plan->descriptions[i].flags & MSHOT_EVENT_NO_KERNEL);
        self->programs[i] = -1;
        if (can_walk(&plan->events.events.items[i]))
            TRY(kernel_walker_load(&self->walker, i, with_kernel, record_bytes,
                                   &self->programs[i]));
    }
    if (!self->walker.rules)
        return error_hint(error_new("it serves hardware events, software events and breakpoints, "
                                    "and %s is none of them",
                                    plan->descriptions[0].name),
                          "use --via perf");
    return NULL;
}

static void destroy(struct route *route)
{
    struct bpf_route *self = bpf_route_of(route);
    perf_source_deinit(&self->perf);
    perf_plan_deinit(&self->plan);
    bpf_source_deinit(&self->source);
    table_compiler_free(self->publisher.compiler);
    rule_publisher_deinit(&self->publisher);
    kernel_walker_deinit(&self->walker);
    free(self->programs);
    free(self);
}

static struct error *probe(const struct route_request *request, struct route **route)
{
    TRY(explain(kernel_walker_check()));
    struct bpf_route *self = ALLOC(struct bpf_route);
    struct error *error = perf_plan_init(&self->plan, request);
    if (!error)
        error = explain(load_programs(self));
    self->route = (struct route){.class = &bpf_route_class,
                                 .events = self->plan.descriptions,
                                 .event_count = self->plan.event_count,
                                 .fd = self->plan.buffers.epoll_fd,
                                 .drain_interval_ms = self->plan.drain_interval_ms};
    if (error)
        destroy(&self->route);
    else
        *route = &self->route;
    return error;
}

static struct error *watch(int epoll_fd, int fd)
{
    struct epoll_event event = {.events = EPOLLIN};
    if (epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &event) != 0)
        return error_from_errno(errno, "cannot watch the BPF program's buffer");
    return NULL;
}

/* A record does not tell which stream it came through. A thread that was born during the attach may
 * have two, so its own gets no program, and its duplicates can still be told apart. */
static void attach_programs(struct merged_source *merged, size_t first)
{
    struct bpf_route *self = CONTAINER_OF(merged, struct bpf_route, source.merged);
    const struct route_request *request = self->plan.request;
    for (size_t i = first; i < self->perf.streams.streams.count; i++) {
        struct perf_stream *stream = &self->perf.streams.streams.items[i];
        if (stream->event == PERF_TRACKING_EVENT || self->programs[stream->event] < 0 ||
            stream->may_have_twin)
            continue;
        if (ioctl(stream->fd, PERF_EVENT_IOC_SET_BPF, self->programs[stream->event]) == 0) {
            bpf_source_add_stream(&self->source, stream);
            continue;
        }
        notify(request->notifier,
               "the BPF program cannot be attached to %s (%s), so its stacks are copied",
               self->plan.descriptions[stream->event].name, strerror(errno));
        self->programs[stream->event] = -1;
    }
}

static struct error *start(struct route *route, const struct route_start *with)
{
    struct bpf_route *self = bpf_route_of(route);
    self->publisher.rules = self->walker.rules;
    self->source = (struct bpf_source){.merged.streams_added = attach_programs,
                                       .perf = &self->perf,
                                       .records = &self->walker.records,
                                       .publisher = &self->publisher};
    TRY(table_compiler_new(WALK_MAX_WORDS, &self->publisher.compiler));
    const struct perf_buffer_set *buffers = &self->plan.buffers;
    TRY(watch(buffers->wakes_at_first_sample ? buffers->first_sample_fd : route->fd,
              self->walker.records.fd));
    TRY(watch(route->fd, table_compiler_fd(self->publisher.compiler)));

    TRY(perf_source_start(&self->perf, &self->plan, with));
    rule_publisher_observe(&self->publisher, with->assembler);
    unwinder_use_cache(with->unwinder, rule_publisher_cache(&self->publisher));
    attach_programs(&self->source.merged, 0);
    return NULL;
}

static struct error *enable(struct route *route)
{
    return perf_source_enable(&bpf_route_of(route)->perf);
}

static struct error *adopt(struct route *route, pid_t pid, uint64_t missed_ns)
{
    return perf_source_adopt(&bpf_route_of(route)->perf, pid, missed_ns);
}

static struct error *drain(struct route *route)
{
    struct bpf_route *self = bpf_route_of(route);
    rule_publisher_collect(&self->publisher, units_now_ns());
    bpf_source_merge(&self->source);
    TRY(perf_source_drain(&self->perf));
    rule_publisher_publish_changes(&self->publisher, self->perf.assembler);
    perf_source_pace(&self->perf, route);
    return NULL;
}

static struct error *stop(struct route *route)
{
    struct bpf_route *self = bpf_route_of(route);
    bpf_source_merge(&self->source);
    TRY(perf_source_stop(&self->perf));
    route->told_of_silence = self->perf.told_of_silence;
    route->loss_hint = perf_explain_lost_samples(&self->plan);
    const struct books *books = assembler_books(self->perf.assembler);
    if (books->cuts[MSHOT_CUT_DEPTH] * 2 > books->truncated)
        route->truncation_hint = "they have more frames than the BPF program follows";
    else if (perf_copies_were_too_short(&self->perf))
        route->truncation_hint = "they were too deep to copy, and the BPF program lacked their "
                                 "rules, as it does at the start, or room for them";
    return NULL;
}

const struct route_class bpf_route_class = {
    .name = "bpf",
    .kind = MSHOT_ROUTE_BPF,
    .probe = probe,
    .start = start,
    .enable = enable,
    .adopt = adopt,
    .drain = drain,
    .stop = stop,
    .destroy = destroy,
};
