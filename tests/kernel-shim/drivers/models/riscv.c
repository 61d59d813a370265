/* A RISC-V hart with the counters 3 to 6: from machine mode, and through an SBI. */
#include "kernel-shim/freestanding/drivers/sbi.h"
#include "tests/kernel-shim/drivers/models/model.h"

#define IMPLEMENTED  BITS(6, 3)
#define HAS_SSCOFPMF (!(world.quirks & RISCV_NO_SSCOFPMF))
#define LCOF         BIT(13)

static struct hart {
    uint64_t inhibit, enabled_interrupts, pending, counts[7], events[7];
    uint64_t taken; /* from the SBI */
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
    if (number == RISCV_HAS_SSCOFPMF)
        return HAS_SSCOFPMF;
    return *counter_csr(number);
}

static void write_register(void *context, uint32_t number, uint64_t value)
{
    (void)context;
    model_access(true);
    uint32_t csr = number & 0xfff;
    if (csr == (number & ~RISCV_LOWER_HALF)) {
        REQUIRE(HAS_SSCOFPMF || csr != number || csr >= 0xb00, "RV32 would trap");
        REQUIRE(H.inhibit & BIT(csr % 32), "a running counter was changed");
        REQUIRE_ONLY(value, csr >= 0xb00 ? BITS(world.variant - 1, 0) : ~BITS(57, 56),
                     "a counter's CSR");
        *counter_csr(csr) = value;
        return;
    }
    REQUIRE(csr == 0x320 || csr == 0x304 || csr == 0x344, "bits of CSR %#x", csr);
    REQUIRE_ONLY(value, csr == 0x320 ? IMPLEMENTED : HAS_SSCOFPMF ? LCOF : 0, "a shared CSR");
    uint64_t *bits = csr == 0x320 ? &H.inhibit : csr == 0x304 ? &H.enabled_interrupts : &H.pending;
    *bits = number & RISCV_SET_BITS ? *bits | value : *bits & ~value;
}

static void happen(struct signal signal, uint64_t cycles)
{
    for (unsigned n = 3; n < 7; n++) {
        if (H.inhibit & BIT(n) || FIELD(H.events[n], 55, 0) != signal.code ||
            H.events[n] & BIT(signal.kernel ? 62 : 60))
            continue;
        if (model_count(&H.counts[n], world.variant, cycles) && HAS_SSCOFPMF &&
            !(H.events[n] & BIT(63))) {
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

static void power_on_sbi(bool whole_chip)
{
    power_on(whole_chip);
    H.inhibit = IMPLEMENTED;
}

static uint64_t read_as_supervisor(void *context, uint32_t number)
{
    REQUIRE(number >= 0xc00, "CSR %#x is machine mode's", number);
    return read_register(context, number == RISCV_HAS_SSCOFPMF ? number : number - 0x100);
}

static void write_as_supervisor(void *context, uint32_t number, uint64_t value)
{
    REQUIRE((number & 0xfbf) == 0x104, "CSR %#x is not supervisor mode's to write", number);
    write_register(context, number + 0x200, value);
}

/* Like OpenSBI, it falls back on the fixed counters. Counter 3 has no events of the TLBs, and no
 * counter has bus cycles. */
static int configure(unsigned n, uint64_t *value)
{
    uint64_t code = FIELD(*value, 31, 0);
    if (H.taken & BIT(n) || code == 7 || (n == 3 && code > 0x10018)) {
        *value = code == 2 ? 2 : 0;
        return code == 1 || code == 2 ? 0 : -2;
    }
    H.taken |= BIT(n);
    H.events[n] = code | BIT(63) | (*value & BIT(32 + 5) ? BIT(60) : 0) |
                  (*value & BIT(32 + 6) ? BIT(62) : 0);
    *value = n;
    return 0;
}

/* Taking a counter and giving it back is how planning asks, so only starting counts as a write. */
static int call(void *context, uint32_t function, uint32_t n, uint64_t *value)
{
    (void)context;
    model_access(function == SBI_START_COUNTER);
    if (function == SBI_COUNT_COUNTERS || function == SBI_DESCRIBE_COUNTER) {
        bool is_firmwares = n > 6;
        *value = function == SBI_COUNT_COUNTERS ? 9
                 : is_firmwares                 ? BIT(63)
                                                : (0xc00 + n) | (world.variant - 1) << 12;
        return 0;
    }
    REQUIRE(BIT(n) & IMPLEMENTED, "counter %u", n);
    if (function == SBI_CONFIGURE_COUNTER)
        return configure(n, value);
    REQUIRE(H.taken & BIT(n), "counter %u was not taken", n);
    if (function == SBI_START_COUNTER) {
        REQUIRE(H.inhibit & BIT(n), "counter %u has already started", n);
        REQUIRE_ONLY(*value, BITS(world.variant - 1, 0), "a count");
        H.counts[n] = *value;
        H.events[n] &= H.pending ? UINT64_MAX : ~BIT(63);
        H.inhibit &= ~BIT(n);
        return 0;
    }
    bool had_stopped = H.inhibit & BIT(n);
    H.inhibit |= BIT(n);
    if (*value & 1) {
        H.taken &= ~BIT(n);
        H.events[n] = 0;
    }
    return had_stopped ? -8 : 0;
}

const struct model sbi_model = {
    {read_as_supervisor, write_as_supervisor, NULL, call},
    power_on_sbi,
    happen,
    take_interrupt,
    is_quiet,
    NULL,
};
