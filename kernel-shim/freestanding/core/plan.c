/* Checks the events against one CPU's hardware and gives each a counter. Writes no register. */
#include "kernel-shim/freestanding/core/core.h"

#define MAX_JITTER (UINT32_MAX >> 1)

static enum mshot_pmu_status check_modifiers(const struct mshot_pmu_driver *driver,
                                             const struct mshot_pmu_event *event)
{
    uint32_t wanted = event->flags & ~MSHOT_PMU_ONE_COUNTER;
    if (event->threshold)
        wanted |= PMU_HAS_THRESHOLD;
    if (event->tag)
        wanted |= PMU_HAS_TAG;
    if (event->unit)
        wanted |= PMU_HAS_UNIT;
    if (wanted & ~driver->modifiers || (wanted & PMU_MODE_FLAGS) == PMU_MODE_FLAGS)
        return MSHOT_PMU_BAD_MODIFIER;
    return MSHOT_PMU_OK;
}

static bool is_valid_period(const struct mshot_pmu_event *event)
{
    if (event->flags & MSHOT_PMU_LONGEST && event->period)
        return false;
    if (event->jitter && (event->jitter >= event->period || event->jitter > MAX_JITTER))
        return false;
    return event->period <= MSHOT_PMU_MAX_PERIOD;
}

static enum mshot_pmu_status find_candidates(const struct mshot_pmu_cpu *cpu,
                                             struct mshot_pmu_counter *counter,
                                             uint64_t *candidates)
{
    const struct mshot_pmu_event *event = counter->event;
    uint32_t generic = event->code - MSHOT_PMU_CYCLES;
    counter->code = generic < MSHOT_PMU_GENERIC_CODES ? cpu->driver->generic[generic] : event->code;
    if (counter->code == PMU_NO_EVENT)
        return MSHOT_PMU_BAD_EVENT;
    if (!is_valid_period(event))
        return MSHOT_PMU_BAD_PERIOD;
    enum mshot_pmu_status status = check_modifiers(cpu->driver, event);
    if (!status)
        status = cpu->driver->check(cpu, counter, candidates);
    if (status)
        return status;

    /* If every CPU read a bus's counter, the total would hold each event many times. */
    counter->placed = !counter->shape.shared || cpu->reads_shared;
    if (!counter->placed)
        return MSHOT_PMU_OK;
    *candidates &= cpu->present;
    if (!(event->flags & MSHOT_PMU_ONE_COUNTER))
        return *candidates ? MSHOT_PMU_OK : MSHOT_PMU_NO_COUNTER;
    *candidates &= event->counter < 64 ? PMU_BIT(event->counter) : 0;
    return *candidates ? MSHOT_PMU_OK : MSHOT_PMU_BAD_COUNTER;
}

static unsigned count_bits(uint64_t bits)
{
    unsigned count = 0;
    for (; bits; bits &= bits - 1)
        count++;
    return count;
}

/* Places the events in `waiting`, a bit for each, and takes a choice back when it blocks a later
 * event. The event with the fewest free counters goes first, so dead ends show early. */
static bool place(struct mshot_pmu_cpu *cpu, const uint64_t *candidates, unsigned waiting,
                  uint64_t claimed)
{
    if (!waiting)
        return !cpu->driver->accepts || cpu->driver->accepts(cpu);

    unsigned next = 0, fewest = UINT32_MAX;
    uint64_t all_free = 0;
    for (unsigned i = 0; i < cpu->counter_count; i++) {
        if (!(waiting >> i & 1))
            continue;
        uint64_t free = candidates[i] & ~cpu->used;
        all_free |= free;
        if (count_bits(free) < fewest) {
            fewest = count_bits(free);
            next = i;
        }
    }
    if (count_bits(all_free) < count_bits(waiting))
        return false;

    struct mshot_pmu_counter *counter = &cpu->counters[next];
    uint64_t bit = 1;
    for (unsigned number = 0; bit; number++, bit <<= 1) {
        if (!(candidates[next] & ~cpu->used & bit))
            continue;
        counter->number = (uint8_t)number;
        uint64_t claims = cpu->driver->claims ? cpu->driver->claims(cpu, counter) : 0;
        if (claims & claimed)
            continue;
        cpu->used |= bit;
        if (place(cpu, candidates, waiting & ~(1u << next), claimed | claims))
            return true;
        cpu->used &= ~bit;
    }
    return false;
}

static enum mshot_pmu_status describe(struct mshot_pmu_cpu *cpu,
                                      const struct mshot_pmu_config *config)
{
    PMU_FOREACH(counter, cpu) {
        cpu->driver->describe(cpu, counter);
        counter->due = counter->event->period;
        if (counter->event->jitter && !pmu_interrupts(counter))
            return MSHOT_PMU_BAD_PERIOD;
        if (counter->due && (!config->on_sample || (pmu_interrupts(counter) && !config->clock)))
            return MSHOT_PMU_BAD_CONFIG;
    }
    return MSHOT_PMU_OK;
}

enum mshot_pmu_status mshot_pmu_plan(struct mshot_pmu_cpu *cpu,
                                     const struct mshot_pmu_config *config)
{
    if (cpu->planned)
        return MSHOT_PMU_OK;
    cpu->reads_shared = cpu->index == config->home_cpu;
    enum mshot_pmu_status status = cpu->driver->probe(cpu);
    if (status)
        return status;
    if (cpu->board->counters)
        cpu->present &= cpu->board->counters;

    uint64_t candidates[MSHOT_PMU_MAX_EVENTS];
    unsigned waiting = 0;
    for (unsigned i = 0; i < cpu->counter_count; i++) {
        struct mshot_pmu_counter *counter = &cpu->counters[i];
        status = find_candidates(cpu, counter, &candidates[i]);
        if (status)
            return status;
        waiting |= (unsigned)counter->placed << i;
    }
    cpu->used = 0;
    if (!place(cpu, candidates, waiting, 0))
        return MSHOT_PMU_NO_COUNTER;
    status = describe(cpu, config);
    cpu->planned = !status;
    return status;
}
