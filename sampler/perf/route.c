/* The perf route: one source, whose copies of stacks the assembler unwinds. */
#include "sampler/perf/route.h"

#include "base/alloc.h"
#include "sampler/perf/source.h"

struct perf_route {
    struct route route;
    struct perf_plan plan;
    struct perf_source source;
};

static struct perf_route *perf_route_of(struct route *route)
{
    return CONTAINER_OF(route, struct perf_route, route);
}

static void destroy(struct route *route)
{
    struct perf_route *self = perf_route_of(route);
    perf_source_deinit(&self->source);
    perf_plan_deinit(&self->plan);
    free(self);
}

static struct error *probe(const struct route_request *request, struct route **route)
{
    struct perf_route *self = ALLOC(struct perf_route);
    struct error *error = perf_plan_init(&self->plan, request);
    self->route = (struct route){.class = &perf_route_class,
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

static struct error *start(struct route *route, const struct route_start *with)
{
    return perf_source_start(&perf_route_of(route)->source, &perf_route_of(route)->plan, with);
}

static struct error *enable(struct route *route)
{
    return perf_source_enable(&perf_route_of(route)->source);
}

static struct error *adopt(struct route *route, pid_t pid, uint64_t missed_ns)
{
    return perf_source_adopt(&perf_route_of(route)->source, pid, missed_ns);
}

static struct error *drain(struct route *route)
{
    TRY(perf_source_drain(&perf_route_of(route)->source));
    perf_source_pace(&perf_route_of(route)->source, route);
    return NULL;
}

static struct error *stop(struct route *route)
{
    struct perf_route *self = perf_route_of(route);
    TRY(perf_source_stop(&self->source));
    route->told_of_silence = self->source.told_of_silence;
    route->loss_hint = perf_explain_lost_samples(&self->plan);
    for (size_t i = 0; i < self->plan.event_count; i++)
        if (self->plan.sampling[i].without_registers)
            route->truncation_hint =
                "on this CPU a precise sample has no registers to go with its stack, and some "
                "frames need them: try --via bpf, or leave out the precision";
    if (perf_copies_were_too_short(&self->source))
        route->truncation_hint =
            self->plan.sampling[0].stack_bytes < PERF_MAX_STACK_BYTES
                ? "they are deeper than the part that was copied: try --stack-size 64K"
                : "they are deeper than the 64 KiB that the kernel copies: try --via bpf or "
                  "--via signal";
    return NULL;
}

const struct route_class perf_route_class = {
    .name = "perf",
    .kind = MSHOT_ROUTE_PERF,
    .probe = probe,
    .start = start,
    .enable = enable,
    .adopt = adopt,
    .drain = drain,
    .stop = stop,
    .destroy = destroy,
};
