/* The DRAM, JBUS and Zambezi counters of the UltraSPARC T1 to T3, through the hypervisor. Each
 * instance of a unit has two, which cannot interrupt and are never written. Instances are numbered
 * through all of a chip's units, and counter 2i + p is PICp of instance i. */
#include "kernel-shim/freestanding/drivers/niagara.h"
#include "kernel-shim/freestanding/driver.h"

enum {
    H_EOK = 0,
    H_EINVAL = 6,
    H_EBADTRAP = 7,
    H_EWOULDBLOCK = 9,
    H_ENOTSUPPORTED = 13,
    MAX_TRIES = 100,

    PACKED_COUNT_BITS = 31, /* DRAM and JBUS have both counts in one register */
    ZAMBEZI_REGISTERS = 3,  /* control, PIC0, PIC1 */
    ZAMBEZI_CHIP_REGISTERS = 18,
    ZAMBEZI_SELECT_SHIFT = 8,
    PACKED_SELECT_SHIFT = 4,
};

#define FIRST_PICS UINT64_C(0x5555555555555555)

struct unit {
    uint8_t instances, first_control;
    uint8_t stride;
    uint64_t events; /* bit n: select n */
};

struct chip {
    uint32_t getperf; /* setperf is the next function */
    bool first_pic_is_low;
    struct unit units[NIAGARA_UNITS];
};

static const struct chip t1 = {
    0x100,
    false,
    {[NIAGARA_DRAM] = {4, 2, 2, 0xff}, [NIAGARA_JBUS] = {1, 0, 0, 0x737e}},
};
static const struct chip t2 = {0x104, false, {[NIAGARA_DRAM] = {4, 1, 2, 0xf7}}};
static const struct chip t2_plus = {
    0x106,
    false,
    {
        [NIAGARA_DRAM] = {8, 2, 2, 0xf7},
        [NIAGARA_LPU] = {16, 0x12, ZAMBEZI_CHIP_REGISTERS, PMU_LOW_BITS(0x29) << 1},
        [NIAGARA_GPD] = {4, 0x1e, ZAMBEZI_CHIP_REGISTERS, 0x02},
        [NIAGARA_ASU] = {4, 0x21, ZAMBEZI_CHIP_REGISTERS, 0x3e},
    },
};
static const struct chip t3 = {0x122, true, {[NIAGARA_DRAM] = {8, 2, 3, 0x1fff}}};

static const struct chip *chip_of(const struct mshot_pmu_cpu *cpu)
{
    return cpu->driver->variant;
}

static bool is_zambezi(enum niagara_unit unit)
{
    return unit >= NIAGARA_LPU;
}

static unsigned first_instance(const struct mshot_pmu_cpu *cpu, enum niagara_unit unit)
{
    unsigned first = 0;
    for (unsigned before = 0; before < unit; before++)
        first += chip_of(cpu)->units[before].instances;
    return first;
}

static uint32_t control_register(const struct mshot_pmu_cpu *cpu, enum niagara_unit unit,
                                 unsigned instance)
{
    enum {
        PORTS = 4
    };
    const struct unit *layout = &chip_of(cpu)->units[unit];
    if (unit == NIAGARA_LPU)
        return layout->first_control + instance / PORTS * layout->stride +
               instance % PORTS * ZAMBEZI_REGISTERS;
    return layout->first_control + instance * layout->stride;
}

static int call(const struct mshot_pmu_cpu *cpu, bool writes, uint32_t number, uint64_t *value)
{
    const struct mshot_pmu_board *board = cpu->board;
    uint64_t given = *value;
    int status = H_EWOULDBLOCK;
    for (unsigned tries = 0; status == H_EWOULDBLOCK && tries < MAX_TRIES; tries++) {
        *value = given;
        status = board->access->call(board->context, chip_of(cpu)->getperf + writes, number, value);
    }
    return status;
}

