/* The Pentium 4. An ESCR selects an event and feeds two or three counters, each with a CCCR that
 * picks the ESCR. Both threads of a core share them all, so each thread gets one ESCR of a pair. */
#include "kernel-shim/freestanding/drivers/x86.h"

enum {
    MSR_MISC_ENABLE = 0x1a0,
    MSR_COUNTS = 0x300,
    MSR_CCCRS = 0x360,
    MSR_ESCRS = 0x300, /* plus enum p4_escr_pair */
    HAS_MONITORING = 1 << 7,

    COUNTERS = 18,
    COUNTER_BITS = 40,
    FAULTY_COUNTERS = 1 << 1, /* its enable bit does not work */
    SECOND_HALF = 0x2cccc,    /* the counters that the second ESCR of a pair feeds */

    /* Beside CPUID's bits in `features`, in places that it leaves reserved. */
    IS_THREADED = 1 << 10,
    IS_SECOND_THREAD = 1 << 20,

    ESCR_USER = 1 << 0, /* for thread 1; thread 0's are two bits higher */
    ESCR_KERNEL = 1 << 1,
    ESCR_TAG_ENABLE = 1 << 4,
    ESCR_TAG_SHIFT = 5,
    ESCR_MASK_SHIFT = 9,
    ESCR_SELECT_SHIFT = 25,
    MAX_SELECT = 0x3f,
    MAX_TAG = 15,

    CCCR_ENABLE = 1 << 12,
    CCCR_ESCR_SHIFT = 13,
    CCCR_ANY_THREAD = 3 << 16,
    CCCR_COMPARE = 1 << 18,
    CCCR_COMPLEMENT = 1 << 19,
    CCCR_THRESHOLD_SHIFT = 20,
    CCCR_EDGE = 1 << 24,
    CCCR_INTERRUPT = 1 << 26, /* to thread 0; the next bit is for thread 1 */
    CCCR_CASCADE = 1 << 30,
    MAX_THRESHOLD = 15,

    BPU_COUNTERS = 0xf << 0,
    MS_COUNTERS = 0xf << 4,
    FLAME_COUNTERS = 0xf << 8,
    IQ_COUNTERS = 0x3f << 12,
};

#define CCCR_OVERFLOWED (1u << 31)

static const struct escr_pair {
    uint8_t name, cccr_select;
    uint32_t counters;
} pairs[] = {
    {P4_BPU, 0, BPU_COUNTERS},    {P4_IS, 1, BPU_COUNTERS},
    {P4_MOB, 2, BPU_COUNTERS},    {P4_ITLB, 3, BPU_COUNTERS},
    {P4_PMH, 4, BPU_COUNTERS},    {P4_IX, 5, BPU_COUNTERS},
    {P4_FSB, 6, BPU_COUNTERS},    {P4_BSU, 7, BPU_COUNTERS},
    {P4_MS, 0, MS_COUNTERS},      {P4_TC, 1, MS_COUNTERS},
    {P4_TBPU, 2, MS_COUNTERS},    {P4_FLAME, 0, FLAME_COUNTERS},
    {P4_FIRM, 1, FLAME_COUNTERS}, {P4_SAAT, 2, FLAME_COUNTERS},
    {P4_U2L, 3, FLAME_COUNTERS},  {P4_DAC, 5, FLAME_COUNTERS},
    {P4_IQ, 0, IQ_COUNTERS},      {P4_ALF, 1, IQ_COUNTERS},
    {P4_RAT, 2, IQ_COUNTERS},     {P4_SSU, 3, IQ_COUNTERS & ~SECOND_HALF},
    {P4_CRU0, 4, IQ_COUNTERS},    {P4_CRU2, 5, IQ_COUNTERS},
    {P4_CRU4, 6, IQ_COUNTERS},
};

static const struct escr_pair *pair_of(const struct mshot_pmu_counter *counter)
{
    for (const struct escr_pair *pair = pairs; pair < pairs + COUNT_OF(pairs); pair++)
        if (pair->name == counter->code >> 24)
            return pair;
    return NULL;
}

static unsigned half_of(const struct mshot_pmu_counter *counter)
{
    return SECOND_HALF >> counter->number & 1;
}

static uint32_t escr_of(const struct mshot_pmu_counter *counter)
{
    return MSR_ESCRS + (counter->code >> 24) + half_of(counter);
}

/* CPUID's count of a package's processors includes a second core's. */
static bool is_threaded(const struct mshot_pmu_cpu *cpu)
{
    enum {
        CORES_LEAF = 4
    };
    const struct mshot_pmu_board *board = cpu->board;
    bool tells_cores = x86_cpuid(board, 0, X86_EAX) >= CORES_LEAF;
    unsigned cores = 1 + (tells_cores ? x86_cpuid(board, CORES_LEAF, X86_EAX) >> 26 : 0);
    return cpu->features & X86_HAS_THREADS && (x86_cpuid(board, 1, X86_EBX) >> 16 & 0xff) > cores;
}

