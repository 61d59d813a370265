/* The Pentium's CESR and its two counters. */
#include "tests/kernel-shim/drivers/models/x86.h"

static struct pentium {
    uint64_t cesr, counts[2];
} pentiums[MODEL_CPUS];

#define P (pentiums[world.cpu])

static void power_on(bool whole_chip)
{
    (void)whole_chip;
    P = (struct pentium){.counts = {model_noise() >> 24, model_noise() >> 24}};
}

static uint64_t read_msr(uint32_t msr)
{
    REQUIRE(msr >= 0x11 && msr <= 0x13, "MSR %#x", msr);
    return msr == 0x11 ? P.cesr : P.counts[msr - 0x12];
}

static void write_msr(uint32_t msr, uint64_t value)
{
    REQUIRE(msr == 0x11, "MSR %#x", msr);
    REQUIRE_ONLY(value, 0x03ff03ff, "CESR");
    for (unsigned n = 0; n < 2; n++) {
        uint64_t was = P.cesr >> 16 * n, is = value >> 16 * n;
        REQUIRE(!FIELD(was, 7, 6) || !FIELD(is, 7, 6) || FIELD(was, 5, 0) == FIELD(is, 5, 0),
                "the event of a running counter was changed");
    }
    P.cesr = value;
}

static void happen(struct signal signal, uint64_t cycles)
{
    for (unsigned n = 0; n < 2; n++) {
        uint64_t half = P.cesr >> 16 * n;
        bool is_mmx_event = signal.code >= 0x2a;
        if (FIELD(half, 5, 0) == signal.code && half & BIT(signal.kernel ? 6 : 7) &&
            (!is_mmx_event || (n == 0 && world.variant == CHIP_P5_MMX)))
            model_count(&P.counts[n], 40, cycles * (half & BIT(8) ? 1 + signal.intensity : 1));
    }
}

static bool is_quiet(void)
{
    return !(P.cesr & 0x00c000c0);
}

const struct msr_model pentium_model = {power_on, read_msr, write_msr, happen, is_quiet};
