/* The signal route of `record`: the command's own threads take the samples, in libmicroshot. */
#ifndef SAMPLER_SIGNAL_RECORD_ROUTE_H
#define SAMPLER_SIGNAL_RECORD_ROUTE_H

#include "sampler/route/route.h"

extern const struct route_class signal_route_class;

/* NULL if the route works here with the default event. `uses_timers` then tells whether it has to
 * do without perf events. */
struct error *signal_route_probe(bool *uses_timers) MUST_USE;

#endif
