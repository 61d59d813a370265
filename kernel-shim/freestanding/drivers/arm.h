/* What ARMv7's monitor and PMUv3 share: the same registers, under other encodings. */
#ifndef KERNEL_SHIM_DRIVERS_ARM_H
#define KERNEL_SHIM_DRIVERS_ARM_H

#include "kernel-shim/freestanding/driver.h"

enum arm_register {
    ARM_PMCR,
    ARM_PMCNTENSET,
    ARM_PMCNTENCLR,
    ARM_PMOVSCLR,
    ARM_PMSELR,
    ARM_PMCCNTR,
    ARM_PMXEVTYPER,
    ARM_PMXEVCNTR,
    ARM_PMINTENSET,
    ARM_PMINTENCLR,
    ARM_ID_DFR0, /* ID_AA64DFR0_EL1 on AArch64 */
    ARM_MIDR,    /* only the ARMv7 driver reads it */
    ARM_PMCEID0, /* and only the PMUv3 driver these */
    ARM_PMCEID1,
    ARM_CURRENT_EL, /* on ARMv7, Hyp mode reads as EL2 and any other as EL1 */
    ARM_MDCR_EL3,
    ARM_PMSWINC,
};

enum {
    ARM_CYCLE_COUNTER = 31,

    ARM_PMCR_ENABLE = 1 << 0,
    ARM_PMCR_DIVIDE = 1 << 3,
    ARM_PMCR_OTHERS = 3 << 4, /* export and prohibited regions: the debugger's and the host's */

    ARM_SOFTWARE_INCREMENT = 0x00,
    ARM_L1D_REFILL = 0x03,
    ARM_INSTRUCTIONS = 0x08,
    ARM_MISPREDICTED = 0x10,
    ARM_CYCLES = 0x11,
};

#define ARM_GENERIC_EVENTS                                                                         \
    {                                                                                              \
        ARM_CYCLES, ARM_INSTRUCTIONS, ARM_L1D_REFILL, ARM_MISPREDICTED                             \
    }

static inline uint64_t arm_present_counters(const struct mshot_pmu_cpu *cpu)
{
    unsigned count = pmu_get(cpu, ARM_PMCR) >> 11 & 0x1f;
    return ((1u << count) - 1) | PMU_BIT(ARM_CYCLE_COUNTER);
}

static inline enum mshot_pmu_status arm_candidates(const struct mshot_pmu_cpu *cpu,
                                                   const struct mshot_pmu_counter *counter,
                                                   uint64_t *candidates)
{
    bool divided = pmu_has_flag(counter, MSHOT_PMU_DIVIDE_64);
    *candidates = PMU_LOW_BITS(ARM_CYCLE_COUNTER);
    if (counter->code != ARM_CYCLES)
        return divided ? MSHOT_PMU_BAD_MODIFIER : MSHOT_PMU_OK;

    /* The cycle counter goes to the event that needs it, else to the first that can use it. */
    bool wanted_elsewhere = !(cpu->present & PMU_BIT(ARM_CYCLE_COUNTER));
    for (unsigned i = 0; i < cpu->counter_count; i++) {
        const struct mshot_pmu_counter *other = &cpu->counters[i];
        wanted_elsewhere |= (other < counter && other->code == ARM_CYCLES) ||
                            pmu_has_flag(other, MSHOT_PMU_DIVIDE_64 | MSHOT_PMU_ONE_COUNTER);
    }
    if (divided || !wanted_elsewhere)
        *candidates = 0;
    *candidates |= PMU_BIT(ARM_CYCLE_COUNTER);
    return MSHOT_PMU_OK;
}

/* Selecting and accessing are two steps, and we may have interrupted someone between theirs. So
 * this returns the selection that it found, for the caller to put back the same way. */
static inline uint32_t arm_select(const struct mshot_pmu_cpu *cpu, uint32_t number)
{
    uint32_t found = pmu_get(cpu, ARM_PMSELR) & 0x1f;
    pmu_set(cpu, ARM_PMSELR, number);
    pmu_sync(cpu);
    return found;
}

static inline void arm_set_selected(const struct mshot_pmu_cpu *cpu, uint32_t number,
                                    enum arm_register which, uint64_t value)
{
    uint32_t found = arm_select(cpu, number);
    pmu_set(cpu, which, value);
    arm_select(cpu, found);
}

/* `control` holds the bits of PMCR that only the caller's architecture has. */
static inline void arm_enable(const struct mshot_pmu_cpu *cpu,
                              const struct mshot_pmu_counter *counter, uint32_t control)
{
    uint32_t found = (uint32_t)pmu_get(cpu, ARM_PMCR);
    control |= ARM_PMCR_ENABLE | (found & ARM_PMCR_OTHERS);
    if (counter->number != ARM_CYCLE_COUNTER)
        control |= found & ARM_PMCR_DIVIDE;
    else if (pmu_has_flag(counter, MSHOT_PMU_DIVIDE_64))
        control |= ARM_PMCR_DIVIDE;
    /* After a reset any counter may be set to interrupt. The handler would decline such an
     * interrupt as not ours, and it would come again for ever. */
    pmu_set(cpu, ARM_PMINTENCLR, cpu->present & ~cpu->used);
    pmu_set(cpu, ARM_PMCR, control);
    pmu_set(cpu, ARM_PMOVSCLR, 1u << counter->number);
    pmu_set(cpu, ARM_PMINTENSET, 1u << counter->number);
}

