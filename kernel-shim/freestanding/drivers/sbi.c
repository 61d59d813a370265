/* RISC-V's counters from supervisor mode. The firmware below programs them, and can load one only
 * as it starts it. Reading and the overflow interrupt need no call. */
#include "kernel-shim/freestanding/drivers/sbi.h"

enum {
    FIRST_PROGRAMMABLE = 3, /* those before it cannot interrupt */
    MOST_COUNTERS = 32,
    CSR_MASK = 0xfff,
    WIDTH_SHIFT = 12,
    LAST_HARDWARE_EVENT = 0x1ffff, /* the later types are raw, or count what the firmware does */

    INHIBIT_USER = 1 << 3 | 1 << 5, /* each with its virtual twin */
    INHIBIT_SUPERVISOR = 1 << 4 | 1 << 6,
    FREE_IT = 1,
};

static bool call(const struct mshot_pmu_cpu *cpu, enum sbi_function function, unsigned number,
                 uint64_t *value)
{
    return cpu->board->access->call(cpu->board->context, function, number, value) == 0;
}

static enum mshot_pmu_status probe(struct mshot_pmu_cpu *cpu)
{
    uint64_t count = 0;
    if (!call(cpu, SBI_COUNT_COUNTERS, 0, &count))
        return MSHOT_PMU_WRONG_CHIP;
    cpu->present = 0;
    for (unsigned number = FIRST_PROGRAMMABLE; number < MIN_OF(count, MOST_COUNTERS); number++) {
        uint64_t about = 0;
        if (call(cpu, SBI_DESCRIBE_COUNTER, number, &about) &&
            (about & CSR_MASK) == SBI_HPMCOUNTER + number)
            cpu->present |= PMU_BIT(number);
    }
    cpu->features = (uint32_t)pmu_get(cpu, RISCV_HAS_SSCOFPMF);
    return MSHOT_PMU_OK;
}

/* Firmware that cannot use the counter may offer the fixed one for cycles or instructions instead.
 * That one is left alone, since freeing it would stop it for everyone. */
static bool configure(const struct mshot_pmu_cpu *cpu, const struct mshot_pmu_counter *counter,
                      unsigned number)
{
    uint64_t flags = (pmu_counts_user(counter) ? 0 : INHIBIT_USER) |
                     (pmu_counts_kernel(counter) ? 0 : INHIBIT_SUPERVISOR);
    uint64_t value = flags << 32 | counter->code;
    return call(cpu, SBI_CONFIGURE_COUNTER, number, &value) && value == number;
}

/* The call fails for a counter that stands still, but frees it all the same. */
static void stop(const struct mshot_pmu_cpu *cpu, unsigned number, uint64_t flags)
{
    call(cpu, SBI_STOP_COUNTER, number, &flags);
}

/* The only way to learn whether a counter can count an event is to take it, and give it back. */
static enum mshot_pmu_status check(const struct mshot_pmu_cpu *cpu,
                                   struct mshot_pmu_counter *counter, uint64_t *candidates)
{
    enum mshot_pmu_status status = riscv_check_use(cpu, counter);
    if (status)
        return status;
    if (counter->code > LAST_HARDWARE_EVENT && counter->code < SBI_RAW_CODE(0))
        return MSHOT_PMU_BAD_EVENT;
    *candidates = 0;
    for (unsigned number = 0; number < MOST_COUNTERS; number++) {
        if (cpu->present & PMU_BIT(number) && configure(cpu, counter, number)) {
            *candidates |= PMU_BIT(number);
            stop(cpu, number, FREE_IT);
        }
    }
    return *candidates ? MSHOT_PMU_OK : MSHOT_PMU_BAD_EVENT;
}

static void describe(const struct mshot_pmu_cpu *cpu, struct mshot_pmu_counter *counter)
{
    uint64_t about = 0;
    call(cpu, SBI_DESCRIBE_COUNTER, counter->number, &about);
    riscv_shape(cpu, &counter->shape, (about >> WIDTH_SHIFT & 63) + 1);
}

static enum mshot_pmu_status program(const struct mshot_pmu_cpu *cpu,
                                     const struct mshot_pmu_counter *counter)
{
    if (!configure(cpu, counter, counter->number))
        return MSHOT_PMU_ACCESS_DENIED;
    if (cpu->features)
        pmu_set(cpu, SBI_SIE | RISCV_SET_BITS, RISCV_OVERFLOW_INTERRUPT);
    return MSHOT_PMU_OK;
}

static void run(const struct mshot_pmu_cpu *cpu, uint64_t counters)
{
    PMU_FOREACH(counter, cpu) {
        uint64_t value = counter->raw;
        if (counters & PMU_BIT(counter->number))
            call(cpu, SBI_START_COUNTER, counter->number, &value);
        else if (counter->live)
            stop(cpu, counter->number, 0);
    }
}

static bool read_count(const struct mshot_pmu_cpu *cpu, const struct mshot_pmu_counter *counter,
                       uint64_t *value)
{
    *value = pmu_get(cpu, SBI_HPMCOUNTER + counter->number);
    return true;
}

/* The core keeps the value in `raw`, from which `run` starts the counter. */
static void write_count(const struct mshot_pmu_cpu *cpu, const struct mshot_pmu_counter *counter,
                        uint64_t value)
{
    (void)cpu, (void)counter, (void)value;
}

static void release(const struct mshot_pmu_cpu *cpu, const struct mshot_pmu_counter *counter)
{
    stop(cpu, counter->number, FREE_IT);
}

static bool is_interrupting(const struct mshot_pmu_cpu *cpu)
{
    PMU_FOREACH(counter, cpu) {
        if (cpu->features &&
            pmu_is_past_overflow(&counter->shape, pmu_get(cpu, SBI_HPMCOUNTER + counter->number)))
            return true;
    }
    return false;
}

/* The firmware clears a counter's overflow bit as it starts it, but only once this is clear. */
static void acknowledge(const struct mshot_pmu_cpu *cpu)
{
    if (cpu->features)
        pmu_set(cpu, SBI_SIP | RISCV_CLEAR_BITS, RISCV_OVERFLOW_INTERRUPT);
}

const struct mshot_pmu_driver mshot_sbi_driver = {
    .generic = {1, 2, 4, 6},
    .modifiers = PMU_MODE_FLAGS,
    .probe = probe,
    .check = check,
    .describe = describe,
    .program = program,
    .run = run,
    .read = read_count,
    .release = release,
    .write = write_count,
    .is_interrupting = is_interrupting,
    .acknowledge = acknowledge,
};
