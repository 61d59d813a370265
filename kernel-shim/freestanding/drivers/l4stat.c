/* The statistics unit of LEON3 and LEON4 systems. It serves all CPUs and has no interrupt. CPU n
 * takes every cpu_count-th counter from n on, and aims them at itself. */
#include "kernel-shim/freestanding/drivers/l4stat.h"
#include "kernel-shim/freestanding/driver.h"

/* Groups of registers, one for each counter. */
enum bank {
    VALUES,
    CONTROLS,
    LATCHES,
    TIMESTAMP,
};

enum {
    BANK_BYTES = 0x80, /* twice that in revision 1 */
    MAX_SOURCES = 16,

    EVENT_SHIFT = 4,
    ENABLE = 1 << 12,
    ONLY_SUPERVISOR = 1 << 14,
    ONLY_USER = 1 << 15,
    ONLY_THIS_MASTER = 1 << 15, /* its meaning for events of the bus */
    TIME_LONGEST = 1 << 16,
    TIME_ACTIVE = 1 << 17,
    HAS_TRACE_EVENTS = 1 << 18,
    HAS_EXTERNAL_EVENTS = 1 << 19,
    HAS_DEBUG_UNIT_EVENTS = 1 << 20,
    HAS_AHB_EVENTS = 1 << 21,
    HAS_MAXIMUM = 1 << 22, /* for each counter: the register that also is its latch */

    AHB_USE_BY_MASTER = 0x17,
    AHB_USE = 0x18,
    FIRST_BUS_EVENT = 0x40,
    FIRST_REQUEST_EVENT = 0x80,
    LAST_REQUEST_EVENT = 0x9f,
};

static const struct pmu_code_range cpu_events[] = {
    {0x00, 0x03}, {0x08, 0x0b}, {0x10, 0x15}, {0x22, 0x22},
    {0x28, 0x28}, {0x30, 0x30}, {0x38, 0x3a}, {0, 0},
};

static const struct {
    uint8_t first, last;
    uint32_t capability;
} optional_events[] = {
    {AHB_USE_BY_MASTER, AHB_USE, HAS_AHB_EVENTS},
    {0x40, 0x50, HAS_DEBUG_UNIT_EVENTS},
    {0x60, 0x6f, HAS_EXTERNAL_EVENTS},
    {0x70, 0x7f, HAS_TRACE_EVENTS},
};

static bool is_revision_1(const struct mshot_pmu_cpu *cpu)
{
    return cpu->board->options & MSHOT_L4STAT_REVISION_1;
}

static uint32_t offset_of(const struct mshot_pmu_cpu *cpu, enum bank bank, unsigned number)
{
    return bank * (BANK_BYTES << is_revision_1(cpu)) + 4 * number;
}

/* Revision 1 does not tell. */
static unsigned processors(const struct mshot_pmu_cpu *cpu)
{
    return is_revision_1(cpu) ? MAX_SOURCES : (cpu->features >> 28) + 1;
}

/* `features` is a control register, for its read-only part. */
static enum mshot_pmu_status probe(struct mshot_pmu_cpu *cpu)
{
    cpu->features = (uint32_t)pmu_get(cpu, offset_of(cpu, CONTROLS, 0));
    unsigned count = (cpu->features >> 23 & (is_revision_1(cpu) ? 0x1ff : 0x1f)) + 1;
    if (count > 64)
        return MSHOT_PMU_WRONG_CHIP;
    cpu->present = 0;
    for (unsigned number = cpu->index; number < count; number += cpu->cpu_count)
        cpu->present |= PMU_BIT(number);
    return cpu->cpu_count > processors(cpu) ? MSHOT_PMU_BAD_CPU : MSHOT_PMU_OK;
}

static bool has_event(const struct mshot_pmu_cpu *cpu, uint32_t code)
{
    for (size_t i = 0; i < COUNT_OF(optional_events); i++)
        if (code >= optional_events[i].first && code <= optional_events[i].last)
            return cpu->features & optional_events[i].capability;
    if (code >= FIRST_REQUEST_EVENT && code <= LAST_REQUEST_EVENT)
        return cpu->board->options & MSHOT_L4STAT_REQUEST_EVENTS;
    return pmu_code_is_in(cpu_events, code);
}

static bool has_maximum(const struct mshot_pmu_cpu *cpu, unsigned number)
{
    return pmu_get(cpu, offset_of(cpu, CONTROLS, number)) & HAS_MAXIMUM;
}

