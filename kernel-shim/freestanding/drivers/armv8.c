/* AArch64's PMUv3, at EL1, EL2 or EL3. Event counters are 64 bits wide from PMUv3.5 on. */
#include "kernel-shim/freestanding/drivers/arm.h"

enum {
    HAS_WIDE_CODES = 1 << 0,
    HAS_LONG_COUNTERS = 1 << 1,

    PMUV3_1 = 4,
    PMUV3_5 = 6,
    NOT_ARMS_PMU = 0xf,

    PMCR_LONG_CYCLES = 1 << 6,
    PMCR_LONG_EVENTS = 1 << 7,
    MDCR_SECURE_EVENTS = 1 << 17, /* SPME */
    MDCR_NO_SECURE_CYCLES = 1 << 23,

    COMMON_EVENTS = 0x40,
    EXTENDED_EVENTS = 0x4000,
    CHAIN_EVENT = 0x1e, /* counts its neighbour's overflows, which the core keeps reloading */
};

static enum mshot_pmu_status probe(struct mshot_pmu_cpu *cpu)
{
    unsigned version = pmu_get(cpu, ARM_ID_DFR0) >> 8 & 0xf;
    if (version == 0 || version == NOT_ARMS_PMU)
        return MSHOT_PMU_WRONG_CHIP;
    cpu->features =
        (version >= PMUV3_1 ? HAS_WIDE_CODES : 0) | (version >= PMUV3_5 ? HAS_LONG_COUNTERS : 0);
    cpu->present = arm_present_counters(cpu);
    return MSHOT_PMU_OK;
}

static bool has_event(const struct mshot_pmu_cpu *cpu, uint32_t code)
{
    if (code > (cpu->features & HAS_WIDE_CODES ? 0xffffu : 0x3ffu) || code == CHAIN_EVENT)
        return false;
    /* Only two runs of codes have a bit that says whether the core counts them. */
    if ((code & ~EXTENDED_EVENTS) >= COMMON_EVENTS || code == ARM_CYCLES)
        return true;
    uint64_t known = pmu_get(cpu, code & 32 ? ARM_PMCEID1 : ARM_PMCEID0);
    return known >> (code % 32 + (code & EXTENDED_EVENTS ? 32 : 0)) & 1;
}

static enum mshot_pmu_status check(const struct mshot_pmu_cpu *cpu,
                                   struct mshot_pmu_counter *counter, uint64_t *candidates)
{
    if (!has_event(cpu, counter->code))
        return MSHOT_PMU_BAD_EVENT;
    /* The divider is ignored while the cycle counter overflows at 64 bits. */
    if (pmu_has_flag(counter, MSHOT_PMU_DIVIDE_64))
        return MSHOT_PMU_BAD_MODIFIER;
    return arm_candidates(cpu, counter, candidates);
}

static void describe(const struct mshot_pmu_cpu *cpu, struct mshot_pmu_counter *counter)
{
    bool is_long = counter->number == ARM_CYCLE_COUNTER || cpu->features & HAS_LONG_COUNTERS;
    pmu_shape_wrapping(&counter->shape, is_long ? 64 : 32);
}

static enum mshot_pmu_status program(const struct mshot_pmu_cpu *cpu,
                                     const struct mshot_pmu_counter *counter)
{
    if (arm_level(cpu) == 3) {
        uint64_t control = pmu_get(cpu, ARM_MDCR_EL3) & ~(uint64_t)MDCR_NO_SECURE_CYCLES;
        pmu_set(cpu, ARM_MDCR_EL3, control | MDCR_SECURE_EVENTS);
    }
    arm_enable(cpu, counter,
               PMCR_LONG_CYCLES | (cpu->features & HAS_LONG_COUNTERS ? PMCR_LONG_EVENTS : 0));
    if (arm_is_forbidden(cpu, counter))
        return MSHOT_PMU_ACCESS_DENIED;
    uint32_t code = counter->number == ARM_CYCLE_COUNTER ? 0 : counter->code;
    arm_set_selected(cpu, counter->number, ARM_PMXEVTYPER, arm_mode_filter(cpu, counter) | code);
    return MSHOT_PMU_OK;
}

const struct mshot_pmu_driver mshot_armv8_driver = {
    ARM_SHARED_OPERATIONS, .probe = probe, .check = check, .describe = describe, .program = program,
};
