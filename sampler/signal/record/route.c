/* The signal route of `record`. */
#include "sampler/signal/record/route.h"

#include <unistd.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/cleanup.h"
#include "kernel-shim/linux/events/open.h"
#include "sampler/signal/collector.h"
#include "sampler/signal/executable.h"
#include "sampler/signal/plan.h"
#include "sampler/signal/record/doorbell.h"
#include "sampler/signal/record/exec_watch.h"
#include "sampler/signal/record/preload.h"

/* How long a program may take to load the library: while we record, and when we are done. */
#define LOADING_NS      (30 * NS_PER_SECOND)
#define LAST_LOADING_NS (200 * NS_PER_MS)

#define SETTLING_INTERVAL_NS (250 * NS_PER_MS)

/* Less CPU time than this before the library runs, in all programs together, gets no message. */
#define NOTABLE_START_NS (20 * NS_PER_MS)

struct signal_route {
    struct route route;
    const struct route_request *request;
    struct signal_plan plan;
    char *library;
    bool has_asan;
    bool met_static_program;
    VEC(char *) environment;
    int warm_event; /* the kernel takes milliseconds to open a first event, which a child would pay
                     */
    struct channel *channel;
    bool is_open;
    struct collector collector;
    struct doorbell doorbell; /* only at a low rate */
    struct exec_watch execs;
    uint64_t settled_ns;
};

static struct signal_route *signal_route_of(struct route *route)
{
    return CONTAINER_OF(route, struct signal_route, route);
}

static void close_channel(struct signal_route *self)
{
    if (self->is_open)
        channel_close(self->channel);
    self->is_open = false;
}

static void destroy(struct route *route)
{
    struct signal_route *self = signal_route_of(route);
    doorbell_deinit(&self->doorbell);
    collector_deinit(&self->collector);
    exec_watch_deinit(&self->execs);
    close_channel(self);
    if (self->channel)
        channel_unmap(self->channel);
    cleanup_close(&self->warm_event);
    VEC_FOREACH(variable, &self->environment)
        free(*variable);
    VEC_FREE(&self->environment);
    signal_plan_deinit(&self->plan);
    free(self->library);
    free(self);
}

/* What the user had in it stays, after ours. */
static void prepend_variable(struct signal_route *self, const char *name, const char *value)
{
    const char *old = getenv(name);
    bool has_old = old && *old;
    VEC_PUSH(&self->environment,
             alloc_format("%s=%s%s%s", name, value, has_old ? ":" : "", has_old ? old : ""));
}

static struct error *check_request(const struct route_request *request)
{
    if (!route_request_follows_command(request))
        return error_hint(error_new("the signal route can only record a command that it starts"),
                          "put the command after --, or use --via perf");
    if (request->data_addresses)
        return error_hint(error_new("the signal route cannot record data addresses"),
                          "use --via perf");
    return NULL;
}

static struct error *examine(struct signal_route *self)
{
    const struct route_request *request = self->request;
    uint64_t frequency_hz = request->rate_is_highest
                                ? MIN_OF(request->frequency_hz, SIGNAL_HIGHEST_HZ)
                                : request->frequency_hz;
    TRY(signal_plan_init(&self->plan, &(struct signal_request){
                                          .events = request->events,
                                          .period = request->period,
                                          .frequency_hz = frequency_hz,
                                          .source = request->event_source,
                                      }));
    if (request->program)
        TRY(preload_check_program(request->program, &self->has_asan));
    TRY(preload_find_library(&self->library));
    AUTO_FREE char *address = NULL;
    TRY(channel_create(&self->channel, &address));
    VEC_PUSH(&self->environment, alloc_format("%s=%s", CHANNEL_VARIABLE, address));
    return NULL;
}

static struct error *probe(const struct route_request *request, struct route **route)
{
    TRY(check_request(request));
    struct signal_route *self = ALLOC(struct signal_route);
    self->request = request;
    self->warm_event = -1;
    struct error *error = examine(self);
    if (error) {
        destroy(&self->route);
        return error;
    }
    self->route = (struct route){.class = &signal_route_class,
                                 .events = self->plan.events,
                                 .event_count = self->plan.event_count,
                                 .fd = -1,
                                 .drain_interval_ms = COLLECTOR_INTERVAL_MS};
    *route = &self->route;
    return NULL;
}