static enum mshot_pmu_status check(const struct mshot_pmu_cpu *cpu,
                                   struct mshot_pmu_counter *counter, uint64_t *candidates)
{
    uint32_t code = counter->code;
    bool of_cpu = pmu_code_is_in(cpu_events, code);
    bool one_source = pmu_has_flag(counter, MSHOT_PMU_ONE_SOURCE);
    bool longest = pmu_has_flag(counter, MSHOT_PMU_LONGEST);
    if (!has_event(cpu, code))
        return MSHOT_PMU_BAD_EVENT;
    if ((!of_cpu && pmu_has_flag(counter, PMU_MODE_FLAGS)) || (code == AHB_USE && one_source) ||
        (!longest && pmu_has_flag(counter, MSHOT_PMU_INVERT)) ||
        (longest && !(cpu->features & HAS_MAXIMUM)))
        return MSHOT_PMU_BAD_MODIFIER;
    if (one_source && counter->event->source >= (of_cpu ? processors(cpu) : MAX_SOURCES))
        return MSHOT_PMU_BAD_CPU;

    /* The rest always watch one master, and a CPU's number on the bus is its own. */
    bool of_whole_bus = code == AHB_USE || (code >= FIRST_BUS_EVENT && code < FIRST_REQUEST_EVENT);
    counter->shape.shared = one_source || of_whole_bus;
    *candidates = cpu->present;
    for (unsigned number = 0; longest && number < 64; number++)
        if (cpu->present & PMU_BIT(number) && !has_maximum(cpu, number))
            *candidates &= ~PMU_BIT(number);
    return MSHOT_PMU_OK;
}

static void describe(const struct mshot_pmu_cpu *cpu, struct mshot_pmu_counter *counter)
{
    (void)cpu;
    counter->shape.mask = UINT32_MAX;
}

static uint32_t control_of(const struct mshot_pmu_cpu *cpu, const struct mshot_pmu_counter *counter)
{
    bool one_source = pmu_has_flag(counter, MSHOT_PMU_ONE_SOURCE);
    uint32_t control =
        counter->code << EVENT_SHIFT | (one_source ? counter->event->source : cpu->index);
    if (one_source && counter->code >= FIRST_BUS_EVENT && counter->code < FIRST_REQUEST_EVENT)
        control |= ONLY_THIS_MASTER;
    if (pmu_has_flag(counter, PMU_MODE_FLAGS))
        control |= pmu_counts_user(counter) ? ONLY_USER : ONLY_SUPERVISOR;
    if (pmu_has_flag(counter, MSHOT_PMU_LONGEST))
        control |= TIME_LONGEST | (pmu_has_flag(counter, MSHOT_PMU_INVERT) ? 0 : TIME_ACTIVE);
    return control;
}

static enum mshot_pmu_status program(const struct mshot_pmu_cpu *cpu,
                                     const struct mshot_pmu_counter *counter)
{
    uint32_t control = offset_of(cpu, CONTROLS, counter->number);
    pmu_set(cpu, control, control_of(cpu, counter));
    pmu_set(cpu, offset_of(cpu, VALUES, counter->number), 0); /* the maximum too */

    /* If the board was wrong about the request events, the code's top bit did not stick, and the
     * counter would count something else. */
    if ((pmu_get(cpu, control) >> EVENT_SHIFT & 0xff) == counter->code)
        return MSHOT_PMU_OK;
    pmu_set(cpu, control, 0);
    return MSHOT_PMU_BAD_EVENT;
}

/* A stopped counter keeps its mode, or its value would no longer read as the maximum. */
static void run(const struct mshot_pmu_cpu *cpu, uint64_t counters)
{
    PMU_FOREACH(counter, cpu) {
        bool runs = counters & PMU_BIT(counter->number);
        pmu_set(cpu, offset_of(cpu, CONTROLS, counter->number),
                control_of(cpu, counter) | (runs ? ENABLE : 0));
    }
}

static bool read_count(const struct mshot_pmu_cpu *cpu, const struct mshot_pmu_counter *counter,
                       uint64_t *value)
{
    *value = pmu_get(cpu, offset_of(cpu, VALUES, counter->number));
    return true;
}

static void release(const struct mshot_pmu_cpu *cpu, const struct mshot_pmu_counter *counter)
{
    pmu_set(cpu, offset_of(cpu, CONTROLS, counter->number), 0);
}

