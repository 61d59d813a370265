/* The Pentium 4. An ESCR selects an event and feeds two or three counters, each with a CCCR that
 * picks the ESCR. Both threads of a core share them all, so each thread gets one ESCR of a pair. */
#include "kernel-shim/freestanding/drivers/p4.h"

enum {
    MSR_MISC_ENABLE = 0x1a0,
    MSR_COUNTS = 0x300,
    MSR_CCCRS = 0x360,
    MSR_ESCRS = 0x300,         /* plus enum p4_escr_pair */
    MSR_REPLAY_CAUSES = 0x3f1, /* PEBS_ENABLE */
    MSR_REPLAY_KINDS = 0x3f2,  /* PEBS_MATRIX_VERT */
    HAS_MONITORING = 1 << 7,
    REPLAY_TAGGING = 1 << 24,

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
    ANY_SELECT = 0x40, /* the first that does not fit */
    MAX_TAG = 15,

    CCCR_ENABLE = 1 << 12,
    CCCR_ESCR_SHIFT = 13,
    CCCR_ACTIVE_SHIFT = 16,
    CCCR_COMPARE = 1 << 18,
    CCCR_COMPLEMENT = 1 << 19,
    CCCR_THRESHOLD_SHIFT = 20,
    CCCR_EDGE = 1 << 24,
    CCCR_FORCE_OVERFLOW = 1 << 25,
    CCCR_INTERRUPT = 1 << 26, /* to thread 0; the next bit is for thread 1 */
    CCCR_CASCADE = 1 << 30,
    MAX_THRESHOLD = 15,

    BPU_COUNTERS = 0xf << 0,
    MS_COUNTERS = 0xf << 4,
    FLAME_COUNTERS = 0xf << 8,
    IQ_COUNTERS = 0x3f << 12,
};

#define ACTIVE_FLAGS (MSHOT_PMU_NONE_ACTIVE | MSHOT_PMU_ONE_ACTIVE | MSHOT_PMU_BOTH_ACTIVE)

#define CCCR_OVERFLOWED (1u << 31)

/* The bits below it are claims on ESCRs. */
#define CLAIM_ON_REPLAY_TAGS PMU_BIT(63)

static const struct escr_pair {
    uint8_t name, cccr_select;
    uint32_t counters;
} pairs[] = {
    {P4_BPU, 0, BPU_COUNTERS},    {P4_MOB, 2, BPU_COUNTERS},     {P4_ITLB, 3, BPU_COUNTERS},
    {P4_PMH, 4, BPU_COUNTERS},    {P4_FSB, 6, BPU_COUNTERS},     {P4_BSU, 7, BPU_COUNTERS},
    {P4_MS, 0, MS_COUNTERS},      {P4_TC, 1, MS_COUNTERS},       {P4_TBPU, 2, MS_COUNTERS},
    {P4_FIRM, 1, FLAME_COUNTERS}, {P4_SAAT, 2, FLAME_COUNTERS},  {P4_DAC, 5, FLAME_COUNTERS},
    {P4_ALF, 1, IQ_COUNTERS},     {P4_RAT, 2, IQ_COUNTERS},      {P4_CRU0, 4, IQ_COUNTERS},
    {P4_CRU2, 5, IQ_COUNTERS},    {P4_FLAME, 0, FLAME_COUNTERS}, {P4_U2L, 3, FLAME_COUNTERS},
    {P4_IS, 1, BPU_COUNTERS},     {P4_IQ, 0, IQ_COUNTERS},       {P4_SSU, 3, IQ_COUNTERS},
    {P4_IX, 5, BPU_COUNTERS},     {P4_CRU4, 6, IQ_COUNTERS},
};

enum event_trait {
    OF_BOTH_THREADS = 1 << 0, /* it cannot tell them apart */
    FIRST_ESCR_ONLY = 1 << 1,
    SECOND_ESCR_ONLY = 1 << 2,
    FROM_MODEL_3 = 1 << 3,
    TAKES_A_TAG = 1 << 4,
    TAGS_REPLAYS = 1 << 5,
    LASTS = 1 << 6, /* its signal stays up for several cycles, so its edges are counted */
    UP_TO_MODEL_2 = 1 << 7,
    ARITHMETIC = OF_BOTH_THREADS | TAKES_A_TAG,
};

