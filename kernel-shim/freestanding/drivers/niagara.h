/* The units around the cores of the UltraSPARC T1 to T3. */
#ifndef KERNEL_SHIM_DRIVERS_NIAGARA_H
#define KERNEL_SHIM_DRIVERS_NIAGARA_H

#include "kernel-shim/freestanding/pmu.h"

/* An event's `unit`. It is counted on all the unit's instances together, unless `source` picks
 * one: a DRAM bank, 4 * chip + port for an LPU, or the chip for a GPD or an ASU. */
enum niagara_unit {
    NIAGARA_DRAM,
    NIAGARA_JBUS,
    NIAGARA_LPU,
    NIAGARA_GPD,
    NIAGARA_ASU,
    NIAGARA_UNITS,
};

#define NIAGARA_MOST_INSTANCES 16

/* One event on each instance of its unit. Zero it before the first reading. */
struct mshot_niagara_banks {
    uint32_t watched; /* bit n: instance n is fitted, and the event counts there */
    uint64_t totals[NIAGARA_MOST_INSTANCES]; /* since the first reading */
    uint64_t raw[NIAGARA_MOST_INSTANCES];    /* private */
};

/* Call it on the home CPU with interrupts masked, while the event is counting, and more often than
 * one instance wraps. Zero `banks` again if the counters have been stopped. */
enum mshot_pmu_status mshot_niagara_read_banks(struct mshot_pmu *pmu, unsigned event,
                                               struct mshot_niagara_banks *banks);

#endif
