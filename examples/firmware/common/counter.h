/* Samples on the overflow of the cycle counter, through the kernel shim. */
#ifndef EXAMPLES_FIRMWARE_COUNTER_H
#define EXAMPLES_FIRMWARE_COUNTER_H

#include "examples/firmware/common/board.h"
#include "kernel-shim/freestanding/pmu.h"

/* All are called with interrupts masked. The first CPU starts, and any other joins afterwards. */
void counter_start(const struct mshot_pmu_driver *driver, const struct mshot_pmu_access *access);
void counter_join(void);
void counter_interrupt(const struct mshot_context *interrupted);

/* The board's: any clock that wraps at 32 bits. */
uint32_t board_clock(void);

#endif