/* events/p4.c has their names. */
static const struct event_kind {
    uint8_t pair, select;
    uint16_t mask; /* the bits that mean something */
    uint8_t traits;
} kinds[] = {
    {P4_BPU, 0x03, 0x0001, 0},
    {P4_MOB, 0x03, 0x003a, 0},
    {P4_ITLB, 0x18, 0x0007, 0},
    {P4_PMH, 0x01, 0x0003, OF_BOTH_THREADS},
    {P4_FSB, 0x03, 0xefff, LASTS},
    {P4_FSB, 0x13, 0x0001, 0},
    {P4_FSB, 0x17, 0x003f, OF_BOTH_THREADS | LASTS},
    {P4_FSB, 0x1a, 0xefff, SECOND_ESCR_ONLY},
    {P4_BSU, 0x05, 0x3fef, FIRST_ESCR_ONLY | LASTS},
    {P4_BSU, 0x06, 0x3fef, SECOND_ESCR_ONLY},
    {P4_BSU, 0x0c, 0x073f, 0},
    {P4_MS, 0x05, 0x0001, 0},
    {P4_MS, 0x09, 0x0007, 0},
    {P4_TC, 0x01, 0x00ff, OF_BOTH_THREADS},
    {P4_TC, 0x06, 0x0010, 0},
    {P4_TBPU, 0x04, 0x001e, 0},
    {P4_TBPU, 0x05, 0x001e, 0},
    {P4_FIRM, 0x02, 0x8000, ARITHMETIC},
    {P4_FIRM, 0x04, 0x8000, ARITHMETIC},
    {P4_FIRM, 0x08, 0x8000, ARITHMETIC},
    {P4_FIRM, 0x0a, 0x8000, ARITHMETIC},
    {P4_FIRM, 0x0c, 0x8000, ARITHMETIC},
    {P4_FIRM, 0x0e, 0x8000, ARITHMETIC},
    {P4_FIRM, 0x1a, 0x8000, ARITHMETIC},
    {P4_FIRM, 0x2e, 0x0018, ARITHMETIC},
    {P4_FIRM, 0x34, 0x8000, ARITHMETIC},
    {P4_SAAT, 0x04, 0x0002, 0},
    {P4_SAAT, 0x05, 0x0002, 0},
    {P4_SAAT, 0x08, 0x0003, 0},
    {P4_DAC, 0x02, 0x000c, 0},
    {P4_DAC, 0x05, 0x0003, OF_BOTH_THREADS},
    {P4_ALF, 0x01, 0x0020, 0},
    {P4_RAT, 0x02, 0x0006, 0},
    {P4_CRU0, 0x01, 0x0003, 0},
    {P4_CRU0, 0x02, 0x000f, 0},
    {P4_CRU0, 0x03, 0x0001, 0},
    {P4_CRU0, 0x07, 0x0003, FROM_MODEL_3},
    {P4_CRU2, 0x02, 0x004f, 0}, /* sources differ on which bits */
    {P4_CRU2, 0x03, 0x001f, 0},
    {P4_CRU2, 0x06, 0x000f, 0},
    {P4_CRU2, 0x08, 0x0003, 0},
    {P4_CRU2, 0x09, 0x007f, TAGS_REPLAYS},
    {P4_CRU2, 0x0c, 0x00ff, 0},
    {P4_FLAME, ANY_SELECT, 0xffff, 0},
    {P4_U2L, ANY_SELECT, 0xffff, 0},
    {P4_IS, ANY_SELECT, 0xffff, 0},
    {P4_IQ, ANY_SELECT, 0xffff, UP_TO_MODEL_2},
    {P4_SSU, ANY_SELECT, 0xffff, FIRST_ESCR_ONLY},
    {P4_IX, ANY_SELECT, 0xffff, 0},
    {P4_CRU4, ANY_SELECT, 0xffff, 0},
};

static const struct event_kind *kind_of(const struct mshot_pmu_counter *counter)
{
    uint8_t select = (uint8_t)counter->code;
    for (const struct event_kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++)
        if (kind->pair == counter->code >> 24 && select < ANY_SELECT &&
            (kind->select == select || kind->select == ANY_SELECT))
            return kind;
    return NULL;
}

