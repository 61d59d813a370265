/* Samples on the overflow of the cycle counter, through the kernel shim. */
#include "examples/firmware/common/counter.h"

static void on_sample(const struct mshot_pmu_sample *sample)
{
    samples_taken += !sample->cpu;
    mshot_sample_counter(sample->where->registers, (uint32_t)sample->weight, sample->throttled);
    after_sample();
}

static unsigned current_cpu(void)
{
    return MSHOT_CURRENT_CPU();
}

/* Counting starts while only the first CPU is up, and never stops. */
static void broadcast(void (*function)(void *), void *argument)
{
    function(argument);
}

/* QEMU switches between CPUs when a counter overflows, and even periods would starve one. */
static const struct mshot_pmu_event cycles = {
    .code = MSHOT_PMU_CYCLES,
    .period = MSHOT_PERIOD,
    .jitter = MSHOT_CPUS > 1 ? MSHOT_PERIOD / 3 : 0,
};
static struct mshot_pmu_cpu cpus[MSHOT_CPUS];
static struct mshot_pmu pmu;
static struct mshot_pmu_config config = {
    .events = &cycles,
    .event_count = 1,
    .cpus = cpus,
    .cpu_count = MSHOT_CPUS,
    .on_sample = on_sample,
    .clock = board_clock,
    .current_cpu = current_cpu,
    .broadcast = broadcast,
};

void counter_start(const struct mshot_pmu_driver *driver, const struct mshot_pmu_access *access)
{
    config.driver = driver;
    config.board.access = access;
    if (mshot_pmu_init(&pmu, &config) || mshot_pmu_start(&pmu))
        mshot_crash("cannot start the cycle counter");
}

void counter_join(void)
{
    if (mshot_pmu_resume(&pmu))
        mshot_crash("cannot start another CPU's cycle counter");
}

void counter_interrupt(const struct mshot_context *interrupted)
{
    struct mshot_pmu_interrupted where = {interrupted->pc, true, (void *)interrupted};
    mshot_pmu_interrupt(&pmu, &where);
}