static enum mshot_pmu_status probe(struct mshot_pmu_cpu *cpu)
{
    uint64_t both_pics = 3;
    cpu->present = 0;
    for (unsigned unit = 0; unit < NIAGARA_UNITS; unit++) {
        for (unsigned i = 0; i < chip_of(cpu)->units[unit].instances; i++, both_pics <<= 2) {
            uint64_t value = 0;
            int status = call(cpu, false, control_register(cpu, unit, i), &value);
            if (status == H_EOK)
                cpu->present |= both_pics;
            else if (status == H_EBADTRAP)
                return MSHOT_PMU_WRONG_CHIP;
            else if (status != H_EINVAL && status != H_ENOTSUPPORTED)
                return MSHOT_PMU_ACCESS_DENIED;
        }
    }
    return MSHOT_PMU_OK;
}

/* Both PICs of every instance that the event watches. */
static uint64_t watched(const struct mshot_pmu_cpu *cpu, const struct mshot_pmu_event *event)
{
    unsigned first = first_instance(cpu, event->unit);
    if (event->flags & MSHOT_PMU_ONE_SOURCE)
        return cpu->present & (uint64_t)3 << 2 * (first + event->source);
    return cpu->present & PMU_LOW_BITS(2 * chip_of(cpu)->units[event->unit].instances) << 2 * first;
}

static enum mshot_pmu_status check(const struct mshot_pmu_cpu *cpu,
                                   struct mshot_pmu_counter *counter, uint64_t *candidates)
{
    const struct mshot_pmu_event *event = counter->event;
    if (event->unit >= NIAGARA_UNITS || counter->code >= 64)
        return MSHOT_PMU_BAD_EVENT;
    const struct unit *unit = &chip_of(cpu)->units[event->unit];
    if (!(unit->events >> counter->code & 1))
        return MSHOT_PMU_BAD_EVENT;
    if (event->flags & MSHOT_PMU_ONE_SOURCE && event->source >= unit->instances)
        return MSHOT_PMU_BAD_CPU;
    uint64_t pics = watched(cpu, event), lowest = pics & -pics;
    if (!pics)
        return MSHOT_PMU_UNIT_ABSENT;
    counter->shape.shared = true;
    *candidates = lowest | lowest << 1; /* the first instance stands for all */
    return MSHOT_PMU_OK;
}

static uint64_t claims(const struct mshot_pmu_cpu *cpu, const struct mshot_pmu_counter *counter)
{
    return watched(cpu, counter->event) & FIRST_PICS << counter->number % 2;
}

/* The sum of several counters wraps at the same width as each of them, so it must be read before
 * they have counted 2^31 events together. */
static void describe(const struct mshot_pmu_cpu *cpu, struct mshot_pmu_counter *counter)
{
    (void)cpu;
    counter->shape.mask = PMU_LOW_BITS(is_zambezi(counter->event->unit) ? 64 : PACKED_COUNT_BITS);
}

/* Steps `instance`, which starts at -1, to the next that the counter watches. */
static bool next_instance(const struct mshot_pmu_cpu *cpu, const struct mshot_pmu_counter *counter,
                          int *instance)
{
    enum niagara_unit unit = counter->event->unit;
    uint64_t pics = claims(cpu, counter) >> 2 * first_instance(cpu, unit);
    while (++*instance < chip_of(cpu)->units[unit].instances)
        if (pics >> 2 * *instance & 3)
            return true;
    return false;
}

static bool is_in_upper_half(const struct mshot_pmu_cpu *cpu,
                             const struct mshot_pmu_counter *counter)
{
    bool is_second = counter->number % 2;
    return is_zambezi(counter->event->unit) || chip_of(cpu)->first_pic_is_low ? is_second
                                                                              : !is_second;
}

/* The other PIC's select shares the register, and may be in use. */
static bool select_event(const struct mshot_pmu_cpu *cpu, const struct mshot_pmu_counter *counter,
                         uint64_t code)
{
    enum niagara_unit unit = counter->event->unit;
    unsigned upper_shift = is_zambezi(unit) ? ZAMBEZI_SELECT_SHIFT : PACKED_SELECT_SHIFT;
    unsigned shift = is_in_upper_half(cpu, counter) ? upper_shift : 0;
    uint64_t field = unit == NIAGARA_LPU ? 0xff : 0xf;
    for (int i = -1; next_instance(cpu, counter, &i);) {
        uint32_t control = control_register(cpu, unit, (unsigned)i);
        uint64_t value = 0;
        if (call(cpu, false, control, &value) != H_EOK)
            return false;
        value = (value & ~(field << shift)) | code << shift;
        if (call(cpu, true, control, &value) != H_EOK)
            return false;
    }
    return true;
}