static struct error *prepare_child(struct route *route, struct route_child *child)
{
    struct signal_route *self = signal_route_of(route);
    AUTO_FREE char *name = NULL;
    TRY(preload_plain_name(self->library, &name));
    prepend_variable(self, "LD_PRELOAD", name);
    /* Its runtime would refuse to start behind another library. */
    if (self->has_asan)
        prepend_variable(self, "ASAN_OPTIONS", "verify_asan_link_order=0");
    VEC_FOREACH(variable, &self->environment)
        VEC_PUSH(&child->environment, *variable);
    return NULL;
}

static void note_exec(struct collector *collector, const struct queue_record *record,
                      const char *name)
{
    struct signal_route *self = CONTAINER_OF(collector, struct signal_route, collector);
    struct exec_watch *execs = &self->execs;
    if (record->kind != QUEUE_EXEC_BEGINS) {
        exec_watch_arrive(execs, record->process, record->time_ns, record->weight);
        collector->before_library_ns = execs->starting_ns;
        return;
    }
    self->met_static_program |= record->flags == EXECUTABLE_STATIC;
    const char *obstacle = executable_obstacle_text(record->flags);
    AUTO_FREE char *label = obstacle ? alloc_format("%s (%s)", name, obstacle) : alloc_string(name);
    exec_watch_expect(execs, record->process, record->time_ns, record->weight, label);
}

static struct error *start(struct route *route, const struct route_start *start)
{
    struct signal_route *self = signal_route_of(route);
    const struct route_request *request = self->request;
    self->channel->plan = self->plan.triggers;
    self->channel->cpu_numbers = request->cpu_numbers;
    self->channel->paused = request->delayed;
    collector_init(&self->collector, self->channel, self->plan.event_count);
    self->collector.assembler = start->assembler;
    self->collector.on_exec = note_exec;
    self->collector.was_delayed = request->delayed;
    channel_open(self->channel);
    self->is_open = true;
    if (route_samples_per_second(route->events, route->event_count) <= ROUTE_LOW_RATE_HZ) {
        TRY(doorbell_init(&self->doorbell, self->channel));
        route->fd = self->doorbell.fd;
    }
    exec_watch_expect(&self->execs, (struct queue_process){.pid = start->child}, units_now_ns(), 0,
                      request->program);

    if (signal_plan_uses_timers(&self->plan)) {
        notify(request->notifier, "perf events are not available here, so timers sample cpu-clock");
        return NULL;
    }
    if (self->plan.no_pmu)
        notify(request->notifier, EVENT_FALLBACK_NOTICE);
    event_list_announce(&self->plan.list, request->event_source, request->notifier);
    struct perf_event_attr idle = self->plan.triggers.counters[0].attr;
    idle.disabled = 1;
    self->warm_event = event_open(&idle, 0, -1, -1);
    return NULL;
}

static struct error *enable(struct route *route)
{
    struct signal_route *self = signal_route_of(route);
    self->collector.before_library_ns = self->execs.starting_ns = 0;
    __atomic_store_n(&self->channel->paused, false, __ATOMIC_RELAXED);
    return NULL;
}

static void settle_execs(struct signal_route *self, uint64_t time_ns)
{
    exec_watch_settle(&self->execs, time_ns);
    self->collector.unsampled_programs = self->execs.missed;
}

static void pace(struct signal_route *self)
{
    struct channel *channel = self->channel;
    bool is_idle = !self->collector.batch.count;
    __atomic_store_n(&channel->wakeup, is_idle ? CHANNEL_WAKE_ALWAYS : CHANNEL_WAKE_IF_URGENT,
                     __ATOMIC_RELAXED);
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    for (unsigned lane = 0; is_idle && lane < QUEUE_LANES; lane++)
        is_idle =
            queue_published_bytes(&channel->queue, lane) == self->collector.lanes[lane].read_bytes;
    self->route.drain_interval_ms = is_idle ? ROUTE_IDLE_INTERVAL_MS : ROUTE_LOW_RATE_INTERVAL_MS;
}

static struct error *drain(struct route *route)
{
    struct signal_route *self = signal_route_of(route);
    if (self->doorbell.channel)
        doorbell_clear(&self->doorbell);
    TRY(collector_drain(&self->collector));
    if (self->doorbell.channel)
        pace(self);
    uint64_t now = units_now_ns();
    if (now > self->settled_ns + SETTLING_INTERVAL_NS && now > LOADING_NS) {
        settle_execs(self, now - LOADING_NS);
        self->collector.awaits_program = exec_watch_is_overdue(&self->execs, now - LAST_LOADING_NS);
        self->settled_ns = now;
    }
    return NULL;
}

static struct error *tell(struct signal_route *self, struct buffer *text)
{
    return assembler_take(
        self->collector.assembler,
        &(struct source_event){SOURCE_NOTE, units_now_ns(), .text = buffer_text(text)});
}

