/* RISC-V's machine-mode counters. A register's number is that of its CSR. */
#ifndef KERNEL_SHIM_DRIVERS_RISCV_H
#define KERNEL_SHIM_DRIVERS_RISCV_H

#include "kernel-shim/freestanding/driver.h"

/* In a board's options, for this driver and SBI's. Without Sscofpmf no counter can interrupt, and
 * sampling is refused unless this says that a timer calls mshot_pmu_tick(). */
#define MSHOT_RISCV_HAS_TICK 1u

/* The counters and event selectors are 64 bits wide here; on RV32 the access joins the halves. */
enum riscv_register {
    RISCV_MIE = 0x304,
    RISCV_MCOUNTINHIBIT = 0x320,
    RISCV_MHPMEVENT = 0x320, /* plus the counter's number, from 3 */
    RISCV_MIP = 0x344,
    RISCV_MHPMCOUNTER = 0xb00, /* likewise */

    /* Added to MIE, MIP or MCOUNTINHIBIT, a write changes only the bits that it gives. */
    RISCV_SET_BITS = 0x1000,
    RISCV_CLEAR_BITS = 0x2000,
    /* Added to a selector, a write leaves out the upper half, which RV32 has only with Sscofpmf. */
    RISCV_LOWER_HALF = 0x4000,

    RISCV_HAS_SSCOFPMF = 0x8000, /* no CSR: reads as 1 or 0 */
};

#define RISCV_OVERFLOW_INTERRUPT (1u << 13)

/* For both drivers, whose `features` is RISCV_HAS_SSCOFPMF's value. */
static inline enum mshot_pmu_status riscv_check_use(const struct mshot_pmu_cpu *cpu,
                                                    const struct mshot_pmu_counter *counter)
{
    if (!cpu->features && counter->event->period && !(cpu->board->options & MSHOT_RISCV_HAS_TICK))
        return MSHOT_PMU_WRONG_CHIP;
    if (!cpu->features && pmu_has_flag(counter, PMU_MODE_FLAGS))
        return MSHOT_PMU_BAD_MODIFIER;
    return counter->code ? MSHOT_PMU_OK : MSHOT_PMU_BAD_EVENT;
}

static inline void riscv_shape(const struct mshot_pmu_cpu *cpu, struct mshot_pmu_shape *shape,
                               unsigned bits)
{
    pmu_shape_wrapping(shape, bits);
    if (!cpu->features)
        shape->longest_lap = 0;
}

#endif
