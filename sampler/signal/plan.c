/* Decides how the signal route serves a request. */
#include "sampler/signal/plan.h"

#include "kernel-shim/linux/events/open.h"

/* A signal takes some microseconds, so with less than this the program would hardly run. */
#define SHORTEST_PERIOD_NS (NS_PER_SECOND / SIGNAL_HIGHEST_HZ)

static struct error *refuse(const struct event *event, const char *reason)
{
    return error_hint(error_new("the signal route cannot sample %s: %s", event->name, reason),
                      "record it with --via perf");
}

/* A signal for each context switch would wake the thread that has just gone to sleep. */
static bool occurs_only_in_kernel(const struct event *event)
{
    const struct perf_event_attr *attr = &event->encodings.items[0].attr;
    return event->kind == EVENT_TRACEPOINT ||
           (event->kind == EVENT_SOFTWARE && (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                                              attr->config == PERF_COUNT_SW_CPU_MIGRATIONS ||
                                              attr->config == PERF_COUNT_SW_CGROUP_SWITCHES));
}

/* An overflow in the kernel would interrupt the system call, so it is left out unless the user
 * asks for it. */
static struct error *restrict_event(struct event *event)
{
    if (event->machine_wide)
        return refuse(event, "it belongs to no thread");
    if (occurs_only_in_kernel(event))
        return refuse(event, "it occurs only in the kernel");
    VEC_FOREACH(encoding, &event->encodings) {
        if (event->precision_given && encoding->attr.precise_ip)
            return refuse(event, "a signal comes too late to be precise");
        encoding->attr.precise_ip = 0;
        if (!event->levels_given)
            encoding->attr.exclude_kernel = encoding->attr.exclude_hv = 1;
    }
    event->levels_given = true;
    event->wants_precision = false;
    return NULL;
}

static struct error *describe(const struct event *event, const struct signal_request *request,
                              struct event_description *description)
{
    bool has_own_rate = event->period || event->frequency;
    *description = (struct event_description){
        .name = event->name,
        .period = has_own_rate ? event->period : request->period,
        .frequency_hz = has_own_rate ? event->frequency : request->frequency_hz,
        .flags = event->counts_time ? MSHOT_EVENT_IS_TIME : 0,
    };
    if (!event->counts_time)
        return NULL;
    if (!description->period)
        description->period = NS_PER_SECOND / description->frequency_hz;
    if (description->period >= SHORTEST_PERIOD_NS)
        return NULL;
    return error_hint(error_new("the signal route cannot sample %s more often than every %s",
                                event->name, units_duration(SHORTEST_PERIOD_NS).text),
                      "ask for a longer period or a lower frequency");
}

static struct error *plan_counters(struct signal_plan *plan, const struct signal_request *request,
                                   uint32_t index)
{
    struct event *event = &plan->list.events.items[index];
    struct event_description *description = &plan->events[index];
    struct event_use use = {.period = description->period,
                            .frequency = description->period ? 0 : description->frequency_hz};
    TRY(event_settle(event, &use, request->source));
    TRY(event_bind_to_pmus(event, request->source));

    struct trigger_plan *triggers = &plan->triggers;
    VEC_FOREACH(encoding, &event->encodings) {
        if (triggers->counter_count == TRIGGER_MAX_COUNTERS)
            return refuse(event, "there are too many events");
        struct perf_event_attr attr = encoding->attr;
        attr.freq = !use.period;
        attr.sample_period = use.period ? use.period : use.frequency;
        attr.sample_type = attr.freq ? PERF_SAMPLE_PERIOD : 0;
        if (event->counts_time && index == balance_choose_event(plan->events, plan->event_count)) {
            unsigned factor = event_fast_clock_factor(use.period, request->source);
            triggers->clock = triggers->counter_count;
            triggers->fast_period_ns = factor > 1 ? use.period / factor : 0;
        }
        triggers->counters[triggers->counter_count].attr = attr;
        triggers->counters[triggers->counter_count++].event = index;
        description->flags |= (attr.exclude_kernel ? MSHOT_EVENT_NO_KERNEL : 0) |
                              (attr.exclude_user ? MSHOT_EVENT_NO_USER : 0);
    }
    return NULL;
}

static struct error *plan_timers(struct signal_plan *plan)
{
    if (!plan->triggers.timer_period_ns)
        return error_hint(error_new("timers can sample nothing but cpu-clock, with no modifier"),
                          "leave the event out");
    plan->triggers.counter_count = 0;
    plan->events[0].flags = MSHOT_EVENT_IS_TIME | MSHOT_EVENT_TIMER_PACED;
    plan->no_pmu = false;

    timer_t timer;
    struct sigevent silent = {.sigev_notify = SIGEV_NONE};
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &silent, &timer) < 0)
        return error_from_errno(errno, "cannot make a timer on a thread's CPU time");
    timer_delete(timer);
    return NULL;
}

static struct error *parse_events(struct signal_plan *plan, const struct signal_request *request)
{
    if (request->events || request->timers_only)
        return event_list_parse(&plan->list, request->events ? request->events : "cpu-clock",
                                request->source);
    return event_list_add_default(&plan->list, request->source, &plan->no_pmu);
}

/* A timer serves one event, and where no counter does, it counts the kernel's time too. */
static bool timer_can_serve(const struct event_list *list)
{
    const struct event *event = &list->events.items[0];
    const struct perf_event_attr *attr = &event->encodings.items[0].attr;
    return list->events.count == 1 && event->counts_time && !attr->exclude_user &&
           !(event->levels_given && attr->exclude_kernel);
}

static struct error *plan_events(struct signal_plan *plan, const struct signal_request *request)
{
    *plan = (struct signal_plan){.triggers.tried_under_filter = trigger_under_filter()};
    TRY(parse_events(plan, request));
    plan->event_count = plan->list.events.count;
    if (plan->event_count > TRIGGER_MAX_COUNTERS)
        return refuse(&VEC_LAST(&plan->list.events), "there are too many events");
    bool has_timer = timer_can_serve(&plan->list);
    for (size_t i = 0; i < plan->event_count; i++) {
        TRY(restrict_event(&plan->list.events.items[i]));
        TRY(describe(&plan->list.events.items[i], request, &plan->events[i]));
    }
    plan->triggers.timer_period_ns = has_timer ? plan->events[0].period : 0;
    return NULL;
}

struct error *signal_plan_init(struct signal_plan *plan, const struct signal_request *request)
{
    TRY(plan_events(plan, request));
    if (request->timers_only)
        return plan_timers(plan);
    struct error *error = NULL;
    for (uint32_t i = 0; i < plan->event_count && !error; i++)
        error = plan_counters(plan, request, i);
    if (!error || (request->events && !plan->triggers.timer_period_ns))
        return error;

    error_free(error);
    signal_plan_deinit(plan);
    struct signal_request with_timers = *request;
    with_timers.timers_only = true;
    TRY(plan_events(plan, &with_timers));
    return plan_timers(plan);
}

void signal_plan_deinit(struct signal_plan *plan)
{
    event_list_deinit(&plan->list);
}
