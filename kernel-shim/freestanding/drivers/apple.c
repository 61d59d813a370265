/* The core counters of Apple's M1 and M2. Their interrupt is an FIQ. */
#include "kernel-shim/freestanding/drivers/apple.h"
#include "kernel-shim/freestanding/driver.h"

enum {
    COUNTERS = 10,
    FIRST_CONFIGURABLE = 2, /* counter 0 is wired to cycles, and 1 to instructions */
    EVENTS_PER_PMESR = 4,

    APPLE_IMPLEMENTER = 0x61,
    FIRST_M1_PART = 0x20,
    FIRST_M2_PART = 0x30,
    FIRST_UNKNOWN_PART = 0x40,
    NARROW_BITS = 48,

    PMCR0_FIQ = 4 << 8,
    PMCR0_INTERRUPT_ACTIVE = 1 << 11, /* cleared by writing 0 */
    PMCR0_INTERRUPT_SHIFT = 12,
    PMCR1_EL0_SHIFT = 8,
    PMCR1_EL1_SHIFT = 16,

    CYCLES = 0x02,
    INSTRUCTIONS = 0x8c,
    LOAD_MISSES = 0xbf,
    MISPREDICTIONS = 0xcb,

    ANY_CONFIGURABLE = 0x3fc,
    ONLY_7 = 1 << 7,
    ONLY_5_TO_7 = 7 << 5,
    ONLY_2_4_6 = 1 << 2 | 1 << 4 | 1 << 6,
    ONLY_2_TO_7 = 0xfc,
};

static const struct {
    uint8_t first, last;
    uint16_t counters;
} restrictions[] = {
    {CYCLES, CYCLES, 1 << 0 | ANY_CONFIGURABLE},
    {INSTRUCTIONS, INSTRUCTIONS, 1 << 1 | ONLY_7},
    {0x01, 0x01, ONLY_7},
    {0x8d, 0x90, ONLY_5_TO_7},
    {0x93, 0x95, ONLY_5_TO_7},
    {0x96, 0x97, ONLY_7},
    {0x98, 0x99, ONLY_5_TO_7},
    {0x9a, 0x9b, ONLY_7},
    {0x9c, 0x9c, ONLY_5_TO_7},
    {0x9f, 0x9f, ONLY_7},
    {0xbf, 0xc1, ONLY_5_TO_7},
    {0xc4, 0xc6, ONLY_5_TO_7},
    {0xc8, 0xc8, ONLY_5_TO_7},
    {0xca, 0xcb, ONLY_5_TO_7},
    {0xf5, 0xf7, ONLY_2_4_6},
    {0xf8, 0xf8, ONLY_2_TO_7},
    {0xfd, 0xfd, ONLY_2_4_6},
};

/* In every field of PMCR0 and PMCR1, counters 8 and 9 lie 32 bits above counters 0 and 1. */
static uint64_t spread(uint64_t counters)
{
    return (counters & 0xff) | (counters >> 8) << 32;
}

/* `features` is the counters' width. A later chip is accepted if the board gives its width. */
static enum mshot_pmu_status probe(struct mshot_pmu_cpu *cpu)
{
    uint32_t identity = (uint32_t)pmu_get(cpu, APPLE_MIDR);
    unsigned part = identity >> 4 & 0xfff, bits = cpu->board->counter_bits;
    if (identity >> 24 != APPLE_IMPLEMENTER ||
        (!bits && (part < FIRST_M1_PART || part >= FIRST_UNKNOWN_PART)))
        return MSHOT_PMU_WRONG_CHIP;
    if (bits && bits != NARROW_BITS && bits != 64)
        return MSHOT_PMU_BAD_CONFIG;
    cpu->features = bits ? bits : part < FIRST_M2_PART ? NARROW_BITS : 64;
    cpu->present = PMU_LOW_BITS(COUNTERS);
    return MSHOT_PMU_OK;
}

