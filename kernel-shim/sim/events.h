/* The simulated processor as users name it: its events, and the sizes of its caches. */
#ifndef KERNEL_SHIM_SIM_EVENTS_H
#define KERNEL_SHIM_SIM_EVENTS_H

#include "kernel-shim/linux/events/event.h"
#include "kernel-shim/sim/freestanding/model.h"

struct sim_named_event {
    const char *name, *description; /* the name is perf's */
    uint64_t usual_period;
};

extern const struct sim_named_event sim_events[SIM_EVENTS];

/* The simulated event that this one of Linux's stands for, under whatever name and modifiers it
 * was written; or SIM_EVENTS. */
enum sim_event sim_event_find(const struct event *event);

/* Sets all the caches, from a list such as "L1d=48K:12,LL=32M" or from NULL. What it leaves out
 * has the default. */
struct error *sim_caches_parse(struct sim_cache_shape caches[SIM_CACHES],
                               const char *text) MUST_USE;

/* In the same form, for the caller to free. The TLB is there only `with_tlb`. */
char *sim_caches_describe(const struct sim_cache_shape caches[SIM_CACHES], bool with_tlb);

#endif
