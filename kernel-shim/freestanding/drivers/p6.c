/* Intel's P6 and Pentium M, and AMD's K7 and K8, whose event selects have the same fields. */
#include "kernel-shim/freestanding/drivers/x86.h"

enum {
    SELECT_USER = 1 << 16,
    SELECT_KERNEL = 1 << 17,
    SELECT_EDGE = 1 << 18,
    SELECT_INTERRUPT = 1 << 20,
    SELECT_ENABLE = 1 << 22,
    SELECT_INVERT = 1 << 23,
    SELECT_THRESHOLD_SHIFT = 24,

    P6_NEVER_COUNTS = 0x002e, /* L2 requests, in none of the states */
    EVERY_STATE = 0x0f00,
};

struct layout {
    enum x86_family family;
    uint32_t selects, counts; /* the first MSR of each */
    uint8_t counters, bits;
    uint64_t longest_lap;
    const struct pmu_code_range *events;
};

static const struct pmu_code_range p6_events[] = {
    {0x03, 0x06}, {0x10, 0x14}, {0x21, 0x2a}, {0x2e, 0x2e}, {0x43, 0x43}, {0x45, 0x48},
    {0x52, 0x52}, {0x60, 0x70}, {0x79, 0x7b}, {0x7e, 0x7e}, {0x80, 0x81}, {0x85, 0x87},
    {0xa2, 0xa2}, {0xc0, 0xc2}, {0xc4, 0xca}, {0xd0, 0xd0}, {0xd2, 0xd2}, {0xe0, 0xe0},
    {0xe2, 0xe2}, {0xe4, 0xe4}, {0xe6, 0xe6}, {0, 0},
};
static const struct pmu_code_range p6_mmx_events[] = {
    {0xb0, 0xb3}, {0xcc, 0xcf}, {0xd4, 0xd6}, {0, 0}};
static const struct pmu_code_range p6_sse_events[] = {
    {0x07, 0x07}, {0x4b, 0x4b}, {0xd8, 0xd9}, {0, 0}};
static const struct pmu_code_range pentium_m_events[] = {
    {0x58, 0x59}, {0x88, 0x94}, {0xd3, 0xd3}, {0xd7, 0xdb}, {0xf0, 0xf0}, {0xf8, 0xf8}, {0, 0},
};
/* On a Pentium M, these count lines only in the states of their unit mask. */
static const struct pmu_code_range pentium_m_line_events[] = {{0x24, 0x24}, {0x26, 0x27}, {0, 0}};
/* The northbridge's are left out: on a dual core, both cores would count them. */
static const struct pmu_code_range k8_events[] = {
    {0x00, 0x02}, {0x20, 0x27}, {0x48, 0x4c}, {0x7d, 0x7f}, {0x82, 0x89}, {0xc8, 0xdf}, {0, 0},
};
static const struct pmu_code_range k7_events[] = {
    {0x40, 0x47}, {0x76, 0x76}, {0x80, 0x81}, {0x84, 0x85}, {0xc0, 0xc7}, {0xcd, 0xcf}, {0, 0},
};

/* A P6 takes only 32 bits of a count, and copies the highest of them upwards. */
static const struct layout p6 = {X86_P6, 0x186, 0xc1, 2, 40, INT32_MAX, p6_events};
static const struct layout k7 = {X86_K7, 0xc0010000,       0xc0010004, 4,
                                 48,     PMU_LOW_BITS(47), k7_events};

static const struct layout *layout_of(const struct mshot_pmu_cpu *cpu)
{
    return cpu->driver->variant;
}

static enum mshot_pmu_status probe(struct mshot_pmu_cpu *cpu)
{
    return x86_probe(cpu, layout_of(cpu)->family, PMU_LOW_BITS(layout_of(cpu)->counters));
}

static bool is_pentium_m(const struct mshot_pmu_cpu *cpu)
{
    unsigned model = x86_model(cpu->board);
    return layout_of(cpu) == &p6 && (model == 9 || model == 13 || model == X86_EP80579_MODEL);
}

static bool has_event(const struct mshot_pmu_cpu *cpu, uint32_t code)
{
    uint8_t event = (uint8_t)code;
    if (code > UINT16_MAX || code == P6_NEVER_COUNTS)
        return false;
    if (pmu_code_is_in(layout_of(cpu)->events, event))
        return true;
    if (layout_of(cpu) == &k7)
        return x86_family_number(cpu->board) == X86_K8_FAMILY && pmu_code_is_in(k8_events, event);
    return (cpu->features & X86_HAS_MMX && pmu_code_is_in(p6_mmx_events, event)) ||
           (cpu->features & X86_HAS_SSE && pmu_code_is_in(p6_sse_events, event)) ||
           (is_pentium_m(cpu) && pmu_code_is_in(pentium_m_events, event));
}

static uint64_t p6_counters_for(uint8_t event)
{
    if (event == 0xc1 || event == 0x10 || event == 0x14)
        return PMU_BIT(0);
    return event >= 0x11 && event <= 0x13 ? PMU_BIT(1) : PMU_LOW_BITS(2);
}

