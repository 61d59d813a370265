/* A profile that holds several runs of one command. */
#ifndef FORMATS_PROFILE_RUNS_H
#define FORMATS_PROFILE_RUNS_H

#include "formats/profile/profile.h"

/* How many runs of the first source were read; at least 1. */
size_t profile_run_count(const struct profile *profile);

/* Divides weights and counts by that number, so that every sum is the mean of one run. */
void profile_average_runs(struct profile *profile);

#endif
