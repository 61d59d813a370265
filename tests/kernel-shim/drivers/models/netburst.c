/* The Pentium 4's 18 counters and 45 ESCRs, with their errata. Two threads are one core. */
#include "tests/kernel-shim/drivers/models/x86.h"

#define ENABLE  BIT(12)
#define CASCADE BIT(30)
#define OVF     BIT(31)

/* The events of CRU_ESCR2 and 3 that count tagged micro-operations as they retire. */
#define FRONT_END_EVENT 0x08
#define REPLAY_EVENT    0x09
#define EXECUTION_EVENT 0x0c

#define UOP_TAG BIT(24)

static struct core {
    uint64_t counts[18], cccrs[18], escrs[0x100];
    uint64_t pebs_enable, matrix_vert;
    bool held[18], written_once[18];
} cores[MODEL_CPUS];

#define THREAD (world.variant == CHIP_P4_THREADED ? world.cpu : 0)
#define C      (cores[world.cpu - THREAD])

/* For each block of counters, the low byte of the first ESCR that each ESCR select gives. */
static const uint8_t wiring[4][8] = {
    {0xb2, 0xb4, 0xaa, 0xb6, 0xac, 0xc8, 0xa2, 0xa0},
    {0xc0, 0xc4, 0xc2},
    {0xa6, 0xa4, 0xae, 0xb0, 0, 0xa8},
    {0xba, 0xca, 0xbc, 0xbe, 0xb8, 0xcc, 0xe0},
};

static unsigned escr_feeding(unsigned n)
{
    unsigned first = wiring[n < 12 ? n / 4 : 3][FIELD(C.cccrs[n], 15, 13)];
    bool takes_second = n == 17 || (n < 16 && n % 4 >= 2);
    REQUIRE(first, "counter %u has no such ESCR", n);
    return first + takes_second;
}

/* On first use, a kernel before ours has left the counters running. */
static void power_on(bool whole_chip)
{
    if (world.variant == CHIP_P4_THREADED && !whole_chip)
        return;
    C = (struct core){0};
    for (unsigned n = 0; n < 18; n++) {
        C.counts[n] = model_noise() >> 24;
        C.cccrs[n] = world.writes ? 0 : ENABLE | BITS(17, 16) | BITS(27, 26) | OVF;
    }
}

static uint64_t read_msr(uint32_t msr)
{
    if (msr == 0x1a0)
        return world.quirks & X86_NO_MONITORING ? 0 : BIT(7);
    REQUIRE(msr - 0x300 < 18 || msr - 0x360 < 18, "MSR %#x", msr);
    return msr < 0x360 ? C.counts[msr - 0x300] : C.cccrs[msr - 0x360];
}

static void write_cccr(unsigned n, uint64_t value)
{
    REQUIRE_ONLY(value, BITS(27, 12) | BITS(31, 30), "a CCCR");
    uint64_t others = BIT(THREAD ? 26 : 27);
    if (value & (ENABLE | CASCADE)) {
        REQUIRE(n != 1, "counter 1 is faulty");
        REQUIRE(FIELD(value, 17, 16) == 3 || world.variant == CHIP_P4_THREADED,
                "the active thread field must be 3");
        REQUIRE(!(value & others) && !(C.cccrs[n] & others), "counter %u is the other thread's", n);
    }
    C.cccrs[n] = value;
}

static void write_escr(uint32_t msr, uint64_t value)
{
    bool exists = false;
    for (unsigned i = 0; i < sizeof wiring; i++)
        exists |= wiring[i / 8][i % 8] && (msr & ~1u) == 0x300u + wiring[i / 8][i % 8];
    bool is_iq = (msr & ~1u) == 0x3ba;
    REQUIRE(exists && msr != 0x3bf && !(is_iq && world.variant != CHIP_P4), "MSR %#x", msr);
    REQUIRE_ONLY(value, BITS(30, 0), "an ESCR");
    REQUIRE(!(C.escrs[msr - 0x300] & (THREAD ? BITS(3, 2) : BITS(1, 0))),
            "the other thread's ESCR");
    C.escrs[msr - 0x300] = value;
}

static void write_msr(uint32_t msr, uint64_t value)
{
    unsigned n = msr - 0x300;
    if (n < 18) {
        REQUIRE(!(C.cccrs[n] & ENABLE), "a running counter was loaded");
        REQUIRE_ONLY(value, BITS(39, 0), "a count");
        C.written_once[n] = !C.written_once[n];
        if (!C.written_once[n])
            C.counts[n] = value;
    } else if (msr - 0x360 < 18) {
        write_cccr(msr - 0x360, value);
    } else if (msr == 0x3f1) {
        REQUIRE_ONLY(value, UOP_TAG | BITS(12, 0), "PEBS_ENABLE, without a buffer for PEBS");
        C.pebs_enable = value;
    } else if (msr == 0x3f2) {
        REQUIRE_ONLY(value, BITS(1, 0), "PEBS_MATRIX_VERT");
        C.matrix_vert = value;
    } else {
        write_escr(msr, value);
    }
}