static struct error *tell_missed_programs(struct signal_route *self)
{
    const struct exec_watch *execs = &self->execs;
    if (!execs->missed)
        return NULL;
    AUTO_BUFFER struct buffer text = {0};
    buffer_format(&text, "%s program%s could not be sampled:", units_count(execs->missed).text,
                  execs->missed == 1 ? "" : "s");
    VEC_FOREACH(name, &execs->names.entries)
        buffer_format(&text, " %s", name->text);
    buffer_append_text(&text,
                       "\n  the library does not load into such a program, or into one that "
                       "has lost LD_PRELOAD, or into what they start; --via perf needs none");
    if (self->met_static_program && !executable_passes_library_on(EXECUTABLE_STATIC, environ))
        buffer_append_text(
            &text, "\n  to sample what a static program starts, set " EXECUTABLE_THROUGH_STATIC);
    return tell(self, &text);
}

static struct error *tell_missed_threads(struct signal_route *self)
{
    uint64_t count = self->channel->queue.unsampled_threads;
    int failure = self->channel->queue.arming_failure;
    if (!count)
        return NULL;
    AUTO_BUFFER struct buffer text = {0};
    buffer_format(&text, "%s thread%s could not be sampled: ", units_count(count).text,
                  count == 1 ? "" : "s");
    if (failure)
        buffer_format(&text,
                      "no event or timer could be set up (%s)\n  ulimit -l and -n limit them",
                      strerror(failure));
    else
        buffer_append_text(&text, "SIGURG did not reach our handler, or pthread_create was "
                                  "bypassed\n  --via perf needs neither");
    return tell(self, &text);
}

static struct error *tell_missed_starts(struct signal_route *self)
{
    uint64_t missed_ns = self->execs.starting_ns;
    if (missed_ns < NOTABLE_START_NS)
        return NULL;
    AUTO_BUFFER struct buffer text = {0};
    buffer_format(&text,
                  "%s of CPU time in exec, the dynamic loader and libraries' constructors has no "
                  "samples\n  they run before our library does; --via perf sees them",
                  units_duration(missed_ns).text);
    return tell(self, &text);
}

static struct error *tell_rate(struct signal_route *self)
{
    const struct books *books = assembler_books(self->collector.assembler);
    if (!signal_plan_uses_timers(&self->plan) || !books->weight ||
        strcmp(self->plan.events[0].name, EVENT_WALL_CLOCK) == 0)
        return NULL;
    AUTO_BUFFER struct buffer text = {0};
    buffer_format(
        &text,
        "timers reached %.0f Hz of the %.0f Hz asked for, since they fire on the kernel's "
        "tick; each sample is weighted by its time",
        (double)books->samples * NS_PER_SECOND / books->weight,
        (double)NS_PER_SECOND / self->plan.triggers.timer_period_ns);
    return tell(self, &text);
}

static struct error *finish(struct signal_route *self)
{
    uint64_t deadline = units_now_ns() + LAST_LOADING_NS;
    TRY(collector_drain(&self->collector));
    while (exec_watch_is_waiting(&self->execs) && units_now_ns() < deadline) {
        system_wait(&self->channel->requests, self->channel->answers,
                    COLLECTOR_INTERVAL_MS * NS_PER_MS);
        TRY(collector_drain(&self->collector));
    }
    settle_execs(self, UINT64_MAX);
    self->collector.awaits_program = false;
    TRY(collector_drain(&self->collector));
    TRY(tell_missed_programs(self));
    TRY(tell_missed_threads(self));
    TRY(tell_missed_starts(self));
    return tell_rate(self);
}

static struct error *stop(struct route *route)
{
    struct signal_route *self = signal_route_of(route);
    if (!self->is_open)
        return NULL;
    __atomic_store_n(&self->channel->paused, true, __ATOMIC_RELAXED);
    struct error *error = finish(self);
    close_channel(self);
    return error;
}

const struct route_class signal_route_class = {
    .name = "signal",
    .kind = MSHOT_ROUTE_SIGNAL,
    .probe = probe,
    .prepare_child = prepare_child,
    .start = start,
    .enable = enable,
    .drain = drain,
    .stop = stop,
    .destroy = destroy,
};

struct error *signal_route_probe(bool *uses_timers)
{
    struct route_request request = {.frequency_hz = event_default_frequency(NULL)};
    struct route *route;
    TRY(probe(&request, &route));
    *uses_timers = signal_plan_uses_timers(&signal_route_of(route)->plan);
    destroy(route);
    return NULL;
}
