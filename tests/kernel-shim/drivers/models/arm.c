/* Arm's performance monitor, from ARMv7's first to PMUv3.5, with six event counters. */
#include "kernel-shim/freestanding/drivers/arm.h"
#include "tests/kernel-shim/drivers/models/model.h"

#define IMPLEMENTED (BITS(5, 0) | BIT(31))

static struct monitor {
    uint64_t control, enabled, interrupts, overflows, counts[32], types[32];
    uint64_t mdcr_el3;
    uint64_t selected, selected_by_host;
    uint64_t stopping; /* disabled, but no ISB has followed */
    bool selecting;    /* likewise */
    unsigned prescaler;
} monitors[MODEL_CPUS];

#define M (monitors[world.cpu])

static bool is_v8(void)
{
    return world.variant >= ARM_V8;
}

static bool has_filter(void)
{
    return world.variant != ARM_V7 && world.variant != ARM_PJ4B;
}

static unsigned width(unsigned n)
{
    return (n == 31 ? is_v8() : world.variant == ARM_V8_5) ? 64 : 32;
}

static void power_on(bool whole_chip)
{
    (void)whole_chip;
    M = (struct monitor){.enabled = model_noise() & IMPLEMENTED,
                         .interrupts = model_noise() & IMPLEMENTED,
                         .overflows = model_noise() & IMPLEMENTED,
                         .control = model_noise() & BIT(3)};
    M.selected = M.selected_by_host = model_noise() % 6;
    for (unsigned n = 0; n < 32; n++) {
        M.counts[n] = model_noise() & BITS(width(n) - 1, 0);
        M.types[n] = model_noise() & (has_filter() ? BITS(31, 30) | 0x1f : 0x1f);
    }
    M.types[31] &= BITS(31, 30);
}

static unsigned selection(bool may_be_cycles)
{
    REQUIRE(!M.selecting, "no ISB between selecting a counter and using it");
    REQUIRE(M.selected < 6 || (M.selected == 31 && may_be_cycles), "selection %" PRIu64,
            M.selected);
    return (unsigned)M.selected;
}

static uint64_t read_count(unsigned n)
{
    REQUIRE(!(M.stopping & BIT(n)), "no ISB between stopping a counter and reading it");
    return M.counts[n];
}

static void write_count(unsigned n, uint64_t value)
{
    REQUIRE(!((M.enabled | M.stopping) & BIT(n)), "a running counter was loaded");
    REQUIRE_ONLY(value, BITS(width(n) - 1, 0), "a count");
    M.counts[n] = value;
}

static uint64_t read_register(void *context, uint32_t number)
{
    (void)context;
    model_access(false);
    static const uint64_t features[] = {0x01000000, 0x02000000, 0x01000000, 0x400, 0x600, 0};
    if (number == ARM_ID_DFR0)
        return features[world.variant];
    REQUIRE(world.variant != ARM_V8_NO_PMU, "there is no PMU");
    switch (number) {
    case ARM_MIDR:
        return world.variant == ARM_PJ4B       ? 0x562f5842
               : world.quirks & ARM_FEW_EVENTS ? 0x414fc091 /* Cortex-A9 */
                                               : 0x410fc075;
    case ARM_CURRENT_EL:
        return world.quirks & ARM_AT_EL3 ? 12 : world.quirks & ARM_AT_EL2 ? 8 : 4;
    case ARM_MDCR_EL3:
        REQUIRE(world.quirks & ARM_AT_EL3, "MDCR_EL3 is out of reach");
        return M.mdcr_el3;
    case ARM_PMCR:
        return 0x41000000 | 6 << 11 | M.control;
    case ARM_PMCEID0:
    case ARM_PMCEID1:
        REQUIRE(is_v8(), "PMCEID does not exist");
        return world.quirks & ARM_FEW_EVENTS ? BIT(0) | BIT(0x11) : UINT64_MAX;
    case ARM_PMOVSCLR:
        return M.overflows;
    case ARM_PMSELR:
        return M.selected;
    case ARM_PMCCNTR:
        return read_count(31);
    case ARM_PMXEVCNTR:
        return read_count(selection(false));
    }
    model_reject("read of register %u", number);
}

