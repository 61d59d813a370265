/* The perf route: at each overflow the kernel copies the registers and the top of the stack into a
 * buffer, and we unwind the copy and keep only the addresses. */
#ifndef SAMPLER_PERF_ROUTE_H
#define SAMPLER_PERF_ROUTE_H

#include "sampler/route/route.h"

extern const struct route_class perf_route_class;

#endif
