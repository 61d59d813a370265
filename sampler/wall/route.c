/* Runs the other route, and paces the rounds of looks. */
#include "sampler/wall/route.h"

#include <errno.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/hash.h"
#include "base/units.h"
#include "sampler/wall/access.h"
#include "sampler/wall/plan.h"
#include "sampler/wall/watch.h"

/* Rounds take no more than this part of a CPU, but for a reserve that lets them meet many new
 * threads and files. A round that comes later stands for more periods. */
#define ROUNDS_ONE_IN 5
#define RESERVE_NS    NS_PER_SECOND

/* What a round costs beyond so many times the last is taken not to recur. */
#define USUAL_COST_GROWTH 2

struct wall_route {
    struct route route;
    struct route_class class; /* with the other route's kind */
    const struct route_request *request;
    struct wall_plan plan;
    VEC(struct event_description) events;
    struct wall_clock_options options;

    struct route_request inner_request;
    struct route *inner;    /* or NULL */
    struct error *no_inner; /* why not */
    struct follower follower;
    struct error *error; /* from draining it in the middle of a round */

    struct watch watch;
    pid_t child;
    bool is_watching;
    uint64_t due_ns, paid_until_ns, last_cost_ns;
    uint64_t first_round_ns, rounds;
};

static struct wall_route *wall_route_of(struct route *route)
{
    return CONTAINER_OF(route, struct wall_route, route);
}

static void destroy(struct route *route)
{
    struct wall_route *self = wall_route_of(route);
    watch_deinit(&self->watch);
    if (self->inner)
        self->inner->class->destroy(self->inner);
    error_free(self->no_inner);
    error_free(self->error);
    VEC_FREE(&self->events);
    wall_plan_deinit(&self->plan);
    free(self);
}

static struct error *prepare_child(struct route *route, struct route_child *child)
{
    struct route *inner = wall_route_of(route)->inner;
    return inner && inner->class->prepare_child ? inner->class->prepare_child(inner, child) : NULL;
}

static struct error *tell(struct wall_route *self, const char *text, const char *way_out)
{
    AUTO_FREE char *note =
        alloc_format("%s%s%s", text, way_out ? "\n  " : "", way_out ? way_out : "");
    return assembler_take(self->watch.assembler,
                          &(struct source_event){SOURCE_NOTE, units_now_ns(), .text = note});
}

static void begin_watching(struct wall_route *self)
{
    const struct route_request *request = self->request;
    bool follows_command = route_request_follows_command(request);
    watch_begin(&self->watch, follows_command ? &(pid_list){&self->child, 1, 1} : &request->pids,
                !follows_command);
    self->watch.reader.lacks_kernel_stacks |= self->plan.without_kernel;
    self->is_watching = true;
    self->route.drain_interval_ms = 0;
}

static void catch_up(struct follower *follower)
{
    struct wall_route *self = CONTAINER_OF(follower, struct wall_route, follower);
    if (!self->error)
        self->error = self->inner->class->drain(self->inner);
}

static struct error *start(struct route *route, const struct route_start *with)
{
    struct wall_route *self = wall_route_of(route);
    enum mshot_route kind = self->class.kind;
    self->child = with->child;
    self->follower.catch_up = catch_up;
    self->watch = (struct watch){
        with->assembler,
        self->plan.event.period,
        kind == MSHOT_ROUTE_PERF || kind == MSHOT_ROUTE_BPF ? &self->follower : NULL,
        .whole_machine = self->request->whole_machine,
        .cgroup = route_request_samples_cgroup(self->request) ? self->request->cgroup : NULL,
        .tids = &self->request->tids};
    assembler_begin_wall_clock(with->assembler, &self->options);
    if (self->inner) {
        TRY(self->inner->class->start(self->inner, with));
        route->fd = self->inner->fd;
        route->drain_interval_ms = self->inner->drain_interval_ms;
    }
    if (self->no_inner) {
        AUTO_FREE char *text = alloc_format("threads that run are counted without stacks: %s",
                                            self->no_inner->message);
        TRY(tell(self, text, self->no_inner->hint));
    }
    /* The command is held, and its time counts from its first round. */
    if (route_request_follows_command(self->request) && !self->request->delayed)
        begin_watching(self);
    return NULL;
}

