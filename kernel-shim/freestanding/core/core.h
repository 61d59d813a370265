/* What the files of the core share. */
#ifndef KERNEL_SHIM_CORE_H
#define KERNEL_SHIM_CORE_H

#include "kernel-shim/freestanding/driver.h"

/* Probes the calling CPU and finds a counter for each event, unless that is done. */
enum mshot_pmu_status mshot_pmu_plan(struct mshot_pmu_cpu *cpu,
                                     const struct mshot_pmu_config *config);

/* Adds what the counter has counted since it was last read or loaded to its total. */
void mshot_pmu_accumulate(const struct mshot_pmu_cpu *cpu, struct mshot_pmu_counter *counter);

/* Loads a stopped counter to overflow when its sample is due, or after its longest lap. */
void mshot_pmu_preload(const struct mshot_pmu_cpu *cpu, struct mshot_pmu_counter *counter);

/* Ends the period that is due and returns its weight; 0 if none is. */
uint64_t mshot_pmu_take_period(struct mshot_pmu_cpu *cpu, struct mshot_pmu_counter *counter);

void mshot_pmu_throttle_restart(struct mshot_pmu_throttle *throttle, uint32_t now);
void mshot_pmu_throttle_account(struct mshot_pmu_throttle *throttle, uint32_t entered,
                                uint32_t left);

/* Bracket all work on the calling CPU's counters, since masking does not keep an NMI out. `enter`
 * gives NULL on a CPU that the configuration lacks, and sets what `leave` needs. */
struct mshot_pmu_cpu *mshot_pmu_enter(const struct mshot_pmu *pmu, bool *nested);
void mshot_pmu_leave(const struct mshot_pmu *pmu, struct mshot_pmu_cpu *cpu, bool nested);

static inline bool pmu_interrupts(const struct mshot_pmu_counter *counter)
{
    return counter->shape.longest_lap != 0;
}

#endif