static enum mshot_pmu_status probe(struct mshot_pmu_cpu *cpu)
{
    enum mshot_pmu_status status =
        x86_probe(cpu, X86_P4, PMU_LOW_BITS(COUNTERS) & ~FAULTY_COUNTERS);
    if (status || !(pmu_get(cpu, MSR_MISC_ENABLE) & HAS_MONITORING))
        return MSHOT_PMU_WRONG_CHIP;
    cpu->features &= ~(IS_THREADED | IS_SECOND_THREAD);
    if (is_threaded(cpu)) {
        bool second = x86_cpuid(cpu->board, 1, X86_EBX) >> 24 & 1; /* of the APIC's ID */
        cpu->features |= IS_THREADED | (second ? IS_SECOND_THREAD : 0);
        cpu->present &= ~(second ? PMU_LOW_BITS(COUNTERS) & ~SECOND_HALF : SECOND_HALF);
    }
    return MSHOT_PMU_OK;
}

/* The event that a cascaded one waits for must end its first period in one lap. */
static enum mshot_pmu_status check_cascade(const struct mshot_pmu_cpu *cpu,
                                           const struct mshot_pmu_counter *counter)
{
    if (counter == cpu->counters || x86_is_tsc(counter - 1) || !(cpu->features & X86_HAS_APIC))
        return MSHOT_PMU_BAD_MODIFIER;
    uint64_t delay = counter[-1].event->period;
    return delay && delay <= PMU_LOW_BITS(COUNTER_BITS - 1) ? MSHOT_PMU_OK : MSHOT_PMU_BAD_PERIOD;
}

static enum mshot_pmu_status check(const struct mshot_pmu_cpu *cpu,
                                   struct mshot_pmu_counter *counter, uint64_t *candidates)
{
    if (x86_is_tsc(counter))
        return x86_check_tsc(counter, candidates);
    const struct mshot_pmu_event *event = counter->event;
    const struct escr_pair *pair = pair_of(counter);
    unsigned model = x86_model(cpu->board);
    if (!pair || (uint8_t)counter->code > MAX_SELECT ||
        (pair->name == P4_IQ && model != 1 && model != 2))
        return MSHOT_PMU_BAD_EVENT;
    if (event->threshold > MAX_THRESHOLD || event->tag > MAX_TAG ||
        (event->flags & MSHOT_PMU_INVERT && !event->threshold))
        return MSHOT_PMU_BAD_MODIFIER;
    *candidates = pair->counters;
    return event->flags & MSHOT_PMU_CASCADE ? check_cascade(cpu, counter) : MSHOT_PMU_OK;
}

static uint64_t claims(const struct mshot_pmu_cpu *cpu, const struct mshot_pmu_counter *counter)
{
    (void)cpu;
    return x86_is_tsc(counter) ? 0 : PMU_BIT(2 * (pair_of(counter) - pairs) + half_of(counter));
}

/* A counter can be started only by its twin in the other half; 16 and 17 by 14 and 15. */
static bool accepts(const struct mshot_pmu_cpu *cpu)
{
    PMU_FOREACH(counter, cpu) {
        unsigned starter = counter->number < 16 ? counter->number ^ 2u : counter->number - 2u;
        if (pmu_has_flag(counter, MSHOT_PMU_CASCADE) && counter[-1].number != starter)
            return false;
    }
    return true;
}

static void describe(const struct mshot_pmu_cpu *cpu, struct mshot_pmu_counter *counter)
{
    x86_describe(cpu, counter, COUNTER_BITS, PMU_LOW_BITS(COUNTER_BITS - 1));
}

/* A kernel that ran before us may have left the other thread's counters interrupting. */
static void reset(const struct mshot_pmu_cpu *cpu, bool others_count)
{
    uint64_t counters = cpu->board->counters ? cpu->board->counters : UINT64_MAX;
    if (others_count && cpu->features & IS_THREADED)
        counters = cpu->present;
    for (unsigned i = 0; i < COUNTERS; i++)
        if (counters >> i & 1)
            pmu_set(cpu, MSR_CCCRS + i, 0);
}

