/* How far to trust a named profile: what was lost, cut, not sampled or left without a name. */
#ifndef FORMATS_PROFILE_TRUST_H
#define FORMATS_PROFILE_TRUST_H

#include "base/buffer.h"
#include "formats/profile/profile.h"
#include "formats/profile/unsampled.h"

#define TRUST_ALL_EVENTS UINT32_MAX

/* Counts of samples, unless the name says otherwise. */
struct trust {
    uint64_t samples, weight;
    uint64_t truncated;
    uint64_t unnamed; /* whose innermost function has no name */
    uint64_t by_instructions, by_frame_pointer, walked_in_kernel;
    /* These are of whole files, whatever the event. */
    uint64_t lost, overwritten, damaged_samples, damaged_blocks;
    bool counts_rows; /* those of the ring do, and one of wall-clock can be many samples */
    uint64_t throttlings, lost_records, unsampled_threads;
    uint64_t in_other_runs;     /* of a board, if they have more than the run that was read */
    struct unsampled unsampled; /* of whole files too, and empty for any other event than its own */
};

struct trust trust_measure(const struct profile *profile, uint32_t event);

/* That member alone, which takes no pass over the samples. */
struct unsampled trust_measure_unsampled(const struct profile *profile, uint32_t event);

/* What has no sample, as a fraction of what has one: a total or a function's cost may be too low
 * by that much of the total. Kernel time that is left out on purpose is not in it. 0 if the
 * recording cannot tell. */
double trust_doubt(const struct trust *trust);

/* The caches with which the event, or any event, was simulated; NULL if it is real. */
const char *trust_model(const struct profile *profile, uint32_t event);

/* Appends what a reader must know, such as "12 samples lost, 3 stacks (0.1%) truncated", and
 * returns whether there was anything. */
bool trust_describe(const struct trust *trust, struct buffer *out);

#endif
