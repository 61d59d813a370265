/* RISC-V's hardware performance counters in machine mode. With Sscofpmf they interrupt. */
#include "kernel-shim/freestanding/drivers/riscv.h"

#define OVERFLOWED         PMU_BIT(63)
#define INHIBIT_MACHINE    PMU_BIT(62)
#define INHIBIT_SUPERVISOR PMU_BIT(61)
#define INHIBIT_USER       PMU_BIT(60)

/* mcycle and minstret cannot interrupt. Touching an absent counter may trap, so a board that has
 * more than these says so. */
#define PROGRAMMABLE_COUNTERS 0xfffffff8u
#define DEFAULT_COUNTERS      0x78u

#define NARROWEST_COUNTER_BITS 16

static unsigned counter_bits(const struct mshot_pmu_cpu *cpu)
{
    return cpu->board->counter_bits ? cpu->board->counter_bits : 64;
}

static enum mshot_pmu_status probe(struct mshot_pmu_cpu *cpu)
{
    if (counter_bits(cpu) < NARROWEST_COUNTER_BITS || counter_bits(cpu) > 64)
        return MSHOT_PMU_BAD_CONFIG;
    cpu->present = cpu->board->counters ? PROGRAMMABLE_COUNTERS : DEFAULT_COUNTERS;
    cpu->features = (uint32_t)pmu_get(cpu, RISCV_HAS_SSCOFPMF);
    return MSHOT_PMU_OK;
}

static enum mshot_pmu_status check(const struct mshot_pmu_cpu *cpu,
                                   struct mshot_pmu_counter *counter, uint64_t *candidates)
{
    *candidates = cpu->present;
    return riscv_check_use(cpu, counter);
}

static void describe(const struct mshot_pmu_cpu *cpu, struct mshot_pmu_counter *counter)
{
    riscv_shape(cpu, &counter->shape, counter_bits(cpu));
}

static uint64_t selector(const struct mshot_pmu_counter *counter)
{
    return counter->code | (pmu_counts_user(counter) ? 0 : INHIBIT_USER) |
           (pmu_counts_kernel(counter) ? 0 : INHIBIT_MACHINE | INHIBIT_SUPERVISOR);
}

static void set_selector(const struct mshot_pmu_cpu *cpu, const struct mshot_pmu_counter *counter,
                         uint64_t value)
{
    pmu_set(cpu, (RISCV_MHPMEVENT + counter->number) | (cpu->features ? 0 : RISCV_LOWER_HALF),
            value);
}

static enum mshot_pmu_status program(const struct mshot_pmu_cpu *cpu,
                                     const struct mshot_pmu_counter *counter)
{
    set_selector(cpu, counter, selector(counter));
    if (cpu->features)
        pmu_set(cpu, RISCV_MIE | RISCV_SET_BITS, RISCV_OVERFLOW_INTERRUPT);
    return MSHOT_PMU_OK;
}

static bool read_count(const struct mshot_pmu_cpu *cpu, const struct mshot_pmu_counter *counter,
                       uint64_t *value)
{
    *value = pmu_get(cpu, RISCV_MHPMCOUNTER + counter->number);
    return true;
}

static void write_count(const struct mshot_pmu_cpu *cpu, const struct mshot_pmu_counter *counter,
                        uint64_t value)
{
    pmu_set(cpu, RISCV_MHPMCOUNTER + counter->number, value);
}

static bool has_wrapped(const struct mshot_pmu_cpu *cpu)
{
    PMU_FOREACH(counter, cpu) {
        if (pmu_is_past_overflow(&counter->shape,
                                 pmu_get(cpu, RISCV_MHPMCOUNTER + counter->number)))
            return true;
    }
    return false;
}

static void run(const struct mshot_pmu_cpu *cpu, uint64_t counters)
{
    if (counters != cpu->used)
        pmu_set(cpu, RISCV_MCOUNTINHIBIT | RISCV_SET_BITS, cpu->used & ~counters);
    if (!counters)
        return;
    pmu_set(cpu, RISCV_MCOUNTINHIBIT | RISCV_CLEAR_BITS, counters);
    /* QEMU's counters run on while inhibited and drop an overflow that falls in that time, which
     * would end the sampling. On hardware this at most raises what is pending anyway. */
    if (cpu->features && has_wrapped(cpu))
        pmu_set(cpu, RISCV_MIP | RISCV_SET_BITS, RISCV_OVERFLOW_INTERRUPT);
}

static void release(const struct mshot_pmu_cpu *cpu, const struct mshot_pmu_counter *counter)
{
    set_selector(cpu, counter, 0);
}

static bool is_interrupting(const struct mshot_pmu_cpu *cpu)
{
    if (!cpu->features)
        return false;
    PMU_FOREACH(counter, cpu) {
        if (pmu_get(cpu, RISCV_MHPMEVENT + counter->number) & OVERFLOWED)
            return true;
    }
    return has_wrapped(cpu);
}

static void acknowledge(const struct mshot_pmu_cpu *cpu)
{
    if (!cpu->features)
        return;
    pmu_set(cpu, RISCV_MIP | RISCV_CLEAR_BITS, RISCV_OVERFLOW_INTERRUPT);
    /* While its overflow bit is set, a counter raises no interrupt. */
    PMU_FOREACH(counter, cpu) {
        set_selector(cpu, counter, selector(counter));
    }
}

/* The architecture names no event: these two are QEMU's, and a chip's own go by their codes. */
const struct mshot_pmu_driver mshot_riscv_driver = {
    .generic = {0x01, 0x02, PMU_NO_EVENT, PMU_NO_EVENT},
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
