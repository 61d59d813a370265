/* How much of a measured cost may be chance.
 *
 * Samples are taken to arrive independently, each standing for its own number of events. The
 * variance of a sum of them is then the sum of their squared weights, so a cost that rests on a
 * few heavy samples is less certain than the same cost in many light ones. */
#ifndef VIEWER_STATISTICS_SAMPLING_ERROR_H
#define VIEWER_STATISTICS_SAMPLING_ERROR_H

#include "formats/profile/cost.h"

/* The part's share of the whole's weight, from 0 to 1. */
double sampling_share(const struct tally *part, const struct tally *whole);

/* The true share is within this of the measured one 19 times in 20. It is on the same scale, and
 * is not 0 even for a share of 0 or 1. */
double sampling_share_margin(const struct tally *part, const struct tally *whole);

/* The same part of two runs. */
struct tally_pair {
    struct tally before, after;
};

/* By how many standard errors the part grew (above 0) or shrank: in events, or as a share. */
double sampling_cost_score(const struct tally_pair *part, const struct tally_pair *whole);
double sampling_share_score(const struct tally_pair *part, const struct tally_pair *whole);

/* The score that chance exceeds with probability `risk` in any of `comparisons` tries. */
double sampling_critical_score(double risk, size_t comparisons);

#endif
