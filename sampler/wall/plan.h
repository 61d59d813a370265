/* Splits a request with wall-clock into that event, and what another route is asked for. */
#ifndef SAMPLER_WALL_PLAN_H
#define SAMPLER_WALL_PLAN_H

#include "sampler/route/route.h"

#define WALL_USUAL_FREQUENCY_HZ 99

/* A zeroed one may be given to wall_plan_deinit(). */
struct wall_plan {
    struct event_description event;
    bool without_kernel; /* :u was written */
    char *with_clock;    /* the request's events, with a CPU clock of its name and rate instead */
    char *without_clock; /* the other events; NULL if there are none */
    struct event_list parsed;
};

/* Whether a list of events, or NULL, names wall-clock. */
bool wall_is_among(const char *events);

struct error *wall_plan_init(struct wall_plan *plan, const struct route_request *request) MUST_USE;
void wall_plan_deinit(struct wall_plan *plan);

#endif