static struct error *enable(struct route *route)
{
    struct wall_route *self = wall_route_of(route);
    if (self->inner)
        TRY(self->inner->class->enable(self->inner));
    begin_watching(self);
    return NULL;
}

static struct error *adopt(struct route *route, pid_t pid, uint64_t missed_ns)
{
    struct wall_route *self = wall_route_of(route);
    struct route *inner = self->inner;
    TRY(inner ? inner->class->adopt(inner, pid, missed_ns) : access_check(pid));
    watch_attach(&self->watch, pid);
    return NULL;
}

/* At a random moment of the next period, so that no program can keep step with the looks. The wait
 * for it is in whole milliseconds. */
static uint64_t next_round_ns(const struct wall_route *self)
{
    const struct watch *watch = &self->watch;
    uint64_t period_ns = watch->period_ns, zero_ns = assembler_zero_ns(watch->assembler);
    uint64_t next_ns = zero_ns + ((watch->round_ns - zero_ns) / period_ns + 1) * period_ns;
    next_ns += hash_u64(next_ns) % (period_ns - NS_PER_MS + 1);
    return MAX_OF(next_ns, self->paid_until_ns);
}

static struct error *take_round(struct wall_route *self)
{
    struct watch *watch = &self->watch;
    uint64_t before_ns = units_thread_cpu_ns();
    TRY(watch_round(watch));
    if (!self->rounds++)
        self->first_round_ns = watch->round_ns;
    /* Reading a new program's files can take seconds, but only once, and must not blind us. */
    uint64_t cost_ns = units_thread_cpu_ns() - before_ns;
    uint64_t usual_ns = MIN_OF(cost_ns, USUAL_COST_GROWTH * self->last_cost_ns);
    self->last_cost_ns = self->rounds > 1 ? cost_ns : 0;
    self->paid_until_ns =
        MAX_OF(self->paid_until_ns, watch->round_ns - MIN_OF(watch->round_ns, RESERVE_NS)) +
        usual_ns * ROUNDS_ONE_IN;
    self->due_ns = next_round_ns(self);
    if (watch->refusal) {
        struct error *refusal = TAKE(watch->refusal);
        error_keep_first(&self->error, tell(self, refusal->message, refusal->hint));
        error_free(refusal);
    }
    return TAKE(self->error);
}

static struct error *drain(struct route *route)
{
    struct wall_route *self = wall_route_of(route);
    struct route *inner = self->inner;
    TRY(inner ? inner->class->drain(inner)
              : assembler_catch_up(self->watch.assembler, units_now_ns()));
    route->drain_interval_ms =
        inner && !inner->is_idle ? inner->drain_interval_ms : ROUTE_LOW_RATE_INTERVAL_MS;
    if (!self->is_watching)
        return NULL;
    if (units_now_ns() >= self->due_ns)
        TRY(take_round(self));
    uint64_t now_ns = units_now_ns();
    uint64_t wait_ms = (self->due_ns - MIN_OF(self->due_ns, now_ns) + NS_PER_MS - 1) / NS_PER_MS;
    route->drain_interval_ms = (unsigned)MIN_OF(wait_ms, route->drain_interval_ms);
    return NULL;
}

static struct error *tell_caveats(struct wall_route *self)
{
    const struct watch *watch = &self->watch;
    if (watch->refused_processes > 1) {
        AUTO_FREE char *text = alloc_format("the waits of %s processes have no stacks",
                                            units_count(watch->refused_processes).text);
        TRY(tell(self, text, NULL));
    }
    uint64_t interval_ns = (watch->round_ns - self->first_round_ns) / MAX_OF(self->rounds, 1);
    if (interval_ns < 2 * watch->period_ns || watch->round_ns < self->first_round_ns + RESERVE_NS)
        return NULL;
    AUTO_FREE char *text = alloc_format(
        "threads were looked at only every %s, since many were active or the machine was busy",
        units_duration(interval_ns).text);
    return tell(self, text, "each thread's times are exact, but its waits' shares are rougher");
}