static inline void arm_run(const struct mshot_pmu_cpu *cpu, uint64_t counters)
{
    if (counters != cpu->used)
        pmu_set(cpu, ARM_PMCNTENCLR, cpu->used & ~counters);
    if (counters) {
        pmu_sync(cpu);
        pmu_set(cpu, ARM_PMCNTENSET, counters);
    }
    pmu_sync(cpu);
}

static inline bool arm_read(const struct mshot_pmu_cpu *cpu,
                            const struct mshot_pmu_counter *counter, uint64_t *value)
{
    if (counter->number == ARM_CYCLE_COUNTER) {
        *value = pmu_get(cpu, ARM_PMCCNTR);
        return true;
    }
    uint32_t found = arm_select(cpu, counter->number);
    *value = pmu_get(cpu, ARM_PMXEVCNTR);
    arm_select(cpu, found);
    return true;
}

static inline void arm_write(const struct mshot_pmu_cpu *cpu,
                             const struct mshot_pmu_counter *counter, uint64_t value)
{
    if (counter->number == ARM_CYCLE_COUNTER)
        pmu_set(cpu, ARM_PMCCNTR, value);
    else
        arm_set_selected(cpu, counter->number, ARM_PMXEVCNTR, value);
}

static inline void arm_release(const struct mshot_pmu_cpu *cpu,
                               const struct mshot_pmu_counter *counter)
{
    pmu_set(cpu, ARM_PMINTENCLR, 1u << counter->number);
    pmu_sync(cpu);
}

static inline bool arm_is_interrupting(const struct mshot_pmu_cpu *cpu)
{
    return pmu_get(cpu, ARM_PMOVSCLR) & cpu->used;
}

static inline void arm_acknowledge(const struct mshot_pmu_cpu *cpu)
{
    pmu_set(cpu, ARM_PMOVSCLR, cpu->used);
}

#define ARM_SHARED_OPERATIONS                                                                      \
    .generic = ARM_GENERIC_EVENTS, .modifiers = PMU_MODE_FLAGS | MSHOT_PMU_DIVIDE_64,              \
    .run = arm_run, .read = arm_read, .release = arm_release, .write = arm_write,                  \
    .is_interrupting = arm_is_interrupting, .acknowledge = arm_acknowledge

#define ARM_EXCLUDE_KERNEL (1u << 31)
#define ARM_EXCLUDE_USER   (1u << 30)
#define ARM_INCLUDE_EL2    (1u << 27)

static inline unsigned arm_level(const struct mshot_pmu_cpu *cpu)
{
    return pmu_get(cpu, ARM_CURRENT_EL) >> 2 & 3;
}

static inline uint32_t arm_kernel_filter(const struct mshot_pmu_cpu *cpu)
{
    return arm_level(cpu) == 2 ? ARM_INCLUDE_EL2 : 0;
}

static inline uint32_t arm_mode_filter(const struct mshot_pmu_cpu *cpu,
                                       const struct mshot_pmu_counter *counter)
{
    return (pmu_counts_kernel(counter) ? arm_kernel_filter(cpu) : ARM_EXCLUDE_KERNEL) |
           (pmu_counts_user(counter) ? 0 : ARM_EXCLUDE_USER);
}

/* Secure state may forbid events to count, and no register that we can read says so. So a stopped
 * event counter that has yet to count anything is tried with one software increment. */
static inline bool arm_is_forbidden(const struct mshot_pmu_cpu *cpu,
                                    const struct mshot_pmu_counter *counter)
{
    if (counter->number == ARM_CYCLE_COUNTER || counter->total)
        return false;
    uint32_t bit = 1u << counter->number, found = arm_select(cpu, counter->number);
    pmu_set(cpu, ARM_PMXEVTYPER, arm_kernel_filter(cpu) | ARM_SOFTWARE_INCREMENT);
    pmu_set(cpu, ARM_PMXEVCNTR, 0);
    pmu_set(cpu, ARM_PMCNTENSET, bit);
    pmu_sync(cpu);
    pmu_set(cpu, ARM_PMSWINC, bit);
    pmu_sync(cpu);
    pmu_set(cpu, ARM_PMCNTENCLR, bit);
    pmu_sync(cpu);
    bool counted = pmu_get(cpu, ARM_PMXEVCNTR);
    arm_select(cpu, found);
    if (!counted)
        arm_release(cpu, counter);
    return !counted;
}

#endif
