/* What samples add up to. Every reader counts with these. */
#ifndef FORMATS_PROFILE_COST_H
#define FORMATS_PROFILE_COST_H

#include "formats/profile/profile.h"

/* A set of samples. A zeroed one is empty. */
struct tally {
    uint64_t samples, weight;
    double squares; /* the sum of each sample's squared weight, for the sampling error */
};

/* The samples that ended in a frame, and all that passed through it. */
struct cost {
    struct tally self, total;
};

static inline void tally_add(struct tally *sum, const struct tally *more)
{
    sum->samples += more->samples;
    sum->weight += more->weight;
    sum->squares += more->squares;
}

static inline void tally_add_sample(struct tally *sum, const struct profile *profile,
                                    const struct profile_sample *sample)
{
    double weight = (double)sample->weight;
    uint64_t count = profile_sample_count(profile, sample);
    sum->samples += count;
    sum->weight += sample->weight;
    const struct profile_extra *extra = &profile->extras.items[sample->extra];
    sum->squares += profile->counts_are_weights ? weight * profile_count_unit(profile)
                    : extra->is_merged          ? extra->squares
                                                : weight * (weight / (double)count);
}

#endif
