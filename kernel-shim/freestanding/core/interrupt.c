/* Takes samples: on a counter's overflow, or on a timer for counters that have no interrupt. */
#include "kernel-shim/freestanding/core/core.h"

static void deliver(const struct mshot_pmu_config *config, const struct mshot_pmu_cpu *cpu,
                    const struct mshot_pmu_counter *counter,
                    const struct mshot_pmu_interrupted *where, uint64_t weight)
{
    struct mshot_pmu_sample sample;
    sample.where = where;
    sample.cpu = cpu->index;
    sample.event = (unsigned)(counter - cpu->counters);
    sample.weight = weight;
    sample.throttled = cpu->throttle.count;
    sample.timer_paced = !pmu_interrupts(counter);
    config->on_sample(&sample);
}

/* If `where` is NULL no sample is taken, and those that are due wait for the next interrupt. */
static void handle_overflows(const struct mshot_pmu_config *config, struct mshot_pmu_cpu *cpu,
                             const struct mshot_pmu_interrupted *where)
{
    uint32_t entered = config->clock ? config->clock() : 0;
    unsigned overflows = 0;

    /* A running counter would lose the events between reading it and loading it. */
    cpu->driver->run(cpu, 0);
    PMU_FOREACH(counter, cpu) {
        if (!pmu_interrupts(counter))
            continue;
        mshot_pmu_accumulate(cpu, counter);
        overflows += pmu_is_past_overflow(&counter->shape, counter->raw);
        uint64_t weight = where ? mshot_pmu_take_period(cpu, counter) : 0;
        if (weight)
            deliver(config, cpu, counter, where, weight);
    }
    /* An NMI from before the last stop may still be among those that are pending. */
    unsigned raised = MIN_OF(overflows + cpu->late_interrupts, cpu->driver->most_pending_nmis);
    cpu->late_interrupts = (uint8_t)(raised ? raised - 1 : 0);
    if (config->clock)
        mshot_pmu_throttle_account(&cpu->throttle, entered, config->clock());

    PMU_FOREACH(counter, cpu) {
        if (pmu_interrupts(counter))
            mshot_pmu_preload(cpu, counter);
    }
    cpu->driver->acknowledge(cpu);
    cpu->driver->run(cpu, cpu->used);
}

static void set_busy(struct mshot_pmu_cpu *cpu, bool busy)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    cpu->busy = busy;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

struct mshot_pmu_cpu *mshot_pmu_this_cpu(const struct mshot_pmu *pmu)
{
    const struct mshot_pmu_config *config = pmu->config;
    if (!config)
        return NULL;
    unsigned index = config->current_cpu ? config->current_cpu() : 0;
    return index < config->cpu_count ? &config->cpus[index] : NULL;
}

struct mshot_pmu_cpu *mshot_pmu_enter(const struct mshot_pmu *pmu, bool *nested)
{
    struct mshot_pmu_cpu *cpu = mshot_pmu_this_cpu(pmu);
    if (!cpu)
        return NULL;
    *nested = cpu->busy;
    set_busy(cpu, true);
    return cpu;
}

void mshot_pmu_leave(const struct mshot_pmu *pmu, struct mshot_pmu_cpu *cpu, bool nested)
{
    if (nested)
        return;
    set_busy(cpu, false);
    while (cpu->nmi_deferred) {
        set_busy(cpu, true);
        cpu->nmi_deferred = false;
        if (cpu->counting)
            handle_overflows(pmu->config, cpu, NULL);
        set_busy(cpu, false);
    }
}

bool mshot_pmu_interrupt(struct mshot_pmu *pmu, const struct mshot_pmu_interrupted *where)
{
    bool nested;
    struct mshot_pmu_cpu *cpu = mshot_pmu_enter(pmu, &nested);
    if (!cpu)
        return false;

    bool ours = cpu->counting && cpu->driver->is_interrupting && cpu->driver->is_interrupting(cpu);
    if (ours && nested) {
        cpu->nmi_deferred = true;
    } else if (ours) {
        handle_overflows(pmu->config, cpu, where);
    } else if (cpu->late_interrupts) {
        /* Kernels treat an NMI that nobody claims as a hardware failure. */
        cpu->late_interrupts--;
        ours = true;
    }
    mshot_pmu_leave(pmu, cpu, nested);
    return ours;
}

void mshot_pmu_tick(struct mshot_pmu *pmu, const struct mshot_pmu_interrupted *where)
{
    bool nested;
    struct mshot_pmu_cpu *cpu = mshot_pmu_enter(pmu, &nested);
    if (!cpu || nested)
        return;

    PMU_FOREACH(counter, cpu) {
        if (!counter->live || pmu_interrupts(counter))
            continue;
        mshot_pmu_accumulate(cpu, counter);
        uint64_t weight = counter->unsampled;
        if (counter->due && weight >= counter->due) {
            counter->unsampled = 0;
            deliver(pmu->config, cpu, counter, where, weight);
        }
    }
    mshot_pmu_leave(pmu, cpu, nested);
}