/* Plug and play. A record begins with the vendor, the device and its revision. */
enum {
    RECORDS_OFFSET = 0xff000, /* in a bus's area */
    AHB_SLAVES_OFFSET = 0x800,
    AHB_SLAVES = 64,
    AHB_RECORD_BYTES = 32,
    AHB_BAR_OFFSET = 16,
    APB_SLAVES = 16,
    APB_RECORD_BYTES = 8,
    APB_BAR_OFFSET = 4,

    APB_BRIDGE = 0x01006,
    L4STAT = 0x01047,
    L3STAT = 0x01098,
};

/* A bank address register has 12 bits of an address at its top, and their mask lower down. */
static uint32_t bank_address(uint32_t bar)
{
    return bar >> 20 & bar >> 4 & 0xfff;
}

static bool find_on_apb(struct mshot_pmu_board *board, uint32_t bridge)
{
    for (unsigned i = 0; i < APB_SLAVES; i++) {
        uint32_t record = bridge + RECORDS_OFFSET + i * APB_RECORD_BYTES;
        uint32_t identity = (uint32_t)board->access->read(NULL, record);
        unsigned revision = identity >> 5 & 0x1f;
        if ((identity >> 12 != L4STAT && identity >> 12 != L3STAT) || revision > 1)
            continue;
        uint32_t bar = (uint32_t)board->access->read(NULL, record + APB_BAR_OFFSET);
        board->context = (void *)(uintptr_t)(bridge | bank_address(bar) << 8);
        board->options &= ~(uint32_t)MSHOT_L4STAT_REVISION_1;
        board->options |= revision ? MSHOT_L4STAT_REVISION_1 : 0;
        return true;
    }
    return false;
}

bool mshot_l4stat_find(struct mshot_pmu_board *board, uint32_t bus_area)
{
    for (unsigned i = 0; i < AHB_SLAVES; i++) {
        uint32_t record = bus_area + RECORDS_OFFSET + AHB_SLAVES_OFFSET + i * AHB_RECORD_BYTES;
        if (board->access->read(NULL, record) >> 12 != APB_BRIDGE)
            continue;
        uint32_t bar = (uint32_t)board->access->read(NULL, record + AHB_BAR_OFFSET);
        if (find_on_apb(board, bank_address(bar) << 20))
            return true;
    }
    return false;
}

enum mshot_pmu_status mshot_l4stat_snapshot(struct mshot_pmu *pmu, uint32_t *timestamp,
                                            uint64_t *totals)
{
    const struct mshot_pmu_cpu *cpu = mshot_pmu_this_cpu(pmu);
    if (!cpu)
        return MSHOT_PMU_BAD_CPU;
    /* Without the latch, these addresses are the counters' own, and a write would ruin one. */
    if (cpu->driver != &mshot_l4stat_driver || !(cpu->board->options & MSHOT_L4STAT_LATCH))
        return MSHOT_PMU_UNIT_ABSENT;
    PMU_FOREACH(counter, cpu) {
        if (!has_maximum(cpu, counter->number))
            return MSHOT_PMU_BAD_COUNTER;
    }

    pmu_set(cpu, offset_of(cpu, TIMESTAMP, 0), 0);
    *timestamp = (uint32_t)pmu_get(cpu, offset_of(cpu, TIMESTAMP, 0));
    for (unsigned i = 0; i < cpu->counter_count; i++) {
        const struct mshot_pmu_counter *counter = &cpu->counters[i];
        totals[i] = counter->total;
        if (!counter->live)
            continue;
        uint32_t latched = (uint32_t)pmu_get(cpu, offset_of(cpu, LATCHES, counter->number));
        if (pmu_has_flag(counter, MSHOT_PMU_LONGEST))
            totals[i] = MAX_OF(counter->total, latched);
        else
            totals[i] += (uint32_t)(latched - counter->raw);
    }
    return MSHOT_PMU_OK;
}

const struct mshot_pmu_driver mshot_l4stat_driver = {
    .generic = {0x15, 0x11, 0x08, 0x14},
    .modifiers = PMU_MODE_FLAGS | MSHOT_PMU_ONE_SOURCE | MSHOT_PMU_LONGEST | MSHOT_PMU_INVERT,
    .probe = probe,
    .check = check,
    .describe = describe,
    .program = program,
    .run = run,
    .read = read_count,
    .release = release,
};
