/* Finds wall-clock in a list of events, and chooses its rate. */
#include "sampler/wall/plan.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "base/units.h"
#include "sampler/wall/task_files.h"

#define SHORTEST_PERIOD_NS NS_PER_MS
#define LONGEST_PERIOD_NS  (60 * NS_PER_SECOND)

/* Commas inside a group or between slashes part no events. A breakpoint has only one slash. */
static size_t item_length(const char *text)
{
    bool has_terms = !text_starts_with(text + strspn(text, " \t"), "mem:");
    bool in_terms = false, in_group = false;
    size_t length = 0;
    for (; text[length] && (text[length] != ',' || in_terms || in_group); length++) {
        in_terms ^= has_terms && text[length] == '/';
        in_group = text[length] == '{' || (in_group && text[length] != '}');
    }
    return length;
}

static const char *find_item(const char *events)
{
    for (const char *at = events; at && *at; at += item_length(at), at += *at == ',') {
        at += strspn(at, " \t");
        if (text_starts_with(at, EVENT_WALL_CLOCK) &&
            strchr(",/: \t", at[strlen(EVENT_WALL_CLOCK)]))
            return at;
    }
    return NULL;
}

bool wall_is_among(const char *events)
{
    return find_item(events);
}

static struct error *check_request(const struct route_request *request)
{
    if (request->cpus)
        return error_hint(error_usage("a thread that waits is on no CPU, so -C cannot go with "
                                      "wall-clock"),
                          "use -a, or -p");
    AUTO_CLOSE int schedstat = task_open(getpid(), getpid(), "schedstat");
    struct task_counters counters;
    if (task_read_counters(schedstat, &counters) && counters.turns)
        return NULL;
    return error_hint(error_new("cannot sample wall-clock: /proc/self/schedstat does not tell when "
                                "a thread has run"),
                      "that takes /proc, and a kernel with CONFIG_SCHED_INFO");
}

/* -c counts another event's occurrences, if there is another. */
static struct error *choose_rate(struct wall_plan *plan, const struct route_request *request)
{
    const struct event *given = &plan->parsed.events.items[0];
    uint64_t period = given->period, frequency_hz = given->frequency;
    if (!period && !frequency_hz && request->rate_given) {
        period = plan->without_clock ? 0 : request->period;
        frequency_hz =
            request->rate_is_highest ? NS_PER_SECOND / SHORTEST_PERIOD_NS : request->frequency_hz;
    }
    if (!period && !frequency_hz)
        frequency_hz = WALL_USUAL_FREQUENCY_HZ;
    plan->event.frequency_hz = frequency_hz;
    plan->event.period = period ? period : NS_PER_SECOND / frequency_hz;
    if (plan->event.period >= SHORTEST_PERIOD_NS && plan->event.period <= LONGEST_PERIOD_NS)
        return NULL;
    return error_hint(error_usage("wall-clock takes from one sample a minute to 1,000 a second"),
                      "an event can have a rate of its own: -e wall-clock/freq=99/");
}

struct error *wall_plan_init(struct wall_plan *plan, const struct route_request *request)
{
    *plan = (struct wall_plan){0};
    const char *events = request->events, *item = find_item(events);
    const char *after = item + item_length(item), *rest = item + strlen(EVENT_WALL_CLOCK);
    if (find_item(after + (*after == ',')))
        return error_usage("the event '" EVENT_WALL_CLOCK "' is named twice");
    AUTO_FREE char *before = alloc_copy(events, (size_t)(item - events));
    const char *comma = strrchr(before, ',');
    if (comma)
        plan->without_clock = alloc_format("%.*s%s", (int)(comma - before), before, after);
    else if (*after)
        plan->without_clock = alloc_string(after + 1);

    /* It takes the terms and the modifiers of a CPU clock. */
    AUTO_FREE char *as_clock = alloc_format("cpu-clock%.*s", (int)(after - rest), rest);
    TRY(error_wrap(event_list_parse(&plan->parsed, as_clock, request->event_source),
                   EVENT_WALL_CLOCK));
    const struct event *given = &plan->parsed.events.items[0];
    const struct perf_event_attr *attr = &given->encodings.items[0].attr;
    if (attr->exclude_user || attr->precise_ip || !text_starts_with(given->name, "cpu-clock"))
        return error_usage("wall-clock takes only :u, which leaves out the kernel's frames, and "
                           "the terms freq and period");
    plan->without_kernel = attr->exclude_kernel;
    plan->event.name = EVENT_WALL_CLOCK;
    plan->event.flags = MSHOT_EVENT_IS_TIME | MSHOT_EVENT_WALL_CLOCK;
    TRY(choose_rate(plan, request));
    plan->with_clock =
        alloc_format("%scpu-clock/name=" EVENT_WALL_CLOCK ",period=%" PRIu64 "/%s%s", before,
                     plan->event.period, plan->without_kernel ? "u" : "", after);
    return check_request(request);
}

void wall_plan_deinit(struct wall_plan *plan)
{
    free(plan->with_clock);
    free(plan->without_clock);
    event_list_deinit(&plan->parsed);
}