/* For these, either thread's bits in the ESCR take in the events of both. */
static bool is_thread_independent(struct signal signal)
{
    unsigned event = signal.unit << 8 | (signal.code & 0xff);
    return signal.unit == 0xa4 || event == 0xc401 || event == 0xac01 || event == 0xa217 ||
           event == 0xa805;
}

static bool selects(unsigned escr, struct signal signal)
{
    uint64_t value = C.escrs[escr];
    uint64_t user_bits = is_thread_independent(signal) ? BIT(0) | BIT(2) : BIT(THREAD ? 0 : 2);
    unsigned event = signal.unit << 8 | (signal.code & 0xff);
    if (escr % 2 ? event == 0xa005 : event == 0xa006 || event == 0xa21a)
        return false; /* only the pair's other ESCR has it */
    return (escr & ~1u) == signal.unit && FIELD(value, 30, 25) == (signal.code & 0xff) &&
           FIELD(value, 24, 9) & signal.code >> 8 && value & user_bits << signal.kernel;
}

/* Returns for how many of the cycles the counter's overflow flag has been set. */
static uint64_t advance(unsigned n, struct signal signal, uint64_t cycles)
{
    uint64_t cccr = C.cccrs[n];
    unsigned active = world.quirks & X86_ONE_THREAD_HALTS ? 1 : 2, wanted = FIELD(cccr, 17, 16);
    if (!selects(escr_feeding(n), signal) || (wanted != 3 && wanted != active))
        return cccr & OVF ? cycles : 0;
    unsigned events = x86_model_events_per_cycle(signal);
    uint64_t steps = cycles * events;
    if (cccr & BIT(18))
        steps = x86_model_filter((events > FIELD(cccr, 23, 20)) != !!(cccr & BIT(19)),
                                 cccr & BIT(24), &C.held[n], cycles);
    bool is_forced = cccr & BIT(25) && steps;
    if (!model_count(&C.counts[n], 40, steps) && !is_forced)
        return cccr & OVF ? cycles : 0;
    /* The flag sometimes fails to set, though not in the tests of cascading, which need it. */
    if (is_forced || model_noise() % 4 || (n < 16 && C.cccrs[n ^ 2] & CASCADE))
        C.cccrs[n] |= OVF;
    if (cccr & BITS(27, 26))
        x86_model_raise(world.cpu - THREAD + !!(cccr & BIT(27)));
    return C.counts[n];
}

static void count(struct signal signal, uint64_t cycles)
{
    uint64_t overflowed_for[18] = {0};
    for (unsigned n = 0; n < 18; n++)
        if (C.cccrs[n] & ENABLE)
            overflowed_for[n] = advance(n, signal, cycles);
    for (unsigned n = 0; n < 18; n++) {
        unsigned starter = n == 16 ? 14 : n == 17 ? 15 : n % 4 < 2 ? n + 2 : n - 2;
        if ((C.cccrs[n] & (ENABLE | CASCADE)) == CASCADE && overflowed_for[starter])
            advance(n, signal, overflowed_for[starter]);
    }
}

static void retire(unsigned event, uint32_t mask, struct signal signal, uint64_t cycles)
{
    count((struct signal){mask << 8 | event, 0xcc, .kernel = signal.kernel}, cycles);
}

/* A signal of a replay has, above its two bits of the mask, whether a load or a store was replayed,
 * and then why. */
static bool is_tagged_replay(struct signal signal)
{
    return C.pebs_enable & UOP_TAG && C.matrix_vert & FIELD(signal.code, 11, 10) &&
           C.pebs_enable & FIELD(signal.code, 23, 12);
}

static void happen(struct signal signal, uint64_t cycles)
{
    if (signal.unit == 0xcc && (signal.code & 0xff) == REPLAY_EVENT && !is_tagged_replay(signal))
        return;
    count(signal, cycles);
    for (unsigned escr = signal.unit; escr <= signal.unit + 1u; escr++) {
        if (selects(escr, signal) && C.escrs[escr] & BIT(4))
            retire(EXECUTION_EVENT, FIELD(C.escrs[escr], 8, 5), signal, cycles);
        if (selects(escr, signal) && signal.unit == 0xbc) /* uop_type */
            retire(FRONT_END_EVENT, 1, signal, cycles);
    }
}

bool netburst_model_is_asserting(void)
{
    for (unsigned n = 0; n < 18; n++)
        if (C.cccrs[n] & OVF && C.cccrs[n] & BIT(26 + THREAD))
            return true;
    return false;
}

static bool is_quiet(void)
{
    for (unsigned n = 0; n < 18; n++)
        if (C.cccrs[n] & (ENABLE | CASCADE | OVF))
            return false;
    return world.variant == CHIP_P4_THREADED || !C.pebs_enable;
}

const struct msr_model netburst_model = {power_on, read_msr, write_msr, happen, is_quiet};
