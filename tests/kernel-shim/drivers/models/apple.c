/* Apple's core counters. Registers are op1, CRm and op2 as three hex digits. */
#include <string.h>

#include "tests/kernel-shim/drivers/models/model.h"

#define PMCR0_KNOWN   (BITS(23, 0) | BITS(31, 30) | BITS(33, 32) | BITS(45, 44))
#define PMCR1_KNOWN   (BITS(33, 0) | BITS(41, 40) | BITS(49, 48))
#define ACTIVE        BIT(11)
#define MODE          (world.variant == APPLE_A9 ? 2 : 4) /* through the AIC, or an FIQ */
#define SELECTOR_BITS (world.variant == APPLE_M3 || world.variant == APPLE_M4 ? 16 : 8)

static struct core {
    uint64_t pmcr0, pmcr1, pmesr[2], counts[10];
    bool pmcr0_unsynced, filter_is_set;
} cores[MODEL_CPUS];

#define C (cores[world.cpu])

static unsigned width(void)
{
    return world.variant == APPLE_M1 || world.variant == APPLE_A9 ? 48 : 64;
}

/* `low` is the bit of counter 0, and `high` that of counter 8. */
static bool bit_of(uint64_t value, unsigned n, unsigned low, unsigned high)
{
    return value & BIT(n < 8 ? low + n : high + n - 8);
}

static void power_on(bool whole_chip)
{
    (void)whole_chip;
    C = (struct core){.pmcr1 = model_noise() & PMCR1_KNOWN,
                      .pmesr = {(uint32_t)model_noise(), (uint32_t)model_noise()}};
    for (unsigned n = 0; n < 10; n++)
        C.counts[n] = model_noise() & BITS(width() - 1, 0);
}

static unsigned counter_at(uint32_t number)
{
    unsigned crm = FIELD(number, 7, 4);
    REQUIRE((number & 0xf0f) == 0x200 && crm != 8 && crm <= (world.variant == APPLE_A9 ? 7u : 10u),
            "no register %#x", number);
    REQUIRE(!C.pmcr0_unsynced, "no ISB between PMCR0 and a count");
    return crm - (crm > 8);
}

static uint64_t flagged(void)
{
    uint64_t bits = 0;
    for (unsigned n = 0; n < 10; n++)
        bits |= (C.counts[n] >> (width() - 1)) << n;
    return bits;
}

static uint64_t read_register(void *context, uint32_t number)
{
    (void)context;
    model_access(false);
    static const uint32_t identities[] = {0x611f0231, 0x611f0330, 0x410fd083,
                                          0x611f0430, 0x611f0530, 0x610f0050};
    if (number == 0)
        return identities[world.variant];
    REQUIRE(world.variant != APPLE_NOT, "an undefined register was read");
    if (number == 0x100)
        return C.pmcr0;
    if (number == 0x150 || number == 0x160)
        return C.pmesr[number == 0x160];
    return number == 0x1d0 ? flagged() : C.counts[counter_at(number)];
}

static void write_pmcr0(uint64_t value)
{
    REQUIRE_ONLY(value, PMCR0_KNOWN & ~(ACTIVE | BIT(21) | BIT(23)), "PMCR0");
    for (unsigned n = 0; n < 10; n++) {
        if (bit_of(value, n, 0, 32))
            REQUIRE(C.filter_is_set, "counting began before PMCR1 was written");
        if (bit_of(value, n, 12, 44))
            REQUIRE(FIELD(value, 10, 8) == MODE && !(flagged() & BIT(n)),
                    "counter %u may interrupt, but is still flagged or in the wrong way", n);
    }
    C.pmcr0 = value;
    C.pmcr0_unsynced = true;
}

static void write_register(void *context, uint32_t number, uint64_t value)
{
    (void)context;
    model_access(true);
    if (number == 0x100) {
        write_pmcr0(value);
    } else if (number == 0x110) {
        REQUIRE_ONLY(value, PMCR1_KNOWN, "PMCR1");
        C.pmcr1 = value;
        C.filter_is_set = true;
    } else if (number == 0x150 || number == 0x160) {
        REQUIRE_ONLY(value, BITS(4 * SELECTOR_BITS - 1, 0), "PMESR");
        C.pmesr[number == 0x160] = value;
    } else {
        unsigned n = counter_at(number);
        REQUIRE(!bit_of(C.pmcr0, n, 0, 32), "a running counter was loaded");
        REQUIRE_ONLY(value, BITS(width() - 1, 0), "a count");
        C.counts[n] = value;
    }
}

static void synchronize(void *context)
{
    (void)context;
    C.pmcr0_unsynced = false;
}

static bool can_count(unsigned n, uint32_t event)
{
    if (n < 2)
        return event == (world.variant == APPLE_M4 ? (n ? 0x08u : 0x11u) : n ? 0x8cu : 0x02u);
    if (event != (C.pmesr[n >= 6] >> SELECTOR_BITS * ((n - 2) % 4) & BITS(SELECTOR_BITS - 1, 0)))
        return false;
    if (world.variant > APPLE_M2)
        return true; /* their restrictions are not modelled */
    if (strchr("\x8c\x01\x96\x97\x9a\x9b\x9f", (int)event))
        return n == 7;
    if (strchr("\x8d\x8e\x8f\x90\x93\x94\x95\x98\x99\x9c\xbf\xc0\xc1\xc4\xc5\xc6\xc8\xca\xcb",
               (int)event))
        return n >= 5 && n <= 7;
    if (strchr("\xf5\xf6\xf7\xfd", (int)event))
        return n == 2 || n == 4 || n == 6;
    return event != 0xf8 || n <= 7;
}

static void happen(struct signal signal, uint64_t cycles)
{
    if (C.pmcr0 & BIT(20) && C.pmcr0 & ACTIVE)
        return;
    for (unsigned n = 0; n < 10; n++) {
        bool in_mode = signal.kernel ? bit_of(C.pmcr1, n, 16, 48) : bit_of(C.pmcr1, n, 8, 40);
        if (!bit_of(C.pmcr0, n, 0, 32) || !in_mode || !can_count(n, signal.code))
            continue;
        model_count(&C.counts[n], width(), cycles);
        if (flagged() & BIT(n) && bit_of(C.pmcr0, n, 12, 44))
            C.pmcr0 |= ACTIVE;
    }
}

static bool take_interrupt(void)
{
    return C.pmcr0 & ACTIVE && FIELD(C.pmcr0, 10, 8) == MODE;
}

static bool is_quiet(void)
{
    return !(C.pmcr0 & (BITS(7, 0) | BITS(33, 32) | ACTIVE));
}

static void audit(void)
{
    REQUIRE(!C.pmcr0_unsynced, "no ISB after PMCR0");
}

void apple_model_raise_spurious_fiq(void)
{
    C.pmcr0 |= ACTIVE;
}

const struct model apple_model = {
    {read_register, write_register, synchronize, NULL},
    power_on,
    happen,
    take_interrupt,
    is_quiet,
    audit,
};
