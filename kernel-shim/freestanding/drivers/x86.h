/* What the x86 drivers share: CPUID, the time-stamp counter and the local APIC's entry. */
#ifndef KERNEL_SHIM_DRIVERS_X86_H
#define KERNEL_SHIM_DRIVERS_X86_H

#include "kernel-shim/freestanding/driver.h"

/* A register's number is that of its MSR, or one of these. */
#define X86_CPUID(leaf, output) (0x40000000u | (leaf) << 2 | (output))
#define X86_APIC(offset)        (0x20000000u | (offset))

enum x86_cpuid_output {
    X86_EAX,
    X86_EBX,
    X86_ECX,
    X86_EDX,
};

/* In a board's options: deliver overflows on this vector, not as NMIs. The host sends the EOI. */
#define MSHOT_X86_VECTOR(vector) ((vector)&0xffu)

/* The event code of the time-stamp counter, and its number beside the real counters. */
#define X86_TSC         0x01000000u
#define X86_TSC_COUNTER 31

/* The driver for the calling CPU, or NULL. In x86_choice.c, which links all four. */
const struct mshot_pmu_driver *mshot_x86_choose_driver(const struct mshot_pmu_board *board);

/* The rest is for the drivers. */

enum {
    X86_MSR_TSC = 0x10,
    X86_LVT_PERFORMANCE = 0x340,
    X86_LVT_NMI = 0x400,
    X86_K8_FAMILY = 15,
    X86_EP80579_MODEL = 21, /* it has the core of a Pentium M */

    /* CPUID's feature bits, which are also the drivers' `features`. */
    X86_HAS_TSC = 1 << 4,
    X86_HAS_MSRS = 1 << 5,
    X86_HAS_APIC = 1 << 9,
    X86_HAS_MMX = 1 << 23,
    X86_HAS_SSE = 1 << 25,
    X86_HAS_THREADS = 1 << 28,
};

enum x86_family {
    X86_OTHER,
    X86_P5,
    X86_P6,
    X86_P4,
    X86_K7,
};

static inline uint32_t x86_cpuid(const struct mshot_pmu_board *board, unsigned leaf,
                                 enum x86_cpuid_output output)
{
    return (uint32_t)board->access->read(board->context, X86_CPUID(leaf, output));
}

static inline unsigned x86_model(const struct mshot_pmu_board *board)
{
    uint32_t signature = x86_cpuid(board, 1, X86_EAX);
    return (signature >> 4 & 0xf) | (signature >> 12 & 0xf0);
}

static inline unsigned x86_family_number(const struct mshot_pmu_board *board)
{
    uint32_t signature = x86_cpuid(board, 1, X86_EAX);
    return (signature >> 8 & 0xf) + (signature >> 20 & 0xff);
}

static inline enum x86_family x86_identify(const struct mshot_pmu_board *board)
{
    enum {
        INTEL = 0x756e6547, /* "Genu" */
        AMD = 0x68747541,   /* "Auth" */
        LAST_P6_MODEL = 13, /* later ones of that family have architectural counters */
    };
    if (x86_cpuid(board, 0, X86_EAX) < 1 || !(x86_cpuid(board, 1, X86_EDX) & X86_HAS_MSRS))
        return X86_OTHER;
    uint32_t vendor = x86_cpuid(board, 0, X86_EBX);
    unsigned family = x86_family_number(board), model = x86_model(board);
    if (vendor == AMD)
        return family == 6 || family == X86_K8_FAMILY ? X86_K7 : X86_OTHER;
    if (vendor != INTEL)
        return X86_OTHER;
    if (family == 5 && model <= 8) /* model 9 is the Quark, which has no counters */
        return X86_P5;
    if (family == 6 && (model <= LAST_P6_MODEL || model == X86_EP80579_MODEL))
        return X86_P6;
    return family == 15 ? X86_P4 : X86_OTHER;
}

static inline enum mshot_pmu_status x86_probe(struct mshot_pmu_cpu *cpu, enum x86_family family,
                                              uint64_t counters)
{
    if (x86_identify(cpu->board) != family)
        return MSHOT_PMU_WRONG_CHIP;
    cpu->features = x86_cpuid(cpu->board, 1, X86_EDX);
    cpu->present = counters | (cpu->features & X86_HAS_TSC ? PMU_BIT(X86_TSC_COUNTER) : 0);
    return MSHOT_PMU_OK;
}

static inline bool x86_is_tsc(const struct mshot_pmu_counter *counter)
{
    return counter->code == X86_TSC;
}

static inline enum mshot_pmu_status x86_check_tsc(const struct mshot_pmu_counter *counter,
                                                  uint64_t *candidates)
{
    const struct mshot_pmu_event *event = counter->event;
    *candidates = PMU_BIT(X86_TSC_COUNTER);
    bool modified = event->flags & ~MSHOT_PMU_ONE_COUNTER || event->threshold || event->tag;
    return modified ? MSHOT_PMU_BAD_MODIFIER : MSHOT_PMU_OK;
}

/* Without a local APIC there is no interrupt, and a timer paces the samples. */
static inline void x86_describe(const struct mshot_pmu_cpu *cpu, struct mshot_pmu_counter *counter,
                                unsigned bits, uint64_t longest_lap)
{
    bool interrupts = !x86_is_tsc(counter) && cpu->features & X86_HAS_APIC;
    counter->shape.mask = x86_is_tsc(counter) ? UINT64_MAX : PMU_LOW_BITS(bits);
    counter->shape.longest_lap = interrupts ? longest_lap : 0;
}

/* `counts` is the MSR of counter 0. */
static inline bool x86_read(const struct mshot_pmu_cpu *cpu,
                            const struct mshot_pmu_counter *counter, uint32_t counts,
                            uint64_t *value)
{
    *value = pmu_get(cpu, x86_is_tsc(counter) ? X86_MSR_TSC : counts + counter->number);
    return true;
}

static inline bool x86_has_wrapped(const struct mshot_pmu_cpu *cpu, uint32_t counts)
{
    PMU_FOREACH(counter, cpu) {
        if (counter->shape.longest_lap &&
            pmu_is_past_overflow(&counter->shape, pmu_get(cpu, counts + counter->number)))
            return true;
    }
    return false;
}

/* Delivery masks the entry on the Pentium 4 and on some P6, so this follows every interrupt. */
static inline void x86_unmask_interrupt(const struct mshot_pmu_cpu *cpu)
{
    unsigned vector = MSHOT_X86_VECTOR(cpu->board->options);
    if (cpu->features & X86_HAS_APIC && cpu->used & ~PMU_BIT(X86_TSC_COUNTER))
        pmu_set(cpu, X86_APIC(X86_LVT_PERFORMANCE), vector ? vector : X86_LVT_NMI);
}

#endif
