/* The core counters of Apple's chips, from the A7 to the M4. */
#include "kernel-shim/freestanding/drivers/apple.h"
#include "kernel-shim/freestanding/driver.h"

enum {
    FIRST_CONFIGURABLE = 2, /* counter 0 is wired to cycles, and 1 to instructions */
    EVENTS_PER_PMESR = 4,
    APPLE_IMPLEMENTER = 0x61,

    PMCR0_AIC = 2 << 8,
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

/* How a generation numbers its events. We know only the fixed counters of the earliest. */
enum numbering {
    BEFORE_M1,
    AS_M1,
    AS_M3, /* from here on a selector has 16 bits */
    AS_M4,
};

/* By MIDR's part number. `features` has the index, and the counters' width above it. */
static const struct generation {
    uint16_t first_part, last_part;
    uint8_t counters, bits, numbering;
    uint16_t interrupt_mode;
} generations[] = {
    {0x01, 0x05, 8, 48, BEFORE_M1, PMCR0_AIC},  /* A7 to A9 */
    {0x06, 0x07, 10, 48, BEFORE_M1, PMCR0_AIC}, /* A10 */
    {0x08, 0x13, 10, 48, BEFORE_M1, PMCR0_FIQ}, /* A11 to A13 */
    {0x26, 0x26, 10, 48, BEFORE_M1, PMCR0_FIQ}, /* the A13's small core, in a watch */
    {0x20, 0x2f, 10, 48, AS_M1, PMCR0_FIQ},     /* A14, M1 */
    {0x30, 0x3f, 10, 64, AS_M1, PMCR0_FIQ},     /* A15, M2 */
    {0x40, 0x51, 10, 64, AS_M3, PMCR0_FIQ},     /* A16, A17, M3 */
    {0x52, 0x59, 10, 64, AS_M4, PMCR0_FIQ},     /* M4 */
    {0x00, 0xfff, 10, 0, AS_M4, PMCR0_FIQ},     /* any other, if the board gives the width */
};

/* What to add to the M1's codes. The first range that holds a code counts. */
static const struct {
    uint8_t first, last;
    int16_t on_m3, on_m4;
} renumbering[] = {
    {0x01, 0x01, 0, 0x3a - 0x01},
    {CYCLES, CYCLES, 0, 0x11 - CYCLES},
    {0x04, 0x0d, 0x400, 0x400},
    {0x6c, 0x7e, 0x200, 0x200},
    {INSTRUCTIONS, INSTRUCTIONS, 0, 0x08 - INSTRUCTIONS},
    {0x8d, 0x8d, 0, 0x21 - 0x8d},
    {0x84, 0x9c, 0, 0x800},
    {0xa0, 0xb4, 0x500, 0x500},
    {0xbf, 0xca, 0, 0x800},
    {0xcb, 0xcb, 0, 0x22 - 0xcb},
    {0xdb, 0xdb, 0x100, 0x4006 - 0xdb},
    {0xd4, 0xde, 0x100, 0x100},
    {0xe5, 0xe6, 0x500, 0x500},
};

static const struct generation *generation_of(const struct mshot_pmu_cpu *cpu)
{
    return &generations[cpu->features & 0xff];
}

static unsigned counter_bits(const struct mshot_pmu_cpu *cpu)
{
    return cpu->features >> 8;
}

static unsigned selector_bits(const struct mshot_pmu_cpu *cpu)
{
    return generation_of(cpu)->numbering >= AS_M3 ? 16 : 8;
}

/* What this chip calls the event, or PMU_NO_EVENT. */
static uint32_t selector_of(const struct mshot_pmu_cpu *cpu, uint32_t code)
{
    enum numbering numbering = generation_of(cpu)->numbering;
    if (code >> 16 == APPLE_OWN_CODE(0) >> 16)
        return (code & UINT16_MAX) >> selector_bits(cpu) ? PMU_NO_EVENT : code & UINT16_MAX;
    if (numbering == AS_M1)
        return code && code <= UINT8_MAX ? code : PMU_NO_EVENT;
    for (size_t i = 0; numbering != BEFORE_M1 && i < COUNT_OF(renumbering); i++)
        if (code >= renumbering[i].first && code <= renumbering[i].last)
            return code + (numbering == AS_M3 ? renumbering[i].on_m3 : renumbering[i].on_m4);
    return PMU_NO_EVENT;
}

/* In every field of PMCR0 and PMCR1, counters 8 and 9 lie 32 bits above counters 0 and 1. */
static uint64_t spread(uint64_t counters)
{
    return (counters & 0xff) | (counters >> 8) << 32;
}

/* `features` is the counters' width. A later chip is accepted if the board gives its width. */
static enum mshot_pmu_status probe(struct mshot_pmu_cpu *cpu)
{
    uint32_t identity = (uint32_t)pmu_get(cpu, APPLE_MIDR), part = identity >> 4 & 0xfff;
    const struct generation *generation = generations;
    while (part < generation->first_part || part > generation->last_part)
        generation++;
    unsigned bits = cpu->board->counter_bits ? cpu->board->counter_bits : generation->bits;
    if (identity >> 24 != APPLE_IMPLEMENTER || !bits)
        return MSHOT_PMU_WRONG_CHIP;
    if (bits != 48 && bits != 64)
        return MSHOT_PMU_BAD_CONFIG;
    cpu->features = bits << 8 | (uint32_t)(generation - generations);
    cpu->present = PMU_LOW_BITS(generation->counters);
    return MSHOT_PMU_OK;
}

static enum mshot_pmu_status check(const struct mshot_pmu_cpu *cpu,
                                   struct mshot_pmu_counter *counter, uint64_t *candidates)
{
    uint32_t code = counter->code;
    if (generation_of(cpu)->numbering == BEFORE_M1 && (code == CYCLES || code == INSTRUCTIONS)) {
        *candidates = PMU_BIT(code == INSTRUCTIONS);
        return MSHOT_PMU_OK;
    }
    /* Most events that need certain counters work on these. */
    bool is_unknown = code > UINT8_MAX && !pmu_has_flag(counter, MSHOT_PMU_ONE_COUNTER);
    *candidates = is_unknown ? ONLY_5_TO_7 : ANY_CONFIGURABLE;
    for (size_t i = 0; i < COUNT_OF(restrictions); i++)
        if (code >= restrictions[i].first && code <= restrictions[i].last)
            *candidates = restrictions[i].counters;
    return selector_of(cpu, code) == PMU_NO_EVENT ? MSHOT_PMU_BAD_EVENT : MSHOT_PMU_OK;
}

/* The interrupt comes when the top bit sets, not when the counter wraps. */
static void describe(const struct mshot_pmu_cpu *cpu, struct mshot_pmu_counter *counter)
{
    pmu_shape_wrapping(&counter->shape, counter_bits(cpu));
    counter->shape.overflow_at = PMU_BIT(counter_bits(cpu) - 1);
}

static enum mshot_pmu_status program(const struct mshot_pmu_cpu *cpu,
                                     const struct mshot_pmu_counter *counter)
{
    if (counter->number < FIRST_CONFIGURABLE)
        return MSHOT_PMU_OK;
    unsigned slot = counter->number - FIRST_CONFIGURABLE, bits = selector_bits(cpu);
    unsigned shift = bits * (slot % EVENTS_PER_PMESR);
    uint32_t which = slot < EVENTS_PER_PMESR ? APPLE_PMESR0 : APPLE_PMESR1;
    uint64_t others = pmu_get(cpu, which) & PMU_LOW_BITS(bits * EVENTS_PER_PMESR) &
                      ~(PMU_LOW_BITS(bits) << shift);
    pmu_set(cpu, which, others | (uint64_t)selector_of(cpu, counter->code) << shift);
    return MSHOT_PMU_OK;
}

/* Bit 20, which stops the counting at an overflow, stays clear: the skid belongs in the total. */
static void run(const struct mshot_pmu_cpu *cpu, uint64_t counters)
{
    uint64_t enables = spread(counters);
    uint64_t interrupts = enables << PMCR0_INTERRUPT_SHIFT | generation_of(cpu)->interrupt_mode;
    pmu_set(cpu, APPLE_PMCR0, enables ? enables | interrupts : 0);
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
