/* The route that runs the command on a simulated PMU. */
#ifndef SAMPLER_SIM_ROUTE_H
#define SAMPLER_SIM_ROUTE_H

#include "sampler/route/route.h"

extern const struct route_class sim_route_class;

#endif
