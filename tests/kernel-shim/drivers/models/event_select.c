/* The counters of the P6 and of the K7. */
#include "tests/kernel-shim/drivers/models/x86.h"

#define ENABLE BIT(22)

static struct bank {
    uint64_t selects[4], counts[4];
    bool held[4];
} banks[MODEL_CPUS];

#define B        (banks[world.cpu])
#define IS_K7    (world.variant >= CHIP_K7)
#define COUNTERS (IS_K7 ? 4u : 2u)
#define WIDTH    (IS_K7 ? 48 : 40)
#define SELECTS  (IS_K7 ? 0xc0010000 : 0x186)
#define COUNTS   (IS_K7 ? 0xc0010004 : 0xc1)

static void power_on(bool whole_chip)
{
    (void)whole_chip;
    B = (struct bank){0};
    for (unsigned n = 0; n < COUNTERS; n++)
        B.counts[n] = model_noise() & BITS(WIDTH - 1, 0);
}

static bool is_running(unsigned n)
{
    return B.selects[IS_K7 ? n : 0] & ENABLE;
}

static uint64_t read_msr(uint32_t msr)
{
    REQUIRE(msr - COUNTS < COUNTERS, "MSR %#x", msr);
    return B.counts[msr - COUNTS];
}

static void write_msr(uint32_t msr, uint64_t value)
{
    if (msr - SELECTS < COUNTERS) {
        REQUIRE_ONLY(value, BITS(31, 0) & ~BIT(21) & ~(msr == 0x187 ? ENABLE : 0),
                     "an event select");
        B.selects[msr - SELECTS] = value;
        return;
    }
    REQUIRE(msr - COUNTS < COUNTERS, "MSR %#x", msr);
    REQUIRE(!is_running(msr - COUNTS), "a running counter was loaded");
    REQUIRE_ONLY(value, BITS(WIDTH - 1, 0), "a count");
    B.counts[msr - COUNTS] = IS_K7 ? value : (uint64_t)(int32_t)value & BITS(39, 0);
}

/* A signal's unit mask is the one state in which it happened, if it has states. */
static bool matches(unsigned n, struct signal signal)
{
    uint64_t select = B.selects[n], event = FIELD(select, 7, 0);
    if (!IS_K7 &&
        (n ? event == 0xc1 || event == 0x10 || event == 0x14 : event >= 0x11 && event <= 0x13))
        return false;
    if (world.variant == CHIP_PENTIUM_M && (event == 0x24 || event == 0x26 || event == 0x27) &&
        !FIELD(select, 11, 8))
        return false;
    return event == (signal.code & 0xff) &&
           (signal.code < 0x100 || select & signal.code & 0xff00) &&
           select & BIT(signal.kernel ? 17 : 16);
}

static void happen(struct signal signal, uint64_t cycles)
{
    for (unsigned n = 0; n < COUNTERS; n++) {
        if (!is_running(n) || !matches(n, signal))
            continue;
        uint64_t select = B.selects[n], threshold = FIELD(select, 31, 24);
        unsigned events = x86_model_events_per_cycle(signal);
        bool holds = threshold ? (events >= threshold) != !!(select & BIT(23)) : events;
        uint64_t steps = x86_model_filter(holds, select & BIT(18), &B.held[n],
                                          threshold ? cycles : cycles * events);
        if (model_count(&B.counts[n], WIDTH, steps) && select & BIT(20))
            x86_model_raise(world.cpu);
    }
}

static bool is_quiet(void)
{
    return !((B.selects[0] | B.selects[1] | B.selects[2] | B.selects[3]) & ENABLE);
}

const struct msr_model event_select_model = {power_on, read_msr, write_msr, happen, is_quiet};