static void write_type(uint64_t value)
{
    unsigned n = selection(has_filter());
    uint64_t filter = has_filter() ? BITS(31, 30) | BIT(27) : 0;
    REQUIRE_ONLY(value, filter | (n == 31 ? 0 : is_v8() ? 0xffff : 0xff), "an event type");
    REQUIRE(!(M.enabled & BIT(n)), "the event of a running counter was changed");
    M.types[n] = value;
}

static void write_counter_bits(uint32_t number, uint64_t bits)
{
    REQUIRE_ONLY(bits, IMPLEMENTED, "a mask of counters");
    if (number == ARM_PMCNTENSET) {
        M.enabled |= bits;
    } else if (number == ARM_PMCNTENCLR) {
        M.stopping |= M.enabled & bits;
        M.enabled &= ~bits;
    } else if (number == ARM_PMINTENSET) {
        M.interrupts |= bits;
    } else if (number == ARM_PMINTENCLR) {
        M.interrupts &= ~bits;
    } else {
        REQUIRE(number == ARM_PMOVSCLR, "write of register %u", number);
        M.overflows &= ~bits;
    }
}

static bool counts(unsigned n, struct signal signal)
{
    bool is_forbidden = world.quirks & ARM_SECURE && n != 31 && !(M.mdcr_el3 & BIT(17));
    uint64_t event = n == 31 ? 0x11 : FIELD(M.types[n], 15, 0);
    if (!(M.control & BIT(0)) || !(M.enabled & BIT(n)) || event != signal.code || is_forbidden)
        return false;
    if (signal.kernel && world.quirks & ARM_AT_EL2)
        return M.types[n] & BIT(27);
    return !(M.types[n] & BIT(signal.kernel ? 31 : 30));
}

static void write_register(void *context, uint32_t number, uint64_t value)
{
    (void)context;
    model_access(true);
    if (number == ARM_PMCR) {
        REQUIRE_ONLY(value, BITS(world.variant == ARM_V8_5 ? 7 : is_v8() ? 6 : 5, 0), "PMCR");
        REQUIRE(!(value & BITS(2, 1)), "all counters were reset, those of others too");
        M.control = value;
    } else if (number == ARM_PMSELR) {
        REQUIRE_ONLY(value, BITS(4, 0), "PMSELR");
        M.selected = value;
        M.selecting = true;
    } else if (number == ARM_MDCR_EL3) {
        REQUIRE(world.quirks & ARM_AT_EL3, "MDCR_EL3 is out of reach");
        M.mdcr_el3 = value;
    } else if (number == ARM_PMSWINC) {
        for (unsigned n = 0; n < 6; n++)
            M.counts[n] += value & BIT(n) && counts(n, (struct signal){.kernel = true});
    } else if (number == ARM_PMXEVTYPER) {
        write_type(value);
    } else if (number == ARM_PMXEVCNTR || number == ARM_PMCCNTR) {
        write_count(number == ARM_PMCCNTR ? 31 : selection(false), value);
    } else {
        write_counter_bits(number, value);
    }
}

static void synchronize(void *context)
{
    (void)context;
    M.selecting = false;
    M.stopping = 0;
}

static void happen(struct signal signal, uint64_t cycles)
{
    for (unsigned n = 0; n < 32; n++) {
        uint64_t steps = cycles;
        if (!counts(n, signal))
            continue;
        bool overflows_at_64 = M.control & BIT(n == 31 ? 6 : 7);
        if (n == 31 && M.control & BIT(3) && !overflows_at_64) {
            steps = (M.prescaler + cycles) / 64;
            M.prescaler = (M.prescaler + cycles) % 64;
        }
        uint64_t copy = M.counts[n];
        if (model_count(&copy, overflows_at_64 ? 64 : 32, steps))
            M.overflows |= BIT(n);
        model_count(&M.counts[n], width(n), steps);
    }
}

static bool take_interrupt(void)
{
    return M.control & BIT(0) && M.overflows & M.interrupts;
}

static bool is_quiet(void)
{
    return !(M.enabled & M.interrupts) && !take_interrupt();
}

static void audit(void)
{
    REQUIRE(M.selected == M.selected_by_host && !M.selecting, "the selection was not put back");
}

void arm_model_overflow(unsigned counter)
{
    M.interrupts |= BIT(counter);
    M.overflows |= BIT(counter);
}

const struct model arm_model = {
    {read_register, write_register, synchronize, NULL},
    power_on,
    happen,
    take_interrupt,
    is_quiet,
    audit,
};
