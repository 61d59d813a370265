/* The simulated caches, predictor and counters, each by itself. */
#include <stdlib.h>

#include <criterion/criterion.h>

#include "base/hash.h"
#include "base/macros.h"
#include "kernel-shim/sim/freestanding/cache.h"
#include "kernel-shim/sim/freestanding/counters.h"
#include "kernel-shim/sim/freestanding/predictor.h"

#define LINES 300

/* By the definition: a line is present if fewer than `ways` others of its set were used since. */
static bool misses_by_definition(uint64_t last_use[LINES], struct sim_cache_shape shape,
                                 uint64_t line, uint64_t now)
{
    unsigned newer = 0;
    for (uint64_t other = line % shape.sets; other < LINES; other += shape.sets)
        newer += last_use[other] > last_use[line];
    bool missed = !last_use[line] || newer >= shape.ways;
    last_use[line] = now;
    return missed;
}

Test(sim_model, a_cache_of_any_shape_drops_its_least_recently_used_line)
{
    const struct sim_cache_shape shapes[] = {{2, 1}, {4, 3}, {16, 8}, {11, 12}, {2, 64}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        struct sim_cache cache = sim_cache_layout(shapes[i], SIM_LINE_BITS);
        cache.tags = calloc(1, sim_cache_bytes(&cache));
        uint64_t last_use[LINES] = {0};
        for (uint64_t step = 1; step < 20000; step++) {
            uint64_t address = SIM_LINE_BYTES + hash_u64(step) % ((LINES - 2) * SIM_LINE_BYTES);
            unsigned size = 1u << step % 7;
            uint64_t first = address / SIM_LINE_BYTES, last = (address + size - 1) / SIM_LINE_BYTES;
            bool expected = misses_by_definition(last_use, shapes[i], first, 2 * step);
            expected |= misses_by_definition(last_use, shapes[i], last, 2 * step + 1);
            cr_assert_eq(sim_cache_misses(&cache, address, size), expected);
        }
        free(cache.tags);
    }
}

Test(sim_model, the_predictor_learns_patterns_and_not_chance)
{
    static struct sim_predictor regular, chance;
    unsigned loops = 0, calls = 0, coins = 0;
    for (uint64_t i = 0; i < 10000; i++) {
        loops += sim_mispredicts_direction(&regular, 0x1000, i % 7);
        calls += sim_mispredicts_target(&regular, 0x2000, 0x3000 + i % 3 * 16);
        coins += sim_mispredicts_direction(&chance, 0x1000, hash_u64(i) & 1);
    }
    cr_assert_lt(loops, 50);
    cr_assert_lt(calls, 10);
    cr_assert(coins > 4500 && coins < 5500);
}

static uint64_t samples, weights, at_even_events;

static void note_sample(unsigned event, uint64_t weight, void *where)
{
    cr_assert_eq(event, 0);
    samples++;
    weights += weight;
    at_even_events += *(const uint64_t *)where % 2 == 0;
}

static void count_events(uint64_t period, uint64_t seed, uint64_t count)
{
    const struct sim_plan plan = {.event_count = 1, .events = {{SIM_BRANCHES, period}}};
    cr_assert_eq(sim_counters_start(&plan, seed, note_sample), MSHOT_PMU_OK);
    for (uint64_t i = 0; i < count; i++)
        if (++sim_counters[SIM_BRANCHES] >= 0)
            sim_counters_overflow(SIM_BRANCHES, &i);
    cr_assert_eq(sim_counters_total(SIM_BRANCHES), count);
}

Test(sim_model, periods_are_jittered_so_that_no_loop_keeps_step_and_are_never_throttled)
{
    count_events(10, 1, 100000);
    cr_assert(samples > 9800 && samples < 10200);
    cr_assert(weights > 100000 - 20 && weights < 100000 + 20);
    cr_assert_float_eq((double)at_even_events / samples, 0.5, 0.03);
}

Test(sim_model, processes_shorter_than_a_period_get_their_share_of_samples)
{
    for (uint64_t seed = 0; seed < 4000; seed++)
        count_events(100, seed, 25);
    cr_assert(samples > 900 && samples < 1100);
}
