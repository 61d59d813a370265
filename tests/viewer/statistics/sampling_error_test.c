/* The statistics, against textbook values and against simulated runs whose truth is known. */
#include "viewer/statistics/sampling_error.h"

#include <math.h>

#include <criterion/criterion.h>

#include "tests/support/random.h"

#define RUNS 2000

static struct tally equal_samples(uint64_t count, uint64_t weight)
{
    return (struct tally){count, count * weight, (double)count * (double)(weight * weight)};
}

/* A Poisson number of samples, from the gaps between them. */
static struct tally simulate(uint64_t *seed, double events, uint64_t period)
{
    uint64_t count = 0;
    for (double at = 0;
         (at -= log((double)(random_next(seed) | 1) / 0x1p64)) < events / (double)period;)
        count++;
    return equal_samples(count, period);
}

static struct tally sum(struct tally a, struct tally b)
{
    tally_add(&a, &b);
    return a;
}

Test(sampling_error, margin_is_wilsons_for_equal_weights)
{
    struct tally whole = equal_samples(100, 7), half = equal_samples(50, 7), none = {0};
    cr_assert_float_eq(sampling_share_margin(&half, &whole), 0.0962, 1e-4);
    cr_assert_float_eq(sampling_share_margin(&none, &whole), 0.0370, 1e-4);
    cr_assert_float_eq(sampling_share_margin(&whole, &whole), 0.0370, 1e-4);
}

Test(sampling_error, critical_scores_are_the_normal_quantiles)
{
    cr_assert_float_eq(sampling_critical_score(0.025, 1), 1.95996, 1e-4);
    cr_assert_float_eq(sampling_critical_score(0.005, 5), 3.09023, 1e-4);
}

Test(sampling_error, margin_covers_the_truth_when_a_part_has_few_heavy_samples)
{
    uint64_t seed = 1;
    int covered = 0;
    for (int run = 0; run < RUNS; run++) {
        struct tally part = simulate(&seed, 3000, 150);
        struct tally whole = sum(part, simulate(&seed, 7000, 20));
        covered +=
            fabs(sampling_share(&part, &whole) - 0.3) <= sampling_share_margin(&part, &whole);
    }
    cr_assert(covered > 0.94 * RUNS && covered < 0.99 * RUNS, "%d of %d", covered, RUNS);
}

Test(sampling_error, an_unchanged_cost_rarely_scores_high_whatever_the_periods)
{
    static const uint64_t periods[][2] = {{10, 10}, {10, 1000}, {1000, 10}};
    const double critical = sampling_critical_score(0.005, 1);
    uint64_t seed = 2;
    for (size_t i = 0; i < COUNT_OF(periods); i++) {
        int cost_alarms = 0, share_alarms = 0;
        for (int run = 0; run < RUNS; run++) {
            struct tally_pair part = {simulate(&seed, 500, periods[i][0]),
                                      simulate(&seed, 500, periods[i][1])};
            struct tally_pair whole = {sum(part.before, simulate(&seed, 8000, periods[i][0])),
                                       sum(part.after, simulate(&seed, 8000, periods[i][1]))};
            cost_alarms += fabs(sampling_cost_score(&part, &whole)) > critical;
            share_alarms += fabs(sampling_share_score(&part, &whole)) > critical;
        }
        cr_assert_leq(cost_alarms, RUNS / 60, "periods %zu: %d", i, cost_alarms);
        cr_assert_leq(share_alarms, RUNS / 60, "periods %zu: %d", i, share_alarms);
    }
}

Test(sampling_error, the_same_growth_counts_for_less_in_fewer_samples)
{
    struct tally_pair many = {equal_samples(1000, 1), equal_samples(1500, 1)};
    struct tally_pair few = {equal_samples(10, 100), equal_samples(15, 100)};
    cr_assert_float_eq(sampling_cost_score(&many, &many), 10, 1e-9);
    cr_assert_float_eq(sampling_cost_score(&few, &few), 1, 1e-9);
    cr_assert_eq(sampling_share_score(&many, &many), 0);
}
