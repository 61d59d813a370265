/* How much of a measured cost may be chance. */
#include "viewer/statistics/sampling_error.h"

#include <math.h>

#define SCORE_95_PERCENT 1.959964
#define SCORE_CEILING    40.0 /* the normal tail is 0 in a double from here on */
#define BISECTIONS       50

static double square(double value)
{
    return value * value;
}

/* How many samples of equal weight would be as certain as these (Kish). */
static double effective_samples(const struct tally *tally)
{
    return tally->squares > 0 ? square((double)tally->weight) / tally->squares : 0;
}

double sampling_share(const struct tally *part, const struct tally *whole)
{
    return whole->weight ? (double)part->weight / (double)whole->weight : 0;
}

/* The variance of a ratio of sums, from the weights that were seen inside and outside the part. */
static double share_variance(const struct tally *part, const struct tally *whole)
{
    double share = sampling_share(part, whole);
    double outside = fmax(whole->squares - part->squares, 0);
    return (square(1 - share) * part->squares + square(share) * outside) /
           square((double)whole->weight);
}

double sampling_share_margin(const struct tally *part, const struct tally *whole)
{
    if (!whole->weight)
        return 1;
    double share = sampling_share(part, whole), variance = share_variance(part, whole);
    double samples = variance > 0 ? share * (1 - share) / variance : effective_samples(whole);

    /* Wilson's interval holds for few samples too. It is lopsided: give its longer side. */
    double pull = square(SCORE_95_PERCENT) / samples;
    double centre = (share + pull / 2) / (1 + pull);
    double radius = sqrt(pull * share * (1 - share) + square(pull) / 4) / (1 + pull);
    return radius + fabs(centre - share);
}

/* Each score takes the larger of two variances. The one that was seen misses a run that happened
 * to have no sample in the part. The one expected of an unchanged part misses a part whose
 * samples are heavier than the rest of its run. */
static double score(double change, double seen_variance, double expected_variance)
{
    double variance = fmax(seen_variance, expected_variance);
    return variance > 0 ? change / sqrt(variance) : 0;
}

double sampling_cost_score(const struct tally_pair *part, const struct tally_pair *whole)
{
    double before = (double)part->before.weight, after = (double)part->after.weight;
    double expected = 0;
    if (whole->before.weight && whole->after.weight) {
        double period_before = whole->before.squares / (double)whole->before.weight;
        double period_after = whole->after.squares / (double)whole->after.weight;
        expected = before * period_after + after * period_before;
    }
    return score(after - before, part->before.squares + part->after.squares, expected);
}

double sampling_share_score(const struct tally_pair *part, const struct tally_pair *whole)
{
    if (!whole->before.weight || !whole->after.weight)
        return 0;
    double before = sampling_share(&part->before, &whole->before);
    double after = sampling_share(&part->after, &whole->after);
    double n_before = effective_samples(&whole->before), n_after = effective_samples(&whole->after);
    double pooled = (before * n_before + after * n_after) / (n_before + n_after);
    return score(after - before,
                 share_variance(&part->before, &whole->before) +
                     share_variance(&part->after, &whole->after),
                 pooled * (1 - pooled) * (1 / n_before + 1 / n_after));
}

double sampling_critical_score(double risk, size_t comparisons)
{
    double tail = risk / (double)MAX_OF(comparisons, 1); /* Bonferroni */
    double low = 0, high = SCORE_CEILING;
    for (int i = 0; i < BISECTIONS; i++) {
        double middle = (low + high) / 2;
        if (erfc(middle / M_SQRT2) / 2 > tail)
            low = middle;
        else
            high = middle;
    }
    return high;
}