static enum mshot_pmu_status check(const struct mshot_pmu_cpu *cpu,
                                   struct mshot_pmu_counter *counter, uint64_t *candidates)
{
    const struct layout *layout = layout_of(cpu);
    if (x86_is_tsc(counter))
        return x86_check_tsc(counter, candidates);
    if (!has_event(cpu, counter->code))
        return MSHOT_PMU_BAD_EVENT;
    if (is_pentium_m(cpu) && !(counter->code & EVERY_STATE) &&
        pmu_code_is_in(pentium_m_line_events, (uint8_t)counter->code))
        counter->code |= EVERY_STATE;
    /* Without a threshold there is nothing to invert, and a K7 sees at most 3 events a cycle. */
    if ((pmu_has_flag(counter, MSHOT_PMU_INVERT) && !counter->event->threshold) ||
        (layout == &k7 && counter->event->threshold > 3))
        return MSHOT_PMU_BAD_MODIFIER;
    *candidates =
        layout == &p6 ? p6_counters_for((uint8_t)counter->code) : PMU_LOW_BITS(layout->counters);
    return MSHOT_PMU_OK;
}

static void describe(const struct mshot_pmu_cpu *cpu, struct mshot_pmu_counter *counter)
{
    x86_describe(cpu, counter, layout_of(cpu)->bits, layout_of(cpu)->longest_lap);
}

static uint32_t event_select(const struct mshot_pmu_counter *counter)
{
    return counter->code | (uint32_t)counter->event->threshold << SELECT_THRESHOLD_SHIFT |
           (pmu_counts_user(counter) ? SELECT_USER : 0) |
           (pmu_counts_kernel(counter) ? SELECT_KERNEL : 0) |
           (pmu_has_flag(counter, MSHOT_PMU_EDGE) ? SELECT_EDGE : 0) |
           (pmu_has_flag(counter, MSHOT_PMU_INVERT) ? SELECT_INVERT : 0) |
           (counter->shape.longest_lap ? SELECT_INTERRUPT : 0);
}

/* The first select's enable bit governs both counters, so it is cleared first and set last. */
static void p6_run(const struct mshot_pmu_cpu *cpu, uint64_t counters)
{
    uint32_t selects[] = {P6_NEVER_COUNTS, P6_NEVER_COUNTS};
    if (!(cpu->used & PMU_LOW_BITS(2)))
        return;
    PMU_FOREACH(counter, cpu) {
        if (!x86_is_tsc(counter) && counters & PMU_BIT(counter->number))
            selects[counter->number] = event_select(counter);
    }
    if (!(counters & PMU_LOW_BITS(2))) {
        pmu_set(cpu, p6.selects, 0);
        return;
    }
    pmu_set(cpu, p6.selects + 1, selects[1]);
    pmu_set(cpu, p6.selects, selects[0] | SELECT_ENABLE);
}

static void k7_run(const struct mshot_pmu_cpu *cpu, uint64_t counters)
{
    PMU_FOREACH(counter, cpu) {
        bool runs = counters & PMU_BIT(counter->number);
        if (!x86_is_tsc(counter))
            pmu_set(cpu, k7.selects + counter->number,
                    runs ? event_select(counter) | SELECT_ENABLE : 0);
    }
}

static bool read_count(const struct mshot_pmu_cpu *cpu, const struct mshot_pmu_counter *counter,
                       uint64_t *value)
{
    return x86_read(cpu, counter, layout_of(cpu)->counts, value);
}

static void write_count(const struct mshot_pmu_cpu *cpu, const struct mshot_pmu_counter *counter,
                        uint64_t value)
{
    pmu_set(cpu, layout_of(cpu)->counts + counter->number, value);
}

/* There is no flag: a counter that was loaded negative has overflowed when it no longer is. */
static bool is_interrupting(const struct mshot_pmu_cpu *cpu)
{
    return x86_has_wrapped(cpu, layout_of(cpu)->counts);
}

#define SHARED_OPERATIONS                                                                          \
    .modifiers = PMU_MODE_FLAGS | MSHOT_PMU_EDGE | MSHOT_PMU_INVERT | PMU_HAS_THRESHOLD,           \
    .probe = probe, .check = check, .describe = describe, .read = read_count,                      \
    .write = write_count, .is_interrupting = is_interrupting, .acknowledge = x86_unmask_interrupt

const struct mshot_pmu_driver mshot_p6_driver = {
    SHARED_OPERATIONS,      .generic = {0x79, 0xc0, 0x012e, 0xc5},
    .most_pending_nmis = 1, .variant = &p6,
    .run = p6_run,
};

const struct mshot_pmu_driver mshot_k7_driver = {
    SHARED_OPERATIONS,      .generic = {0x76, 0xc0, 0x1f43, 0xc3},
    .most_pending_nmis = 4, /* overflows at the same time can each raise one */
    .variant = &k7,         .run = k7_run,
};
