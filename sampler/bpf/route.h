/* The BPF route: the perf route, with a program on its events that walks the stack in the interrupt
 * whenever it has the rules, so that the kernel need not copy it. */
#ifndef SAMPLER_BPF_ROUTE_H
#define SAMPLER_BPF_ROUTE_H

#include "sampler/route/route.h"

extern const struct route_class bpf_route_class;

#endif
