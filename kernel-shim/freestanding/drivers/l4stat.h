/* Gaisler's L4STAT and L3STAT. A board's context is the unit's address on the APB. */
#ifndef KERNEL_SHIM_DRIVERS_L4STAT_H
#define KERNEL_SHIM_DRIVERS_L4STAT_H

#include "kernel-shim/freestanding/pmu.h"

/* A board's options: what the unit cannot be asked without writing to it. */
enum mshot_l4stat_option {
    MSHOT_L4STAT_REVISION_1 = 1 << 0,     /* as plug and play says; it has another layout */
    MSHOT_L4STAT_REQUEST_EVENTS = 1 << 1, /* built with events 0x80 to 0x9f */
    MSHOT_L4STAT_LATCH = 1 << 2,          /* built with the latch and its timestamp */
};

/* Finds the first unit behind an APB bridge by plug and play, and sets the board's context and
 * revision. `bus_area` is the I/O area of the AHB, which is usually 0xfff00000. It reads through
 * the board's access. False if there is none. */
bool mshot_l4stat_find(struct mshot_pmu_board *board, uint32_t bus_area);

/* Latches the calling CPU's counters all in one clock, and gives the time of it and, for each event
 * of the configuration, its total on this CPU at that time. Every counter in use must have a latch
 * register. Interrupts are masked, and no other CPU latches meanwhile. */
enum mshot_pmu_status mshot_l4stat_snapshot(struct mshot_pmu *pmu, uint32_t *timestamp,
                                            uint64_t *totals);

#endif
