/* The BPF route: the perf route, with a program on its events that walks the stack in the interrupt
 * whenever it has the rules, so that the kernel need not copy it. */
#ifndef SAMPLER_BPF_ROUTE_H
#define SAMPLER_BPF_ROUTE_H

#include "sampler/route/route.h"

extern const struct route_class bpf_route_class;

/* Loads the program and unloads it. NULL if that works; otherwise why not, and the way out. */
struct error *bpf_route_probe(void) MUST_USE;

#endif
