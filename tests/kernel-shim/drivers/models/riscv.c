/* A RISC-V hart with Sscofpmf and the counters 3 to 6. */
#include "kernel-shim/freestanding/drivers/riscv.h"
#include "tests/kernel-shim/drivers/models/model.h"

#define IMPLEMENTED BITS(6, 3)
#define LCOF        BIT(13)

static struct hart {
    uint64_t inhibit, enabled_interrupts, pending, counts[7], events[7];
} harts[MODEL_CPUS];

#define H (harts[world.cpu])

static void power_on(bool whole_chip)
{
    (void)whole_chip;
    H = (struct hart){.inhibit = model_noise() & IMPLEMENTED};
    for (unsigned n = 3; n < 7; n++) {
        H.counts[n] = model_noise() & BITS(world.variant - 1, 0);
        H.events[n] = model_noise() & BITS(63, 60);
    }
}

static uint64_t *counter_csr(uint32_t number)
{
    unsigned n = number % 32;
    REQUIRE(BIT(n) & IMPLEMENTED && (number - n == 0xb00 || number - n == 0x320),
            "CSR %#x is an illegal instruction", number);
    return number >= 0xb00 ? &H.counts[n] : &H.events[n];
}

static uint64_t read_register(void *context, uint32_t number)
{
    (void)context;
    model_access(false);
    return *counter_csr(number);
}

static void write_register(void *context, uint32_t number, uint64_t value)
{
    (void)context;
    model_access(true);
    uint32_t csr = number & 0xfff;
    if (csr == number) {
        REQUIRE(H.inhibit & BIT(csr % 32), "a running counter was changed");
        REQUIRE_ONLY(value, csr >= 0xb00 ? BITS(world.variant - 1, 0) : ~BITS(57, 56),
                     "a counter's CSR");
        *counter_csr(csr) = value;
        return;
    }
    REQUIRE(csr == 0x320 || csr == 0x304 || csr == 0x344, "bits of CSR %#x", csr);
    REQUIRE_ONLY(value, csr == 0x320 ? IMPLEMENTED : LCOF, "a shared CSR");
    uint64_t *bits = csr == 0x320 ? &H.inhibit : csr == 0x304 ? &H.enabled_interrupts : &H.pending;
    *bits = number & RISCV_SET_BITS ? *bits | value : *bits & ~value;
}

static void happen(struct signal signal, uint64_t cycles)
{
    for (unsigned n = 3; n < 7; n++) {
        if (H.inhibit & BIT(n) || FIELD(H.events[n], 55, 0) != signal.code ||
            H.events[n] & BIT(signal.kernel ? 62 : 60))
            continue;
        if (model_count(&H.counts[n], world.variant, cycles) && !(H.events[n] & BIT(63))) {
            H.events[n] |= BIT(63);
            H.pending |= LCOF;
        }
    }
}

static bool take_interrupt(void)
{
    return H.pending & H.enabled_interrupts;
}

static bool is_quiet(void)
{
    for (unsigned n = 3; n < 7; n++)
        if (FIELD(H.events[n], 55, 0))
            return false;
    return !H.pending;
}

const struct model riscv_model = {
    {read_register, write_register, NULL, NULL}, power_on, happen, take_interrupt, is_quiet, NULL,
};
