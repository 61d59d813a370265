/* Chooses the route. */
#include "sampler/route/route.h"

#include <string.h>

#include "base/units.h"
#include "kernel-shim/linux/events/open.h"
#include "sampler/bpf/route.h"
#include "sampler/perf/route.h"
#include "sampler/signal/record/route.h"
#include "sampler/sim/route.h"
#include "sampler/sim/simulation.h"
#include "sampler/wall/plan.h"
#include "sampler/wall/route.h"

/* In the order in which "auto" tries them. It never takes the last, whose events are not real. */
static const struct route_class *const classes[] = {
    &bpf_route_class,
    &perf_route_class,
    &signal_route_class,
    &sim_route_class,
};

uint64_t route_samples_per_second(const struct event_description *events, size_t count)
{
    uint64_t sum = 0;
    for (const struct event_description *event = events; event < events + count; event++) {
        if (!event->frequency_hz && !(event->flags & MSHOT_EVENT_IS_TIME && event->period))
            return UINT64_MAX;
        sum += event->frequency_hz ? event->frequency_hz : NS_PER_SECOND / event->period;
    }
    return MAX_OF(sum, 1);
}

static struct error *choose_named(const char *via, const struct route_request *request,
                                  struct route **route)
{
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        if (strcmp(classes[i]->name, via) != 0)
            continue;
        if (request->unwinder == UNWINDER_LIBUNWIND && classes[i] != &perf_route_class)
            return error_hint(
                error_usage("libunwind walks the copies of stacks that the perf route "
                            "takes, so it cannot serve --via %s",
                            via),
                "use --via perf, or leave --unwinder out");
        return classes[i]->probe(request, route);
    }
    if (strcmp(via, WALL_ALONE) == 0)
        return error_usage("--via " WALL_ALONE
                           " samples only wall-clock, so it needs -e wall-clock");
    return error_usage("--via takes auto, bpf, perf, signal, proc or sim, not '%s'", via);
}

/* The perf route's refusal is the one that tells the user most. A route before it is a shortcut
 * that may be closed, and one after it is a detour round a missing permission. */
static struct error *choose(const char *via, const struct route_request *request,
                            struct route **route)
{
    if (request->sim_caches && (!via || strcmp(via, sim_route_class.name) != 0))
        return error_usage("--sim-cache describes the simulator, so it needs --via sim");
    if (via && strcmp(via, "auto") != 0)
        return choose_named(via, request, route);
    if (request->unwinder == UNWINDER_LIBUNWIND)
        return perf_route_class.probe(request, route);

    struct error *refusal = NULL;
    for (size_t i = 0; classes[i] != &sim_route_class; i++) {
        struct error *error = classes[i]->probe(request, route);
        if (!error) {
            error_free(refusal);
            return NULL;
        }
        if (classes[i] == &perf_route_class) {
            refusal = error;
            if (!event_refusal_is_permission(refusal))
                break;
            continue;
        }
        if (refusal && route_request_follows_command(request) &&
            strcmp(error->message, refusal->message) != 0)
            error_hint(refusal, "%s\n  the %s route, which needs no permission, fails too: %s",
                       refusal->hint ? refusal->hint : "see: microshot doctor", classes[i]->name,
                       error->message);
        error_free(error);
    }
    return refusal;
}

struct error *route_choose(const char *via, const struct route_request *request,
                           struct route **route)
{
    if (wall_is_among(request->events))
        return wall_route_probe(via, request, choose, route);
    struct error *refusal = choose(via, request, route);
    if (!refusal || !request->events || (via && strcmp(via, sim_route_class.name) == 0))
        return refusal;
    AUTO_EVENT_LIST struct event_list list = {0};
    error_free(event_list_parse(&list, request->events, NULL));
    return simulation_suggest(refusal, &list);
}
