/* Models of counter hardware, written from its descriptions. They share with the drivers only the
 * numbering of the access seam, and fail the test on a reserved bit or a wrong order of access. */
#ifndef TESTS_KERNEL_SHIM_MODEL_H
#define TESTS_KERNEL_SHIM_MODEL_H

#include <inttypes.h>

#include "base/macros.h"
#include "kernel-shim/freestanding/state.h"

#define MODEL_CPUS 2

#define BIT(n)                  (UINT64_C(1) << (n))
#define BITS(high, low)         ((UINT64_MAX >> (63 - (high))) & ~(BIT(low) - 1))
#define FIELD(value, high, low) (((value)&BITS(high, low)) >> (low))

#define SIGNAL_TSC 0xffffffffu

/* Something that happens in the hardware. */
struct signal {
    uint32_t code;
    uint8_t unit;   /* Pentium 4: the low byte of its first ESCR; UltraSPARC: 0 DRAM to 4 ASU */
    uint8_t source; /* the bus master or bank, for what does not happen in a CPU */
    bool kernel;
    uint8_t intensity; /* how many more than one in each cycle; Pentium: clocks of each */
    bool absent;       /* the cycles pass without it */
};

struct model {
    struct mshot_pmu_access access;
    /* Power comes back, to what only the current CPU has or to the whole chip. */
    void (*power_on)(bool whole_chip);
    void (*happen)(struct signal signal, uint64_t cycles);
    /* Optional. Whether the current CPU enters its handler now. */
    bool (*take_interrupt)(void);
    /* Whether the current CPU's counters have been left stopped. */
    bool (*is_quiet)(void);
    /* Optional. Checks what must hold whenever the shim returns. */
    void (*audit)(void);
};

/* The chip that is being modelled. Each model's file says what `variant` and `quirks` mean. */
extern struct model_world {
    unsigned variant, quirks;
    unsigned cpu; /* the one that is running */
    uint64_t seed, writes;
    void (*during_access)(void); /* called once, in the next access: for an NMI */
} world;

/* Every access of a model calls this. */
void model_access(bool writes);
uint64_t model_noise(void);

void model_reject(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((noreturn));

#define REQUIRE(condition, ...) ((condition) ? (void)0 : model_reject(__VA_ARGS__))
#define REQUIRE_ONLY(value, allowed, name)                                                         \
    REQUIRE(!((value) & ~(uint64_t)(allowed)), "%s: reserved bits in %#" PRIx64, name,             \
            (uint64_t)(value))

/* Adds to a counter of `bits` bits, and returns whether it wrapped. */
static inline bool model_count(uint64_t *count, unsigned bits, uint64_t events)
{
    uint64_t top = BITS(bits - 1, 0);
    bool wraps = events > top - (*count & top);
    *count = (*count + events) & top;
    return wraps;
}

enum {
    ARM_V7,
    ARM_V7_PMUV2,
    ARM_PJ4B,
    ARM_V8,
    ARM_V8_5,
    ARM_V8_NO_PMU
};
enum {
    ARM_AT_EL2 = 1,
    ARM_FEW_EVENTS = 2,
    ARM_SECURE = 4,
    ARM_AT_EL3 = 8
};
enum {
    APPLE_M1,
    APPLE_M2,
    APPLE_NOT,
    APPLE_M3,
    APPLE_M4,
    APPLE_A9
};
enum {
    CHIP_P5,
    CHIP_P5_MMX,
    CHIP_P6,
    CHIP_PENTIUM_M,
    CHIP_K7,
    CHIP_K8,
    CHIP_P4,
    CHIP_P4_THREADED,
    CHIP_CORE2,
    CHIP_K10
};
enum {
    X86_NO_APIC = 1,
    X86_NO_MONITORING = 2,
    X86_ONE_THREAD_HALTS = 4
};
enum {
    L4STAT_REVISION_0,
    L3STAT_REVISION_1
};
enum {
    L4STAT_BARE = 1
}; /* built with no option, for one processor */
enum {
    SUN_T1,
    SUN_T2,
    SUN_T2_PLUS,
    SUN_T3
};
enum {
    SUN_HALF_FITTED = 1,
    SUN_NO_ZAMBEZI = 2,
    SUN_DENIES = 4,
    SUN_DENIES_WRITES = 8,
    SUN_STAYS_BUSY = 16
};

enum {
    RISCV_NO_SSCOFPMF = 1
};

/* RISC-V's variant is the width of its counters. */
extern const struct model arm_model, apple_model, riscv_model, sbi_model, x86_chip_model,
    l4stat_model, sun4v_model;

/* Someone else's counter overflows. */
void arm_model_overflow(unsigned counter);
void apple_model_raise_spurious_fiq(void);
uint32_t x86_model_apic_entry(void);

#endif
