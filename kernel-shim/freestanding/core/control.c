/* Starts and stops the counters on all CPUs, and when one CPU sleeps, goes down or comes back. */
#include "kernel-shim/freestanding/core/core.h"

#define GOLDEN_RATIO_32 0x9e3779b9u

/* Stops the counters, except the shared ones if `keep_shared`, and brings the totals up to date. */
static void stop_counters(struct mshot_pmu_cpu *cpu, bool keep_shared)
{
    const struct mshot_pmu_driver *driver = cpu->driver;
    uint64_t live = 0, kept = 0;
    PMU_FOREACH(counter, cpu) {
        if (counter->live)
            live |= PMU_BIT(counter->number);
        if (counter->live && keep_shared && counter->shape.shared)
            kept |= PMU_BIT(counter->number);
    }
    if (!live)
        return;

    driver->run(cpu, kept);
    PMU_FOREACH(counter, cpu) {
        if (!counter->live)
            continue;
        mshot_pmu_accumulate(cpu, counter);
        if (!pmu_interrupts(counter))
            continue;
        if (cpu->late_interrupts < driver->most_pending_nmis &&
            pmu_is_past_overflow(&counter->shape, counter->raw))
            cpu->late_interrupts++;
        mshot_pmu_preload(cpu, counter); /* on some chips nothing else withdraws an overflow */
    }
    if (driver->acknowledge)
        driver->acknowledge(cpu);
    cpu->counting = false;

    PMU_FOREACH(counter, cpu) {
        if (!counter->live || kept & PMU_BIT(counter->number))
            continue;
        counter->live = false;
        if (driver->release)
            driver->release(cpu, counter);
    }
}

static enum mshot_pmu_status set_up_counter(struct mshot_pmu_cpu *cpu,
                                            struct mshot_pmu_counter *counter)
{
    enum mshot_pmu_status status =
        cpu->driver->program ? cpu->driver->program(cpu, counter) : MSHOT_PMU_OK;
    if (status)
        return status;
    /* The counter's old value is not written back. A P6 takes only 32 bits of it, and preloading
     * already accounts for what is left of the period. */
    if (pmu_interrupts(counter))
        mshot_pmu_preload(cpu, counter);
    else if (!cpu->driver->read(cpu, counter, &counter->raw))
        return MSHOT_PMU_ACCESS_DENIED;
    counter->live = true;
    return MSHOT_PMU_OK;
}

/* The registers may have been lost, so every counter is programmed again, except the shared ones
 * that kept running. */
static enum mshot_pmu_status start_counters(struct mshot_pmu_cpu *cpu,
                                            const struct mshot_pmu_config *config)
{
    if (cpu->counting || cpu->suspended || !cpu->used)
        return MSHOT_PMU_OK;
    uint64_t live = 0;
    PMU_FOREACH(counter, cpu) {
        if (counter->live)
            live |= PMU_BIT(counter->number);
    }
    cpu->driver->run(cpu, live);

    PMU_FOREACH(counter, cpu) {
        enum mshot_pmu_status status = counter->live ? MSHOT_PMU_OK : set_up_counter(cpu, counter);
        if (status) {
            stop_counters(cpu, false);
            return status;
        }
    }
    if (cpu->driver->acknowledge)
        cpu->driver->acknowledge(cpu);
    if (config->clock)
        mshot_pmu_throttle_restart(&cpu->throttle, config->clock());
    cpu->counting = true;
    cpu->driver->run(cpu, cpu->used);
    return MSHOT_PMU_OK;
}

static void publish_totals(struct mshot_pmu_cpu *cpu)
{
    PMU_FOREACH(counter, cpu) {
        if (counter->live)
            mshot_pmu_accumulate(cpu, counter);
        counter->published = counter->total;
    }
}

enum step {
    STEP_PLAN,
    STEP_RESET,
    STEP_START,
    STEP_STOP,
    STEP_PUBLISH,
};

struct step_request {
    struct mshot_pmu *pmu;
    enum step step;
};

static void run_step(void *argument)
{
    const struct step_request *request = argument;
    bool nested;
    struct mshot_pmu_cpu *cpu = mshot_pmu_enter(request->pmu, &nested);
    if (!cpu)
        return;
    switch (request->step) {
    case STEP_PLAN:
        cpu->status = mshot_pmu_plan(cpu, request->pmu->config);
        break;
    case STEP_RESET:
        cpu->driver->reset(cpu, false);
        break;
    case STEP_START:
        cpu->status = start_counters(cpu, request->pmu->config);
        break;
    case STEP_STOP:
        stop_counters(cpu, false);
        break;
    case STEP_PUBLISH:
        publish_totals(cpu);
        break;
    }
    mshot_pmu_leave(request->pmu, cpu, nested);
}

static enum mshot_pmu_status on_every_cpu(struct mshot_pmu *pmu, enum step step)
{
    const struct mshot_pmu_config *config = pmu->config;
    if (!config)
        return MSHOT_PMU_BAD_CONFIG;
    struct step_request request = {pmu, step};
    for (unsigned i = 0; i < config->cpu_count; i++)
        config->cpus[i].status = MSHOT_PMU_OK;
    if (config->broadcast)
        config->broadcast(run_step, &request);
    else
        run_step(&request);
    for (unsigned i = 0; i < config->cpu_count; i++)
        if (config->cpus[i].status)
            return config->cpus[i].status;
    return MSHOT_PMU_OK;
}

