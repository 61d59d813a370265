/* The arithmetic of totals and periods, for a counter of any width and overflow bit. A lap is the
 * run from one preload to the next overflow; a long period takes several laps. */
#include "kernel-shim/freestanding/core/core.h"

void mshot_pmu_accumulate(const struct mshot_pmu_cpu *cpu, struct mshot_pmu_counter *counter)
{
    uint64_t raw;
    if (!cpu->driver->read(cpu, counter, &raw)) {
        counter->failed_reads++;
        return;
    }
    uint64_t events = (raw - counter->raw) & counter->shape.mask;
    if (pmu_has_flag(counter, MSHOT_PMU_LONGEST))
        events = raw > counter->total ? raw - counter->total : 0;
    counter->raw = raw;
    counter->total += events;
    counter->unsampled += events;
    if (counter->due && counter->unsampled >= counter->due)
        counter->ended_a_period = true;
}

void mshot_pmu_preload(const struct mshot_pmu_cpu *cpu, struct mshot_pmu_counter *counter)
{
    uint64_t lap = counter->shape.longest_lap;
    if (counter->due) {
        /* A sample that fell due where none could be taken comes with the next event. */
        uint64_t left = counter->due > counter->unsampled ? counter->due - counter->unsampled : 1;
        lap = MIN_OF(lap, left);
    }
    counter->raw = (counter->shape.overflow_at - lap) & counter->shape.mask;
    cpu->driver->write(cpu, counter, counter->raw);
}

/* By shifts, since a 32-bit machine would call a library to divide. The quotient is small. */
static uint64_t remainder_of(uint64_t value, uint64_t divisor)
{
    uint64_t multiple = divisor;
    while (multiple <= value >> 1)
        multiple <<= 1;
    for (; value >= divisor; multiple >>= 1)
        if (value >= multiple)
            value -= multiple;
    return value;
}

static uint32_t next_random(uint32_t *state)
{
    *state ^= *state << 13;
    *state ^= *state >> 17;
    return *state ^= *state << 5;
}

static uint64_t next_period(struct mshot_pmu_cpu *cpu, const struct mshot_pmu_event *event)
{
    uint64_t period = event->period;
    if (event->jitter) {
        uint64_t choices = 2 * (uint64_t)event->jitter + 1;
        period += (next_random(&cpu->random) * choices >> 32) - event->jitter;
    }
    for (unsigned i = 0; i < cpu->throttle.doublings && period < MSHOT_PMU_MAX_PERIOD; i++)
        period *= 2;
    return period;
}

uint64_t mshot_pmu_take_period(struct mshot_pmu_cpu *cpu, struct mshot_pmu_counter *counter)
{
    if (!counter->due || counter->unsampled < counter->due)
        return 0;
    /* The skid counts towards the next period. Whole periods that passed before the handler ran
     * have no PC of their own, so they go to this sample's weight. */
    uint64_t next = next_period(cpu, counter->event);
    uint64_t carried = remainder_of(counter->unsampled - counter->due, next);
    uint64_t weight = counter->unsampled - carried;
    counter->unsampled = carried;
    counter->due = next;
    return weight;
}
