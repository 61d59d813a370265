/* What a family of counters supplies. The arithmetic of periods and totals is the core's. */
#ifndef KERNEL_SHIM_DRIVER_H
#define KERNEL_SHIM_DRIVER_H

#include "base/macros.h"
#include "kernel-shim/freestanding/pmu.h"

#define PMU_BIT(n)      ((uint64_t)1 << (n))
#define PMU_LOW_BITS(n) (UINT64_MAX >> (64 - (n))) /* 1 to 64 of them */

#define PMU_NO_EVENT   UINT32_MAX
#define PMU_MODE_FLAGS (MSHOT_PMU_USER_ONLY | MSHOT_PMU_KERNEL_ONLY)

/* For `modifiers`, beside enum mshot_pmu_flag. */
#define PMU_HAS_THRESHOLD (1u << 16)
#define PMU_HAS_TAG       (1u << 17)
#define PMU_HAS_UNIT      (1u << 18)

/* Every operation runs on the CPU that it is given, with interrupts masked. */
struct mshot_pmu_driver {
    uint32_t generic[MSHOT_PMU_GENERIC_CODES]; /* in the order of their codes, or PMU_NO_EVENT */
    uint32_t modifiers;                        /* that some event of the family can take */
    /* An NMI cannot be withdrawn, so it may arrive after its overflow was handled. This is how many
     * can be pending at once. */
    uint8_t most_pending_nmis;
    const void *variant; /* the driver's own */

    /* Planning. None of these writes a register. */

    /* Checks the chip, and sets `present` and `features`. */
    enum mshot_pmu_status (*probe)(struct mshot_pmu_cpu *cpu);
    /* Checks an event and gives the counters that can count it. Sets `shape.shared`, and may
     * replace `code`. */
    enum mshot_pmu_status (*check)(const struct mshot_pmu_cpu *cpu,
                                   struct mshot_pmu_counter *counter, uint64_t *candidates);
    /* Optional: all that the event takes for itself on counter `number`, as bits of the driver's
     * choosing. Two events never share one. */
    uint64_t (*claims)(const struct mshot_pmu_cpu *cpu, const struct mshot_pmu_counter *counter);
    /* Optional: accepts or rejects a whole assignment of events to counters. */
    bool (*accepts)(const struct mshot_pmu_cpu *cpu);
    /* Sets the rest of `shape`, once `number` is chosen. */
    void (*describe)(const struct mshot_pmu_cpu *cpu, struct mshot_pmu_counter *counter);

    /* Counting. */

    /* Optional: stops what an earlier system left running. It runs on every CPU before any is
     * programmed, and on one that first comes up later, when `others_count` is true. */
    void (*reset)(const struct mshot_pmu_cpu *cpu, bool others_count);
    /* Optional: selects the event on a stopped counter, whatever its registers held. */
    enum mshot_pmu_status (*program)(const struct mshot_pmu_cpu *cpu,
                                     const struct mshot_pmu_counter *counter);
    /* Lets these of the `used` counters count and stops the others, at once. */
    void (*run)(const struct mshot_pmu_cpu *cpu, uint64_t counters);
    /* False if the hardware did not answer. */
    bool (*read)(const struct mshot_pmu_cpu *cpu, const struct mshot_pmu_counter *counter,
                 uint64_t *value);
    /* Optional: undoes `program` on a stopped counter. */
    void (*release)(const struct mshot_pmu_cpu *cpu, const struct mshot_pmu_counter *counter);

    /* Only for counters that interrupt. */

    /* Preloads a stopped counter. */
    void (*write)(const struct mshot_pmu_cpu *cpu, const struct mshot_pmu_counter *counter,
                  uint64_t value);
    /* Whether the interrupt is ours. Changes nothing. */
    bool (*is_interrupting)(const struct mshot_pmu_cpu *cpu);
    /* Clears every overflow of the `used` counters, which are stopped and freshly preloaded. */
    void (*acknowledge)(const struct mshot_pmu_cpu *cpu);
};

/* NULL on a CPU that the configuration lacks, or before mshot_pmu_init() has succeeded. */
struct mshot_pmu_cpu *mshot_pmu_this_cpu(const struct mshot_pmu *pmu);

/* Visits the events that have a counter on this CPU. */
#define PMU_FOREACH(counter, cpu)                                                                  \
    for (__typeof__(&(cpu)->counters[0]) counter = (cpu)->counters;                                \
         counter < (cpu)->counters + (cpu)->counter_count; counter++)                              \
        if (counter->placed)

static inline uint64_t pmu_get(const struct mshot_pmu_cpu *cpu, uint32_t number)
{
    return cpu->board->access->read(cpu->board->context, number);
}

static inline void pmu_set(const struct mshot_pmu_cpu *cpu, uint32_t number, uint64_t value)
{
    cpu->board->access->write(cpu->board->context, number, value);
}

static inline void pmu_sync(const struct mshot_pmu_cpu *cpu)
{
    cpu->board->access->sync(cpu->board->context);
}

static inline bool pmu_has_flag(const struct mshot_pmu_counter *counter, unsigned flags)
{
    return counter->event->flags & flags;
}

static inline bool pmu_counts_user(const struct mshot_pmu_counter *counter)
{
    return !pmu_has_flag(counter, MSHOT_PMU_KERNEL_ONLY);
}

static inline bool pmu_counts_kernel(const struct mshot_pmu_counter *counter)
{
    return !pmu_has_flag(counter, MSHOT_PMU_USER_ONLY);
}

/* A list of these ends with a zeroed one. */
struct pmu_code_range {
    uint8_t first, last;
};

static inline bool pmu_code_is_in(const struct pmu_code_range *ranges, uint32_t code)
{
    for (; ranges->last; ranges++)
        if (code >= ranges->first && code <= ranges->last)
            return true;
    return false;
}

/* A counter of `bits` bits that interrupts as it wraps. A lap takes half its range at most, so
 * that a handler may be late by the other half. */
static inline void pmu_shape_wrapping(struct mshot_pmu_shape *shape, unsigned bits)
{
    shape->mask = PMU_LOW_BITS(bits);
    shape->longest_lap = shape->mask >> 1;
}

/* Whether a preloaded counter that reads `value` has finished its lap. */
static inline bool pmu_is_past_overflow(const struct mshot_pmu_shape *shape, uint64_t value)
{
    return ((value - shape->overflow_at) & shape->mask) <= shape->mask >> 1;
}

#endif