static bool has_trait(const struct mshot_pmu_counter *counter, enum event_trait trait)
{
    return kind_of(counter)->traits & trait;
}

static uint32_t mask_of(const struct mshot_pmu_counter *counter)
{
    return counter->code >> 8 & UINT16_MAX;
}

/* These three are the parts of replay_event's mask, each as its register takes it. */
static uint32_t escr_mask(const struct mshot_pmu_counter *counter)
{
    bool has_tags = has_trait(counter, TAGS_REPLAYS);
    return mask_of(counter) & (has_tags ? P4_REPLAY_RETIRED | P4_REPLAY_BOGUS : UINT16_MAX);
}

static uint32_t replay_kinds(const struct mshot_pmu_counter *counter)
{
    return (mask_of(counter) & (P4_REPLAY_LOADS | P4_REPLAY_STORES)) / P4_REPLAY_LOADS;
}

static uint32_t replay_causes(const struct mshot_pmu_counter *counter)
{
    return mask_of(counter) / P4_REPLAY_L1_MISS;
}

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
        cpu->reads_shared = !second;
        cpu->present &= ~(second ? PMU_LOW_BITS(COUNTERS) & ~SECOND_HALF : SECOND_HALF);
    }
    return MSHOT_PMU_OK;
}

/* The event that a cascaded one waits for must end its first period in one lap. It needs the other
 * ESCR of the pair, which a second thread would have. */
static enum mshot_pmu_status check_cascade(const struct mshot_pmu_cpu *cpu,
                                           const struct mshot_pmu_counter *counter)
{
    if (counter == cpu->counters || x86_is_tsc(counter - 1) ||
        (cpu->features & (X86_HAS_APIC | IS_THREADED)) != X86_HAS_APIC)
        return MSHOT_PMU_BAD_MODIFIER;
    if (pmu_has_flag(counter - 1, MSHOT_PMU_FORCE_OVERFLOW))
        return MSHOT_PMU_BAD_MODIFIER;
    uint64_t delay = counter[-1].event->period;
    return delay && delay <= PMU_LOW_BITS(COUNTER_BITS - 1) ? MSHOT_PMU_OK : MSHOT_PMU_BAD_PERIOD;
}

/* A mask that selects nothing would silently count nothing. */
static bool has_event(const struct mshot_pmu_cpu *cpu, const struct mshot_pmu_counter *counter)
{
    const struct event_kind *kind = kind_of(counter);
    if (!kind || mask_of(counter) & ~kind->mask || !escr_mask(counter))
        return false;
    if (kind->traits & TAGS_REPLAYS)
        return replay_kinds(counter) && replay_causes(counter);
    return !(kind->traits & (x86_model(cpu->board) >= 3 ? UP_TO_MODEL_2 : FROM_MODEL_3));
}

static enum mshot_pmu_status check(const struct mshot_pmu_cpu *cpu,
                                   struct mshot_pmu_counter *counter, uint64_t *candidates)
{
    if (x86_is_tsc(counter))
        return x86_check_tsc(counter, candidates);
    const struct mshot_pmu_event *event = counter->event;
    if (!has_event(cpu, counter))
        return MSHOT_PMU_BAD_EVENT;
    if (event->threshold > MAX_THRESHOLD ||
        event->tag > (has_trait(counter, TAKES_A_TAG) ? MAX_TAG : 0) ||
        (event->flags & MSHOT_PMU_INVERT && !event->threshold))
        return MSHOT_PMU_BAD_MODIFIER;

    /* If each thread counted the events of both, the total would hold them twice. */
    counter->shape.shared = cpu->features & IS_THREADED && has_trait(counter, OF_BOTH_THREADS);
    unsigned active = event->flags & ACTIVE_FLAGS;
    bool interrupts = cpu->features & X86_HAS_APIC && !counter->shape.shared && event->period;
    if ((active && (active & (active - 1) || !(cpu->features & IS_THREADED))) ||
        (event->flags & MSHOT_PMU_FORCE_OVERFLOW && !interrupts))
        return MSHOT_PMU_BAD_MODIFIER;
    *candidates = pair_of(counter)->counters;
    if (has_trait(counter, FIRST_ESCR_ONLY | SECOND_ESCR_ONLY))
        *candidates &= has_trait(counter, SECOND_ESCR_ONLY) ? SECOND_HALF : ~SECOND_HALF;
    return event->flags & MSHOT_PMU_CASCADE ? check_cascade(cpu, counter) : MSHOT_PMU_OK;
}

