/* The simulated counters, as one more driver of the shim's core. Each is a word of memory that the
 * core preloads, that the simulator counts up, and that overflows when it reaches 0. */
#ifndef KERNEL_SHIM_SIM_FREESTANDING_COUNTERS_H
#define KERNEL_SHIM_SIM_FREESTANDING_COUNTERS_H

#include "kernel-shim/freestanding/pmu.h"
#include "kernel-shim/sim/freestanding/model.h"

/* By event. That of an event which is not in the plan never overflows. */
extern int64_t sim_counters[SIM_EVENTS];

/* `event` is an index into the plan's events, and `where` was given to sim_counters_overflow(). */
typedef void sim_sample_handler(unsigned event, uint64_t weight, void *where);

/* Starts from totals of 0; it may be called again, as in the child of a fork. Each counter begins
 * at a point in its first period that `seed` decides, so that a process which is shorter than a
 * period has its fair chance of a sample. */
enum mshot_pmu_status sim_counters_start(const struct sim_plan *plan, uint64_t seed,
                                         sim_sample_handler *on_sample);

/* To be called when a counter has reached 0. */
void sim_counters_overflow(enum sim_event event, void *where);

uint64_t sim_counters_total(enum sim_event event);

#endif