static enum mshot_pmu_status check(const struct mshot_pmu_cpu *cpu,
                                   struct mshot_pmu_counter *counter, uint64_t *candidates)
{
    (void)cpu;
    *candidates = ANY_CONFIGURABLE;
    for (size_t i = 0; i < COUNT_OF(restrictions); i++)
        if (counter->code >= restrictions[i].first && counter->code <= restrictions[i].last)
            *candidates = restrictions[i].counters;
    return counter->code && counter->code <= UINT8_MAX ? MSHOT_PMU_OK : MSHOT_PMU_BAD_EVENT;
}

/* The interrupt comes when the top bit sets, not when the counter wraps. */
static void describe(const struct mshot_pmu_cpu *cpu, struct mshot_pmu_counter *counter)
{
    pmu_shape_wrapping(&counter->shape, cpu->features);
    counter->shape.overflow_at = PMU_BIT(cpu->features - 1);
}

static enum mshot_pmu_status program(const struct mshot_pmu_cpu *cpu,
                                     const struct mshot_pmu_counter *counter)
{
    if (counter->number < FIRST_CONFIGURABLE)
        return MSHOT_PMU_OK;
    unsigned slot = counter->number - FIRST_CONFIGURABLE, shift = 8 * (slot % EVENTS_PER_PMESR);
    uint32_t which = slot < EVENTS_PER_PMESR ? APPLE_PMESR0 : APPLE_PMESR1;
    uint32_t others = (uint32_t)pmu_get(cpu, which) & ~(0xffu << shift);
    pmu_set(cpu, which, others | counter->code << shift);
    return MSHOT_PMU_OK;
}

/* Bit 20, which stops the counting at an overflow, stays clear: the skid belongs in the total. */
static void run(const struct mshot_pmu_cpu *cpu, uint64_t counters)
{
    uint64_t enables = spread(counters);
    pmu_set(cpu, APPLE_PMCR0, enables ? enables | enables << PMCR0_INTERRUPT_SHIFT | PMCR0_FIQ : 0);
    pmu_sync(cpu); /* increments in flight reach the counters */
}

static bool read_count(const struct mshot_pmu_cpu *cpu, const struct mshot_pmu_counter *counter,
                       uint64_t *value)
{
    *value = pmu_get(cpu, APPLE_PMC(counter->number));
    return true;
}

static void write_count(const struct mshot_pmu_cpu *cpu, const struct mshot_pmu_counter *counter,
                        uint64_t value)
{
    pmu_set(cpu, APPLE_PMC(counter->number), value);
}

/* The FIQ can be active with no counter flagged. It is still ours, and stays until cleared. */
static bool is_interrupting(const struct mshot_pmu_cpu *cpu)
{
    return pmu_get(cpu, APPLE_PMCR0) & PMCR0_INTERRUPT_ACTIVE ||
           pmu_get(cpu, APPLE_PMSR) & cpu->used;
}

/* Stopping cleared the interrupt, and preloading PMSR. What is left is the order in which a core
 * is restored: the counts, then the filter, and only then PMCR0. */
static void acknowledge(const struct mshot_pmu_cpu *cpu)
{
    uint64_t filter = 0;
    PMU_FOREACH(counter, cpu) {
        uint64_t bit = spread(PMU_BIT(counter->number));
        filter |= (pmu_counts_user(counter) ? bit << PMCR1_EL0_SHIFT : 0) |
                  (pmu_counts_kernel(counter) ? bit << PMCR1_EL1_SHIFT : 0);
    }
    pmu_set(cpu, APPLE_PMCR1, filter);
    pmu_sync(cpu);
}

const struct mshot_pmu_driver mshot_apple_driver = {
    .generic = {CYCLES, INSTRUCTIONS, LOAD_MISSES, MISPREDICTIONS},
    .modifiers = PMU_MODE_FLAGS,
    .probe = probe,
    .check = check,
    .describe = describe,
    .program = program,
    .run = run,
    .read = read_count,
    .write = write_count,
    .is_interrupting = is_interrupting,
    .acknowledge = acknowledge,
};