static uint64_t claims(const struct mshot_pmu_cpu *cpu, const struct mshot_pmu_counter *counter)
{
    (void)cpu;
    if (x86_is_tsc(counter))
        return 0;
    return PMU_BIT(2 * (pair_of(counter) - pairs) + half_of(counter)) |
           (has_trait(counter, TAGS_REPLAYS) ? CLAIM_ON_REPLAY_TAGS : 0);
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

/* A shared counter runs on while its thread idles, when it must not interrupt. */
static void describe(const struct mshot_pmu_cpu *cpu, struct mshot_pmu_counter *counter)
{
    x86_describe(cpu, counter, COUNTER_BITS,
                 counter->shape.shared ? 0 : PMU_LOW_BITS(COUNTER_BITS - 1));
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
                escr_mask(counter) << ESCR_MASK_SHIFT |
                (counter->code & UINT8_MAX) << ESCR_SELECT_SHIFT);
    if (has_trait(counter, TAGS_REPLAYS)) {
        pmu_set(cpu, MSR_REPLAY_KINDS, replay_kinds(counter));
        pmu_set(cpu, MSR_REPLAY_CAUSES, replay_causes(counter) | REPLAY_TAGGING);
    }
    return MSHOT_PMU_OK;
}

/* Our threshold means "at least", as on the P6. The CCCR's means "more than". */
static uint32_t comparison(const struct mshot_pmu_counter *counter)
{
    const struct mshot_pmu_event *event = counter->event;
    bool by_edge =
        event->flags & MSHOT_PMU_EDGE || (has_trait(counter, LASTS) && !event->threshold);
    uint32_t bits = event->threshold ? (event->threshold - 1u) << CCCR_THRESHOLD_SHIFT : 0;
    bits |= (by_edge ? CCCR_EDGE : 0) | (event->flags & MSHOT_PMU_INVERT ? CCCR_COMPLEMENT : 0);
    return bits || event->threshold ? bits | CCCR_COMPARE : 0;
}

static uint32_t active_threads(const struct mshot_pmu_counter *counter)
{
    if (pmu_has_flag(counter, MSHOT_PMU_NONE_ACTIVE))
        return 0;
    if (pmu_has_flag(counter, MSHOT_PMU_ONE_ACTIVE))
        return 1;
    return pmu_has_flag(counter, MSHOT_PMU_BOTH_ACTIVE) ? 2 : 3;
}

static uint32_t running_cccr(const struct mshot_pmu_cpu *cpu,
                             const struct mshot_pmu_counter *counter)
{
    /* Cascading lasts only while the starter's overflow flag is set, and the handler clears it. */
    bool waits = pmu_has_flag(counter, MSHOT_PMU_CASCADE) && !counter[-1].ended_a_period;
    uint32_t interrupt = cpu->features & IS_SECOND_THREAD ? CCCR_INTERRUPT << 1 : CCCR_INTERRUPT;
    /* Longer periods would not make forced interrupts any rarer. */
    if (pmu_has_flag(counter, MSHOT_PMU_FORCE_OVERFLOW) && !cpu->throttle.doublings)
        interrupt |= CCCR_FORCE_OVERFLOW;
    return (waits ? CCCR_CASCADE : CCCR_ENABLE) | active_threads(counter) << CCCR_ACTIVE_SHIFT |
           comparison(counter) | (uint32_t)pair_of(counter)->cccr_select << CCCR_ESCR_SHIFT |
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
    if (x86_is_tsc(counter))
        return;
    pmu_set(cpu, escr_of(counter), 0);
    /* Another thread may still need the replay tags. */
    if (has_trait(counter, TAGS_REPLAYS) && !(cpu->features & IS_THREADED))
        pmu_set(cpu, MSR_REPLAY_CAUSES, 0);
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
                 MSHOT_PMU_FORCE_OVERFLOW | ACTIVE_FLAGS | PMU_HAS_THRESHOLD | PMU_HAS_TAG,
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
