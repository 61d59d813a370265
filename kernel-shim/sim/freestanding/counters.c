/* The driver of the simulated counters. */
#include "kernel-shim/sim/freestanding/counters.h"

#include "base/hash.h"
#include "kernel-shim/freestanding/driver.h"

#define MAX_JITTER INT32_MAX

int64_t sim_counters[SIM_EVENTS];

/* Each event has a PMU to itself, and so a sequence of periods of its own: its samples are the same
 * whichever other events run. */
static struct unit {
    struct mshot_pmu pmu;
    struct mshot_pmu_config config;
    struct mshot_pmu_cpu cpu;
    struct mshot_pmu_event event;
    unsigned index;      /* in the plan */
    uint64_t head_start; /* events that the core was told of, and that never happened */
} units[SIM_EVENTS];

static struct unit *overflowed;
static sim_sample_handler *handler;
static uint32_t overflows;

static enum mshot_pmu_status probe(struct mshot_pmu_cpu *cpu)
{
    cpu->present = PMU_LOW_BITS(SIM_EVENTS);
    return MSHOT_PMU_OK;
}

static enum mshot_pmu_status check(const struct mshot_pmu_cpu *cpu,
                                   struct mshot_pmu_counter *counter, uint64_t *candidates)
{
    *candidates = PMU_BIT(counter->code) & cpu->present;
    return MSHOT_PMU_OK;
}

static void describe(const struct mshot_pmu_cpu *cpu, struct mshot_pmu_counter *counter)
{
    (void)cpu;
    pmu_shape_wrapping(&counter->shape, 64);
}

/* The program stands still while the core runs, so there is nothing to stop or to acknowledge. */
static void run(const struct mshot_pmu_cpu *cpu, uint64_t counters)
{
    (void)cpu, (void)counters;
}

static void acknowledge(const struct mshot_pmu_cpu *cpu)
{
    (void)cpu;
}

static bool read_count(const struct mshot_pmu_cpu *cpu, const struct mshot_pmu_counter *counter,
                       uint64_t *value)
{
    (void)cpu;
    *value = sim_counters[counter->number];
    return true;
}

static void write_count(const struct mshot_pmu_cpu *cpu, const struct mshot_pmu_counter *counter,
                        uint64_t value)
{
    (void)cpu;
    sim_counters[counter->number] = (int64_t)value;
}

static bool is_interrupting(const struct mshot_pmu_cpu *cpu)
{
    return sim_counters[cpu->counters[0].number] >= 0;
}

static const struct mshot_pmu_driver driver = {
    .generic = {PMU_NO_EVENT, SIM_INSTRUCTIONS, SIM_CACHE_MISSES, SIM_BRANCH_MISSES},
    .probe = probe,
    .check = check,
    .describe = describe,
    .run = run,
    .read = read_count,
    .write = write_count,
    .is_interrupting = is_interrupting,
    .acknowledge = acknowledge,
};

static const struct mshot_pmu_access no_registers;

/* A sample takes none of the simulated program's time, so this clock stands still in the handler,
 * and the core never throttles. */
static uint32_t clock_of_overflows(void)
{
    return overflows;
}

static void deliver(const struct mshot_pmu_sample *sample)
{
    handler(overflowed->index, sample->weight, sample->where->registers);
}

static enum mshot_pmu_status start_unit(const struct sim_planned_event *planned, unsigned index,
                                        uint64_t seed)
{
    if (planned->code >= SIM_EVENTS)
        return MSHOT_PMU_BAD_EVENT;
    struct unit *unit = &units[planned->code];
    unit->index = index;
    unit->event = (struct mshot_pmu_event){.code = planned->code,
                                           .period = planned->period,
                                           .jitter = MIN_OF(planned->period / 2, MAX_JITTER)};
    unit->config = (struct mshot_pmu_config){.driver = &driver,
                                             .board.access = &no_registers,
                                             .events = &unit->event,
                                             .event_count = 1,
                                             .cpus = &unit->cpu,
                                             .cpu_count = 1,
                                             .on_sample = deliver,
                                             .clock = clock_of_overflows};
    enum mshot_pmu_status status = mshot_pmu_init(&unit->pmu, &unit->config);
    if (!status)
        status = mshot_pmu_start(&unit->pmu);
    unit->head_start = planned->period ? hash_u64(seed + planned->code) % planned->period : 0;
    sim_counters[planned->code] += (int64_t)unit->head_start;
    return status;
}

enum mshot_pmu_status sim_counters_start(const struct sim_plan *plan, uint64_t seed,
                                         sim_sample_handler *on_sample)
{
    handler = on_sample;
    for (unsigned event = 0; event < SIM_EVENTS; event++)
        sim_counters[event] = INT64_MIN;
    enum mshot_pmu_status status = MSHOT_PMU_OK;
    for (unsigned i = 0; !status && i < plan->event_count; i++)
        status = start_unit(&plan->events[i], i, hash_u64(seed));
    return status;
}

void sim_counters_overflow(enum sim_event event, void *where)
{
    overflows++;
    overflowed = &units[event];
    mshot_pmu_interrupt(&overflowed->pmu, &(struct mshot_pmu_interrupted){.registers = where});
}

uint64_t sim_counters_total(enum sim_event event)
{
    return mshot_pmu_total(&units[event].pmu, 0) - units[event].head_start;
}
