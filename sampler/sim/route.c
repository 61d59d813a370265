/* The simulator's route. The tool fills the signal route's queue, so the same collector emits its
 * samples; what this adds is the exact counts, and word of what could not be simulated. */
#include "sampler/sim/route.h"

#include "base/alloc.h"
#include "base/cleanup.h"
#include "kernel-shim/freestanding/event.h"
#include "sampler/assembler/assembler.h"
#include "sampler/signal/collector.h"
#include "sampler/sim/simulation.h"

#define DEFAULT_EVENT "cache-misses"

struct sim_route {
    struct route route;
    const struct route_request *request;
    struct event_list list;
    struct event_description events[SIM_EVENTS];
    char *model;
    struct simulation simulation;
    struct collector collector;

    struct notifier to_recording;
    struct error *note_error;
};

static struct sim_route *sim_route_of(struct route *route)
{
    return CONTAINER_OF(route, struct sim_route, route);
}

static void destroy(struct route *route)
{
    struct sim_route *self = sim_route_of(route);
    collector_deinit(&self->collector);
    simulation_deinit(&self->simulation);
    event_list_deinit(&self->list);
    free(self->model);
    free(self);
}

static struct error *check_request(const struct route_request *request)
{
    if (!route_request_follows_command(request))
        return error_hint(error_new("the simulator can only record a command that it starts"),
                          "put the command after --");
    if (request->cpu_numbers)
        return error_usage("the simulator has one core, so --sample-cpu cannot go with it");
    return NULL;
}

static struct error *choose_period(const struct route_request *request, const struct event *event,
                                   struct sim_planned_event *planned)
{
    if (event->frequency || (request->rate_given && !request->period))
        return error_hint(error_usage("the simulator models no time, so it has no frequency"),
                          "leave out -F, or give a period with -c");
    planned->period = event->period     ? event->period
                      : request->period ? request->period
                                        : sim_events[planned->code].usual_period;
    if (planned->period > MSHOT_PMU_MAX_PERIOD)
        return error_usage("the simulator's period can be 2^62 at most");
    return NULL;
}

static struct error *examine(struct sim_route *self)
{
    const struct route_request *request = self->request;
    struct sim_plan plan;
    TRY(event_list_parse(&self->list, request->events ? request->events : DEFAULT_EVENT, NULL));
    TRY(simulation_plan(&plan, &self->list, request->sim_caches));
    self->model = simulation_describe(&plan);
    for (size_t i = 0; i < plan.event_count; i++) {
        TRY(choose_period(request, &self->list.events.items[i], &plan.events[i]));
        self->events[i] = (struct event_description){.name = self->list.events.items[i].name,
                                                     .period = plan.events[i].period,
                                                     .flags = MSHOT_EVENT_NO_KERNEL,
                                                     .precision = EVENT_MAX_PRECISION,
                                                     .model = self->model};
    }
    return simulation_init(&self->simulation, &plan, request->command, request->program);
}

static struct error *probe(const struct route_request *request, struct route **route)
{
    TRY(check_request(request));
    struct sim_route *self = ALLOC(struct sim_route);
    self->request = request;
    struct error *error = examine(self);
    if (error) {
        destroy(&self->route);
        return error;
    }
    self->route = (struct route){.class = &sim_route_class,
                                 .events = self->events,
                                 .event_count = self->list.events.count,
                                 .fd = -1,
                                 .drain_interval_ms = COLLECTOR_INTERVAL_MS};
    *route = &self->route;
    return NULL;
}

static struct error *prepare_child(struct route *route, struct route_child *child)
{
    simulation_prepare_child(&sim_route_of(route)->simulation, child);
    return NULL;
}

static void set_paused(struct sim_route *self, bool paused)
{
    __atomic_store_n(&self->simulation.shared->channel.paused, paused, __ATOMIC_RELAXED);
}

static struct error *start(struct route *route, const struct route_start *start)
{
    struct sim_route *self = sim_route_of(route);
    collector_init(&self->collector, &self->simulation.shared->channel, route->event_count);
    self->collector.assembler = start->assembler;
    uint32_t run = ring_writer_run_number(assembler_ring(start->assembler));
    self->simulation.shared->earlier_runs = run ? run - 1 : 0;
    set_paused(self, self->request->delayed);
    notify(self->request->notifier, "running on a simulated PMU (%s), many times slower than usual",
           self->model);
    return NULL;
}

static struct error *enable(struct route *route)
{
    set_paused(sim_route_of(route), false);
    return NULL;
}

static struct error *drain(struct route *route)
{
    struct sim_route *self = sim_route_of(route);
    for (uint32_t i = 0; i < route->event_count; i++) {
        struct source_count count = {.event = i, .count = simulation_count(&self->simulation, i)};
        TRY(assembler_take(self->collector.assembler,
                           &(struct source_event){SOURCE_COUNT, units_now_ns(), .count = &count}));
    }
    self->collector.unsampled_programs = simulation_missed_programs(&self->simulation);
    return collector_drain(&self->collector);
}

static void emit_note(struct notifier *notifier, const char *text)
{
    struct sim_route *self = CONTAINER_OF(notifier, struct sim_route, to_recording);
    error_keep_first(
        &self->note_error,
        assembler_take(self->collector.assembler,
                       &(struct source_event){SOURCE_NOTE, units_now_ns(), .text = text}));
}

static struct error *stop(struct route *route)
{
    struct sim_route *self = sim_route_of(route);
    if (!self->collector.assembler)
        return NULL;
    set_paused(self, true);
    TRY(drain(route));
    self->to_recording.notice = emit_note;
    simulation_tell_troubles(&self->simulation, &self->to_recording);
    return TAKE(self->note_error);
}

const struct route_class sim_route_class = {
    .name = "sim",
    .kind = MSHOT_ROUTE_SIM,
    .probe = probe,
    .prepare_child = prepare_child,
    .start = start,
    .enable = enable,
    .drain = drain,
    .stop = stop,
    .destroy = destroy,
};
