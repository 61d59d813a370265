/* An x86 processor: CPUID, the time-stamp counter and the local APIC's performance entry. */
#include "tests/kernel-shim/drivers/models/x86.h"

#define MASKED BIT(16)

static struct processor {
    uint64_t tsc, entry;
    unsigned pending;
} processors[MODEL_CPUS];

#define P (processors[world.cpu])

static const struct msr_model *counters(void)
{
    REQUIRE(world.variant < CHIP_CORE2, "an MSR of an unknown processor");
    return world.variant <= CHIP_P5_MMX ? &pentium_model
           : world.variant <= CHIP_K8   ? &event_select_model
                                        : &netburst_model;
}

static bool has_apic(void)
{
    return !(world.quirks & X86_NO_APIC);
}

static void power_on(bool whole_chip)
{
    P = (struct processor){.tsc = model_noise() | BITS(63, 20), .entry = MASKED};
    if (world.variant < CHIP_CORE2)
        counters()->power_on(whole_chip);
}

static uint32_t cpuid(unsigned leaf, unsigned output)
{
    static const uint32_t signatures[] = {0x52c, 0x543, 0x686, 0x6d8, 0x681,
                                          0xf48, 0xf27, 0xf34, 0x6f6, 0x100f22};
    bool is_amd = world.variant == CHIP_K7 || world.variant == CHIP_K8 || world.variant == CHIP_K10;
    bool threaded = world.variant == CHIP_P4_THREADED;
    REQUIRE(leaf <= 1, "CPUID leaf %u", leaf);
    const uint32_t leaves[2][4] = {
        {1, is_amd ? 0x68747541 : 0x756e6547},
        {signatures[world.variant], world.cpu << 24 | (threaded ? 2 : 1) << 16, 0,
         BIT(4) | BIT(5) | (has_apic() ? BIT(9) : 0) | (world.variant != CHIP_P5 ? BIT(23) : 0) |
             (world.variant >= CHIP_P4 ? BIT(28) : 0)},
    };
    return leaves[leaf][output];
}

static uint64_t read_register(void *context, uint32_t number)
{
    (void)context;
    if (number >> 28 == 4)
        return cpuid(FIELD(number, 27, 2), number % 4);
    uint64_t value = number == 0x10 ? P.tsc : counters()->read(number);
    model_access(false); /* an NMI does most harm when the value is read but not yet used */
    return value;
}

static void write_register(void *context, uint32_t number, uint64_t value)
{
    (void)context;
    model_access(true);
    if (number >> 28 != 2) {
        counters()->write(number, value);
        return;
    }
    REQUIRE(has_apic() && FIELD(number, 27, 0) == 0x340, "APIC register %#x", number);
    REQUIRE_ONLY(value, BITS(10, 0) | MASKED, "the APIC's entry");
    REQUIRE(FIELD(value, 10, 8) == 4 || (FIELD(value, 10, 8) == 0 && FIELD(value, 7, 0) >= 16),
            "neither an NMI nor a vector");
    REQUIRE(counters() != &netburst_model || !netburst_model_is_asserting(),
            "the entry was unmasked before OVF was cleared");
    P.entry = value;
}

/* Intel's parts mask the entry as they deliver. The K7 does not, so it can deliver twice. */
void x86_model_raise(unsigned cpu)
{
    struct processor *target = &processors[cpu];
    REQUIRE(has_apic(), "an interrupt without an APIC");
    if (target->entry & MASKED)
        return;
    target->pending += target->pending < 2;
    if (world.variant != CHIP_K7 && world.variant != CHIP_K8)
        target->entry |= MASKED;
}

static void happen(struct signal signal, uint64_t cycles)
{
    if (signal.code == SIGNAL_TSC)
        P.tsc += cycles;
    else
        counters()->happen(signal, cycles);
}

static bool take_interrupt(void)
{
    return P.pending && P.pending--;
}

static bool is_quiet(void)
{
    return counters()->is_quiet();
}

uint32_t x86_model_apic_entry(void)
{
    return (uint32_t)P.entry;
}

const struct model x86_chip_model = {
    {read_register, write_register, NULL, NULL}, power_on, happen, take_interrupt, is_quiet, NULL,
};
