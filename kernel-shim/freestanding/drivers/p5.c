/* The Pentium's two counters. They share one control register, and cannot interrupt. */
#include "kernel-shim/freestanding/drivers/x86.h"

enum {
    MSR_CESR = 0x11,
    MSR_COUNTS = 0x12,
    COUNTER_BITS = 40,

    CESR_KERNEL = 1 << 6,
    CESR_USER = 1 << 7,
    CESR_DURATION = 1 << 8,
    CESR_SECOND_SHIFT = 16,

    FIRST_MMX_EVENT = 0x2a,
    LAST_MMX_EVENT = 0x3b,
    UNHALTED_CYCLES = 0x30,
    MISPREDICTIONS = 0x35,
};

static const struct pmu_code_range common_events[] = {
    {0x00, 0x0f}, {0x12, 0x1f}, {0x22, 0x29}, {0, 0}};

static enum mshot_pmu_status probe(struct mshot_pmu_cpu *cpu)
{
    return x86_probe(cpu, X86_P5, PMU_LOW_BITS(2));
}

static enum mshot_pmu_status check(const struct mshot_pmu_cpu *cpu,
                                   struct mshot_pmu_counter *counter, uint64_t *candidates)
{
    bool has_mmx = cpu->features & X86_HAS_MMX;
    if (counter->event->code == MSHOT_PMU_CYCLES && !has_mmx)
        counter->code = X86_TSC;
    if (x86_is_tsc(counter))
        return x86_check_tsc(counter, candidates);
    *candidates = PMU_LOW_BITS(2);
    if (pmu_code_is_in(common_events, counter->code))
        return MSHOT_PMU_OK;

    /* The codes that MMX added mean one event on counter 0 and another on counter 1. */
    bool is_named = counter->code == UNHALTED_CYCLES || counter->code == MISPREDICTIONS;
    if (is_named || !pmu_has_flag(counter, MSHOT_PMU_ONE_COUNTER))
        *candidates = PMU_BIT(0);
    bool is_mmx_event = counter->code >= FIRST_MMX_EVENT && counter->code <= LAST_MMX_EVENT;
    return has_mmx && is_mmx_event ? MSHOT_PMU_OK : MSHOT_PMU_BAD_EVENT;
}

static void describe(const struct mshot_pmu_cpu *cpu, struct mshot_pmu_counter *counter)
{
    x86_describe(cpu, counter, COUNTER_BITS, 0);
}

static void run(const struct mshot_pmu_cpu *cpu, uint64_t counters)
{
    uint32_t control = 0;
    PMU_FOREACH(counter, cpu) {
        if (x86_is_tsc(counter) || !(counters & PMU_BIT(counter->number)))
            continue;
        uint32_t half = counter->code | (pmu_counts_kernel(counter) ? CESR_KERNEL : 0) |
                        (pmu_counts_user(counter) ? CESR_USER : 0) |
                        (pmu_has_flag(counter, MSHOT_PMU_DURATION) ? CESR_DURATION : 0);
        control |= half << counter->number * CESR_SECOND_SHIFT;
    }
    if (cpu->used & PMU_LOW_BITS(2))
        pmu_set(cpu, MSR_CESR, control);
}

static bool read_count(const struct mshot_pmu_cpu *cpu, const struct mshot_pmu_counter *counter,
                       uint64_t *value)
{
    return x86_read(cpu, counter, MSR_COUNTS, value);
}

const struct mshot_pmu_driver mshot_p5_driver = {
    .generic = {UNHALTED_CYCLES, 0x16, 0x29, MISPREDICTIONS},
    .modifiers = PMU_MODE_FLAGS | MSHOT_PMU_DURATION,
    .probe = probe,
    .check = check,
    .describe = describe,
    .run = run,
    .read = read_count,
};