static void init_cpu(const struct mshot_pmu_config *config, unsigned index)
{
    struct mshot_pmu_cpu *cpu = &config->cpus[index];
    /* Volatile, or the compiler calls memset. */
    for (size_t i = 0; i < sizeof(*cpu); i++)
        ((volatile char *)cpu)[i] = 0;
    cpu->driver = config->driver;
    cpu->board = &config->board;
    cpu->index = index;
    cpu->cpu_count = config->cpu_count;
    cpu->random = GOLDEN_RATIO_32 * (index + 1);
    cpu->counter_count = config->event_count;
    for (unsigned i = 0; i < config->event_count; i++)
        cpu->counters[i].event = &config->events[i];
}

static bool is_complete(const struct mshot_pmu_config *config)
{
    if (config->cpu_count > 1 && (!config->current_cpu || !config->broadcast))
        return false;
    return config->driver && config->board.access && config->cpus && config->cpu_count &&
           config->events && config->event_count && config->event_count <= MSHOT_PMU_MAX_EVENTS;
}

enum mshot_pmu_status mshot_pmu_init(struct mshot_pmu *pmu, const struct mshot_pmu_config *config)
{
    pmu->config = NULL;
    pmu->started = false;
    if (!is_complete(config))
        return MSHOT_PMU_BAD_CONFIG;
    unsigned current = config->current_cpu ? config->current_cpu() : 0;
    if (current >= config->cpu_count || config->home_cpu >= config->cpu_count)
        return MSHOT_PMU_BAD_CPU;
    for (unsigned i = 0; i < config->cpu_count; i++)
        init_cpu(config, i);

    enum mshot_pmu_status status = mshot_pmu_plan(&config->cpus[current], config);
    if (!status)
        pmu->config = config;
    return status;
}

enum mshot_pmu_status mshot_pmu_start(struct mshot_pmu *pmu)
{
    if (pmu->started)
        return MSHOT_PMU_OK;
    /* CPUs may differ, so each must accept the events before any of them writes a register. */
    enum mshot_pmu_status status = on_every_cpu(pmu, STEP_PLAN);
    if (status)
        return status;
    if (pmu->config->driver->reset)
        on_every_cpu(pmu, STEP_RESET);
    pmu->started = true;
    status = on_every_cpu(pmu, STEP_START);
    if (status)
        mshot_pmu_stop(pmu);
    return status;
}

void mshot_pmu_stop(struct mshot_pmu *pmu)
{
    pmu->started = false;
    on_every_cpu(pmu, STEP_STOP);
}

uint64_t mshot_pmu_total(struct mshot_pmu *pmu, unsigned event)
{
    const struct mshot_pmu_config *config = pmu->config;
    if (on_every_cpu(pmu, STEP_PUBLISH) || event >= config->event_count)
        return 0;
    bool longest = config->events[event].flags & MSHOT_PMU_LONGEST;
    uint64_t total = 0;
    for (unsigned i = 0; i < config->cpu_count; i++) {
        uint64_t part = config->cpus[i].counters[event].published;
        total = longest ? MAX_OF(total, part) : total + part;
    }
    return total;
}

enum mshot_pmu_status mshot_pmu_zero(struct mshot_pmu *pmu)
{
    if (!pmu->config)
        return MSHOT_PMU_BAD_CONFIG;
    bool was_started = pmu->started;
    mshot_pmu_stop(pmu);
    for (unsigned i = 0; i < pmu->config->cpu_count; i++) {
        PMU_FOREACH(counter, &pmu->config->cpus[i]) {
            counter->total = counter->published = counter->unsampled = 0;
            counter->failed_reads = 0;
            counter->ended_a_period = false;
        }
    }
    return was_started ? mshot_pmu_start(pmu) : MSHOT_PMU_OK;
}

void mshot_pmu_suspend(struct mshot_pmu *pmu, enum mshot_pmu_absence absence)
{
    bool nested;
    struct mshot_pmu_cpu *cpu = mshot_pmu_enter(pmu, &nested);
    if (!cpu)
        return;
    cpu->suspended = true;
    stop_counters(cpu, absence == MSHOT_PMU_IDLE);
    if (absence == MSHOT_PMU_OFF)
        publish_totals(cpu); /* no broadcast will reach it */
    mshot_pmu_leave(pmu, cpu, nested);
}

enum mshot_pmu_status mshot_pmu_resume(struct mshot_pmu *pmu)
{
    bool nested;
    struct mshot_pmu_cpu *cpu = mshot_pmu_enter(pmu, &nested);
    if (!cpu)
        return pmu->config ? MSHOT_PMU_BAD_CPU : MSHOT_PMU_BAD_CONFIG;
    cpu->suspended = false;
    enum mshot_pmu_status status = MSHOT_PMU_OK;
    if (pmu->started && !cpu->planned) {
        status = mshot_pmu_plan(cpu, pmu->config);
        if (!status && cpu->driver->reset)
            cpu->driver->reset(cpu, true);
    }
    if (pmu->started && !status)
        status = start_counters(cpu, pmu->config);
    mshot_pmu_leave(pmu, cpu, nested);
    return status;
}

enum mshot_pmu_status mshot_pmu_read(struct mshot_pmu *pmu, unsigned event,
                                     struct mshot_pmu_reading *reading)
{
    if (!pmu->config)
        return MSHOT_PMU_BAD_CONFIG;
    if (event >= pmu->config->event_count)
        return MSHOT_PMU_BAD_EVENT;
    bool nested;
    struct mshot_pmu_cpu *cpu = mshot_pmu_enter(pmu, &nested);
    if (!cpu)
        return MSHOT_PMU_BAD_CPU;
    struct mshot_pmu_counter *counter = &cpu->counters[event];
    if (counter->live)
        mshot_pmu_accumulate(cpu, counter);
    reading->total = counter->total;
    reading->remainder = counter->unsampled;
    reading->failed_reads = counter->failed_reads;
    reading->timer_paced = counter->placed && !pmu_interrupts(counter);
    mshot_pmu_leave(pmu, cpu, nested);
    return MSHOT_PMU_OK;
}
