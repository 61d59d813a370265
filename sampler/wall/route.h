/* A recording with wall-clock: a watch over every thread, around another route that samples those
 * which run, and any other events. */
#ifndef SAMPLER_WALL_ROUTE_H
#define SAMPLER_WALL_ROUTE_H

#include "sampler/route/route.h"

/* As --via has it: no other route at all. */
#define WALL_ALONE "proc"

typedef struct error *route_chooser(const char *via, const struct route_request *request,
                                    struct route **route);

/* For a request whose events name wall-clock. `choose` finds the other route. */
struct error *wall_route_probe(const char *via, const struct route_request *request,
                               route_chooser *choose, struct route **route) MUST_USE;

#endif