static struct error *stop(struct route *route)
{
    struct wall_route *self = wall_route_of(route);
    struct route *inner = self->inner;
    struct error *error = inner ? inner->class->drain(inner) : NULL;
    if (self->is_watching && !error)
        error = watch_last_round(&self->watch);
    error_keep_first(&error, TAKE(self->error));
    if (inner) {
        error_keep_first(&error, inner->class->stop(inner));
        route->told_of_silence = inner->told_of_silence;
        route->loss_hint = inner->loss_hint;
        route->truncation_hint = inner->truncation_hint;
    }
    TRY(error);
    TRY(watch_end(&self->watch));
    return tell_caveats(self);
}

static struct error *choose_inner(struct wall_route *self, const char *via, route_chooser *choose)
{
    const struct wall_plan *plan = &self->plan;
    if (via && strcmp(via, "sim") == 0)
        return error_usage("the simulator has no time, so --via sim cannot go with wall-clock");
    if (via && strcmp(via, WALL_ALONE) == 0)
        return plan->without_clock ? error_usage("--via " WALL_ALONE " samples only wall-clock")
                                   : NULL;
    self->inner_request.events = plan->with_clock;
    struct error *error = choose(via, &self->inner_request, &self->inner);
    if (!error || error->usage || error->errnum == ESRCH)
        return error;
    /* Timers can serve only one event. */
    if (plan->without_clock) {
        error_free(error);
        self->inner_request.events = plan->without_clock;
        return choose(via, &self->inner_request, &self->inner);
    }
    if (via && strcmp(via, "auto") != 0)
        return error;
    self->no_inner = error;
    return NULL;
}

static void describe_events(struct wall_route *self)
{
    const struct route *inner = self->inner;
    struct wall_clock_options *options = &self->options;
    *options = (struct wall_clock_options){WALL_CLOCK_NO_EVENT, WALL_CLOCK_NO_EVENT,
                                           self->request->whole_machine};
    for (uint32_t i = 0; inner && i < inner->event_count; i++) {
        const struct event_description *event = &inner->events[i];
        bool is_ours = strcmp(event->name, EVENT_WALL_CLOCK) == 0;
        VEC_PUSH(&self->events, is_ours ? self->plan.event : *event);
        if (is_ours)
            options->event = options->clock_event = i;
        else if (event->flags & MSHOT_EVENT_IS_TIME && options->clock_event == WALL_CLOCK_NO_EVENT)
            options->clock_event = i;
    }
    if (options->event == WALL_CLOCK_NO_EVENT) {
        options->event = (uint32_t)self->events.count;
        VEC_PUSH(&self->events, self->plan.event);
    }
}

/* With neither kind of stack, a recording would be of little use. */
static struct error *check_targets(const struct wall_route *self)
{
    VEC_FOREACH(pid, &self->request->pids) {
        AUTO_VEC pid_list tids = {0};
        TRY(procfs_list_threads(*pid, &tids));
        if (!self->inner)
            TRY(access_check(*pid));
    }
    return NULL;
}

struct error *wall_route_probe(const char *via, const struct route_request *request,
                               route_chooser *choose, struct route **route)
{
    struct wall_route *self = ALLOC(struct wall_route);
    self->request = request;
    self->inner_request = *request;
    struct error *error = wall_plan_init(&self->plan, request);
    if (!error)
        error = choose_inner(self, via, choose);
    if (!error)
        error = check_targets(self);
    if (error) {
        destroy(&self->route);
        return error;
    }
    describe_events(self);
    self->class = (struct route_class){
        .name = self->inner ? self->inner->class->name : WALL_ALONE,
        .kind = self->inner ? self->inner->class->kind : MSHOT_ROUTE_PROC,
        .prepare_child = prepare_child,
        .start = start,
        .enable = enable,
        .adopt = adopt,
        .drain = drain,
        .stop = stop,
        .destroy = destroy,
    };
    self->route = (struct route){.class = &self->class,
                                 .events = self->events.items,
                                 .event_count = self->events.count,
                                 .fd = -1,
                                 .drain_interval_ms = ROUTE_LOW_RATE_INTERVAL_MS};
    *route = &self->route;
    return NULL;
}
