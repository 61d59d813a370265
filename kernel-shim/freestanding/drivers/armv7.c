/* ARMv7's performance monitor, and Marvell's PJ4B, which is one with events of its own. */
#include "kernel-shim/freestanding/drivers/arm.h"

enum {
    HAS_PMUV2 = 1, /* filters by mode, and has more common events */

    LAST_PMUV1_EVENT = 0x12,
    LAST_PMUV2_EVENT = 0x1d,
    FIRST_VENDOR_EVENT = 0x40,
    LAST_EVENT = 0xff,
    A9_INSTRUCTIONS_RENAMED = 0x68, /* the nearest that it has; some of them never retire */

    MARVELL = 0x56,
    CORTEX_A9 = 0x4100c090,
    CORTEX_A15 = 0x4100c0f0,
};

#define MAKER_AND_PART 0xff00fff0u

static const struct pmu_code_range pj4b_codes[] = {
    {0x00, 0x12}, {0x40, 0x51}, {0x60, 0x6a}, {0x70, 0x72}, {0x74, 0x7b},
    {0x80, 0x8a}, {0x90, 0x92}, {0xc0, 0xc6}, {0, 0},
};

static enum mshot_pmu_status probe(struct mshot_pmu_cpu *cpu)
{
    /* Early cores have the monitor and leave this field 0; 0xf is "none of Arm's". */
    unsigned version = pmu_get(cpu, ARM_ID_DFR0) >> 24 & 0xf;
    if (version == 0xf && !cpu->driver->variant)
        return MSHOT_PMU_WRONG_CHIP;
    cpu->features = version >= 2 && version != 0xf ? HAS_PMUV2 : 0;
    cpu->present = arm_present_counters(cpu);
    return MSHOT_PMU_OK;
}

static uint32_t core_of(const struct mshot_pmu_cpu *cpu)
{
    return (uint32_t)pmu_get(cpu, ARM_MIDR) & MAKER_AND_PART;
}

/* The common events that a core leaves out, a bit for each. PMUv2's PMCEID0 would tell, but PMUv1
 * lacks it, and reading it traps in QEMU. */
static uint32_t omitted_events(const struct mshot_pmu_cpu *cpu)
{
    uint32_t core = core_of(cpu);
    return core == CORTEX_A9 ? 0x4100 : core == CORTEX_A15 ? 0xf0c0 : 0;
}

static bool has_event(const struct mshot_pmu_cpu *cpu, uint32_t code)
{
    if (cpu->driver->variant)
        return pmu_code_is_in(cpu->driver->variant, code);
    if (code > (cpu->features & HAS_PMUV2 ? LAST_PMUV2_EVENT : LAST_PMUV1_EVENT))
        return code >= FIRST_VENDOR_EVENT && code <= LAST_EVENT;
    return !(omitted_events(cpu) >> code & 1);
}

static enum mshot_pmu_status check(const struct mshot_pmu_cpu *cpu,
                                   struct mshot_pmu_counter *counter, uint64_t *candidates)
{
    if (counter->event->code == MSHOT_PMU_INSTRUCTIONS && core_of(cpu) == CORTEX_A9)
        counter->code = A9_INSTRUCTIONS_RENAMED;
    if (!has_event(cpu, counter->code))
        return MSHOT_PMU_BAD_EVENT;
    /* On another maker's core, PJ4B's own codes would count something else. */
    if (cpu->driver->variant && counter->code >= FIRST_VENDOR_EVENT &&
        pmu_get(cpu, ARM_MIDR) >> 24 != MARVELL)
        return MSHOT_PMU_WRONG_CHIP;
    if (pmu_has_flag(counter, PMU_MODE_FLAGS) && !(cpu->features & HAS_PMUV2))
        return MSHOT_PMU_BAD_MODIFIER;
    return arm_candidates(cpu, counter, candidates);
}

static void describe(const struct mshot_pmu_cpu *cpu, struct mshot_pmu_counter *counter)
{
    (void)cpu;
    pmu_shape_wrapping(&counter->shape, 32);
}

static enum mshot_pmu_status program(const struct mshot_pmu_cpu *cpu,
                                     const struct mshot_pmu_counter *counter)
{
    arm_enable(cpu, counter, 0);
    if (arm_is_forbidden(cpu, counter))
        return MSHOT_PMU_ACCESS_DENIED;
    uint32_t filter = arm_mode_filter(cpu, counter);
    if (counter->number != ARM_CYCLE_COUNTER)
        arm_set_selected(cpu, counter->number, ARM_PMXEVTYPER, filter | counter->code);
    else if (cpu->features & HAS_PMUV2)
        arm_set_selected(cpu, ARM_CYCLE_COUNTER, ARM_PMXEVTYPER, filter);
    return MSHOT_PMU_OK;
}

const struct mshot_pmu_driver mshot_armv7_driver = {
    ARM_SHARED_OPERATIONS, .probe = probe, .check = check, .describe = describe, .program = program,
};

const struct mshot_pmu_driver mshot_pj4b_driver = {
    ARM_SHARED_OPERATIONS, .variant = pj4b_codes, .probe = probe,
    .check = check,        .describe = describe,  .program = program,
};