static enum mshot_pmu_status program(const struct mshot_pmu_cpu *cpu,
                                     const struct mshot_pmu_counter *counter)
{
    if (x86_is_tsc(counter))
        return MSHOT_PMU_OK;
    uint32_t modes =
        (pmu_counts_user(counter) ? ESCR_USER : 0) | (pmu_counts_kernel(counter) ? ESCR_KERNEL : 0);
    uint32_t tag = counter->event->tag;
    pmu_set(cpu, escr_of(counter),
            (cpu->features & IS_SECOND_THREAD ? modes : modes << 2) |
                (tag ? ESCR_TAG_ENABLE | tag << ESCR_TAG_SHIFT : 0) |
                (counter->code >> 8 & 0xffff) << ESCR_MASK_SHIFT |
                (counter->code & MAX_SELECT) << ESCR_SELECT_SHIFT);
    return MSHOT_PMU_OK;
}

/* Our threshold means "at least", as on the P6. The CCCR's means "more than". */
static uint32_t comparison(const struct mshot_pmu_event *event)
{
    uint32_t bits = event->threshold ? (event->threshold - 1u) << CCCR_THRESHOLD_SHIFT : 0;
    bits |= (event->flags & MSHOT_PMU_EDGE ? CCCR_EDGE : 0) |
            (event->flags & MSHOT_PMU_INVERT ? CCCR_COMPLEMENT : 0);
    return bits || event->threshold ? bits | CCCR_COMPARE : 0;
}

static uint32_t running_cccr(const struct mshot_pmu_cpu *cpu,
                             const struct mshot_pmu_counter *counter)
{
    /* Cascading lasts only while the starter's overflow flag is set, and the handler clears it. */
    bool waits = pmu_has_flag(counter, MSHOT_PMU_CASCADE) && !counter[-1].ended_a_period;
    uint32_t interrupt = cpu->features & IS_SECOND_THREAD ? CCCR_INTERRUPT << 1 : CCCR_INTERRUPT;
    return (waits ? CCCR_CASCADE : CCCR_ENABLE) | CCCR_ANY_THREAD | comparison(counter->event) |
           (uint32_t)pair_of(counter)->cccr_select << CCCR_ESCR_SHIFT |
           (counter->shape.longest_lap ? interrupt : 0);
}

/* Either value clears the overflow flag, which would otherwise keep the interrupt asserted. */
static void run(const struct mshot_pmu_cpu *cpu, uint64_t counters)
{
    PMU_FOREACH(counter, cpu) {
        bool runs = counters & PMU_BIT(counter->number);
        if (!x86_is_tsc(counter))
            pmu_set(cpu, MSR_CCCRS + counter->number, runs ? running_cccr(cpu, counter) : 0);
    }
}

static bool read_count(const struct mshot_pmu_cpu *cpu, const struct mshot_pmu_counter *counter,
                       uint64_t *value)
{
    return x86_read(cpu, counter, MSR_COUNTS, value);
}

/* Erratum N15: the first write may have no effect. */
static void write_count(const struct mshot_pmu_cpu *cpu, const struct mshot_pmu_counter *counter,
                        uint64_t value)
{
    pmu_set(cpu, MSR_COUNTS + counter->number, value);
    pmu_set(cpu, MSR_COUNTS + counter->number, value);
}

/* An ESCR goes on tagging while its counter is stopped. */
static void release(const struct mshot_pmu_cpu *cpu, const struct mshot_pmu_counter *counter)
{
    if (!x86_is_tsc(counter))
        pmu_set(cpu, escr_of(counter), 0);
}

/* An overflow can interrupt without setting its flag. */
static bool is_interrupting(const struct mshot_pmu_cpu *cpu)
{
    PMU_FOREACH(counter, cpu) {
        if (counter->shape.longest_lap &&
            pmu_get(cpu, MSR_CCCRS + counter->number) & CCCR_OVERFLOWED)
            return true;
    }
    return x86_has_wrapped(cpu, MSR_COUNTS);
}

const struct mshot_pmu_driver mshot_p4_driver = {
    .generic = {P4_CODE(P4_FSB, 0x13, 0x1), P4_CODE(P4_CRU0, 0x02, 0x3),
                P4_CODE(P4_BSU, 0x0c, 0x700), P4_CODE(P4_CRU0, 0x03, 0x1)},
    .modifiers = PMU_MODE_FLAGS | MSHOT_PMU_EDGE | MSHOT_PMU_INVERT | MSHOT_PMU_CASCADE |
                 PMU_HAS_THRESHOLD | PMU_HAS_TAG,
    .most_pending_nmis = 1,
    .probe = probe,
    .check = check,
    .claims = claims,
    .accepts = accepts,
    .describe = describe,
    .reset = reset,
    .program = program,
    .run = run,
    .read = read_count,
    .release = release,
    .write = write_count,
    .is_interrupting = is_interrupting,
    .acknowledge = x86_unmask_interrupt,
};
