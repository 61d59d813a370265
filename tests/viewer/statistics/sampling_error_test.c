/* The statistics, against the values in vectors.json and against simulated runs whose truth is
 * known. */
#include "viewer/statistics/sampling_error.h"

#include <jansson.h>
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

static struct tally tally_from(const json_t *numbers)
{
    return (struct tally){(uint64_t)json_integer_value(json_array_get(numbers, 0)),
                          (uint64_t)json_integer_value(json_array_get(numbers, 1)),
                          json_number_value(json_array_get(numbers, 2))};
}

static struct tally_pair pair_from(const json_t *tallies)
{
    return (struct tally_pair){tally_from(json_array_get(tallies, 0)),
                               tally_from(json_array_get(tallies, 1))};
}

static void assert_value(const json_t *vector, const char *key, double got)
{
    const json_t *expected = json_object_get(vector, key);
    cr_assert(json_is_number(expected) && fabs(got - json_number_value(expected)) < 1e-6,
              "%s is %.9f in %s", key, got, json_dumps(vector, 0));
}

/* The page's tests read the same file. */
Test(sampling_error, agrees_with_the_shared_vectors)
{
    json_auto_t *file =
        json_load_file(TEST_SOURCE_DIR "/tests/viewer/statistics/vectors.json", 0, NULL);
    json_t *shares = json_object_get(file, "shares"), *changes = json_object_get(file, "changes"),
           *thresholds = json_object_get(file, "thresholds"), *vector;
    cr_assert(json_array_size(shares) && json_array_size(changes) && json_array_size(thresholds));
    size_t i;
    json_array_foreach(shares, i, vector)
    {
        struct tally part = tally_from(json_object_get(vector, "part"));
        struct tally whole = tally_from(json_object_get(vector, "whole"));
        assert_value(vector, "share", sampling_share(&part, &whole));
        assert_value(vector, "margin", sampling_share_margin(&part, &whole));
    }
    json_array_foreach(changes, i, vector)
    {
        struct tally_pair part = pair_from(json_object_get(vector, "part"));
        struct tally_pair whole = pair_from(json_object_get(vector, "whole"));
        assert_value(vector, "cost_score", sampling_cost_score(&part, &whole));
        assert_value(vector, "share_score", sampling_share_score(&part, &whole));
    }
    json_array_foreach(thresholds, i, vector)
    {
        double risk = json_number_value(json_object_get(vector, "risk"));
        size_t comparisons = (size_t)json_integer_value(json_object_get(vector, "comparisons"));
        assert_value(vector, "score", sampling_critical_score(risk, comparisons));
    }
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