static enum mshot_pmu_status program(const struct mshot_pmu_cpu *cpu,
                                     const struct mshot_pmu_counter *counter)
{
    return select_event(cpu, counter, counter->code) ? MSHOT_PMU_OK : MSHOT_PMU_ACCESS_DENIED;
}

/* These counters have no enable. The core counts from the value that it finds at the start. */
static void run(const struct mshot_pmu_cpu *cpu, uint64_t counters)
{
    (void)cpu, (void)counters;
}

static bool read_instance(const struct mshot_pmu_cpu *cpu, const struct mshot_pmu_counter *counter,
                          int instance, uint64_t *value)
{
    enum niagara_unit unit = counter->event->unit;
    bool upper = is_in_upper_half(cpu, counter), packed = !is_zambezi(unit);
    uint32_t number = control_register(cpu, unit, (unsigned)instance) + 1 + (upper && !packed);
    *value = 0;
    bool answered = call(cpu, false, number, value) == H_EOK;
    if (upper && packed)
        *value >>= 32;
    return answered;
}

static bool read_count(const struct mshot_pmu_cpu *cpu, const struct mshot_pmu_counter *counter,
                       uint64_t *sum)
{
    *sum = 0;
    for (int i = -1; next_instance(cpu, counter, &i);) {
        uint64_t value;
        if (!read_instance(cpu, counter, i, &value))
            return false;
        *sum += value;
    }
    return true;
}

enum mshot_pmu_status mshot_niagara_read_banks(struct mshot_pmu *pmu, unsigned event,
                                               struct mshot_niagara_banks *banks)
{
    const struct mshot_pmu_cpu *cpu = mshot_pmu_this_cpu(pmu);
    if (!cpu || !cpu->reads_shared)
        return MSHOT_PMU_BAD_CPU;
    if (cpu->driver->read != read_count || event >= cpu->counter_count ||
        !cpu->counters[event].live)
        return MSHOT_PMU_BAD_EVENT;
    const struct mshot_pmu_counter *counter = &cpu->counters[event];
    for (int i = -1; next_instance(cpu, counter, &i);) {
        uint64_t value;
        if (!read_instance(cpu, counter, i, &value))
            return MSHOT_PMU_ACCESS_DENIED;
        if (banks->watched >> i & 1)
            banks->totals[i] += (value - banks->raw[i]) & counter->shape.mask;
        banks->raw[i] = value;
        banks->watched |= 1u << i;
    }
    return MSHOT_PMU_OK;
}

/* Only Zambezi has a select that counts nothing. */
static void release(const struct mshot_pmu_cpu *cpu, const struct mshot_pmu_counter *counter)
{
    if (is_zambezi(counter->event->unit))
        select_event(cpu, counter, 0);
}

#define DRIVER_OF(chip)                                                                            \
    {                                                                                              \
        .generic = {PMU_NO_EVENT, PMU_NO_EVENT, PMU_NO_EVENT, PMU_NO_EVENT},                       \
        .modifiers = MSHOT_PMU_ONE_SOURCE | PMU_HAS_UNIT, .variant = &(chip), .probe = probe,      \
        .check = check, .claims = claims, .describe = describe, .program = program, .run = run,    \
        .read = read_count, .release = release,                                                    \
    }

const struct mshot_pmu_driver mshot_niagara_driver = DRIVER_OF(t1);
const struct mshot_pmu_driver mshot_niagara2_driver = DRIVER_OF(t2);
const struct mshot_pmu_driver mshot_vfalls_driver = DRIVER_OF(t2_plus);
const struct mshot_pmu_driver mshot_kt_driver = DRIVER_OF(t3);
