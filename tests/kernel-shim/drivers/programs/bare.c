/* Runs a driver's real register access on bare metal, and tells QEMU whether all went well. It
 * polls, since routing the interrupt is a board's job. TARGET_H has what differs by machine. */
#include "kernel-shim/freestanding/pmu.h"

static struct mshot_pmu pmu;
static struct mshot_pmu_cpu cpu;
static struct mshot_pmu_event events[2];
static struct mshot_pmu_config config = {.events = events, .cpus = &cpu, .cpu_count = 1};
static uint64_t samples[2], weights[2];
static const struct mshot_pmu_interrupted where;

#include TARGET_H

#ifndef REFUSAL
#define REFUSAL MSHOT_PMU_OK
#endif

static void on_sample(const struct mshot_pmu_sample *sample)
{
    samples[sample->event]++;
    weights[sample->event] += sample->weight;
}

/* Made up, so that the emulator's speed decides nothing. */
static uint32_t ticks;

static uint32_t read_clock(void)
{
    return ticks;
}

static bool adds_up(unsigned event)
{
    struct mshot_pmu_reading reading;
    return !mshot_pmu_read(&pmu, event, &reading) &&
           weights[event] + reading.remainder == mshot_pmu_total(&pmu, event);
}

static bool passes(void)
{
    config.on_sample = on_sample;
    config.clock = read_clock;
    configure();
    enum mshot_pmu_status status = mshot_pmu_init(&pmu, &config);
    if (!status)
        status = mshot_pmu_start(&pmu);
    if (status || REFUSAL)
        return status == REFUSAL;
    for (ticks = 1; ticks <= ROUNDS; ticks++) {
        cause_events();
        if (ticks % 7 == 0 || ticks == ROUNDS)
            mshot_pmu_interrupt(&pmu, &where);
        if (ticks % 1001 == 0) {
            mshot_pmu_suspend(&pmu, MSHOT_PMU_IDLE);
            cause_events();
            mshot_pmu_resume(&pmu);
        }
    }
    mshot_pmu_stop(&pmu);
    return adds_up(0) && is_as_expected();
}

__attribute__((aligned(16))) char stack[8192];

void run(void);

void run(void)
{
    leave_emulator(passes());
}
