/* Adds up the like samples of a long recording while it is read, so that it needs memory for its
 * distinct stacks and not for each sample. A short recording is left as it is. */
#ifndef FORMATS_PROFILE_MERGE_H
#define FORMATS_PROFILE_MERGE_H

#include "formats/profile/intervals.h"

/* What a reader needs to know of when samples were taken. */
enum time_detail {
    TIME_OF_EACH,  /* nothing is merged */
    TIME_AS_FITS,  /* intervals as short as memory allows */
    TIME_INTERVAL, /* see `interval_ns` */
    TIME_UNUSED,
};

/* What it needs to know of the threads. */
enum thread_detail {
    THREADS_BY_NAME, /* and by run */
    THREADS_AS_FITS, /* by name only if there are very many */
    THREADS_SUMMED,  /* by name, and each thread's own sum is in the profile's `thread_sums` */
    THREADS_EACH,
};

struct merge_options {
    enum time_detail time;
    /* For TIME_INTERVAL: the length, which grows if `most_intervals` is not 0 and is exceeded. */
    uint64_t interval_ns, most_intervals;
    enum thread_detail threads;
    bool keeps_endings; /* leaves the last samples, and those before the first crash, as they are */
    size_t threshold;   /* so many samples are not yet merged; 0 is a default that suits `time` */
};

/* The extras are a sample's locations. */
struct merged_samples {
    uint64_t interval; /* its number; for an entry that stays as it is, a number of its own */
    uint32_t stack, thread, precise_location, data_location, allocation_location;
    uint16_t event, flags; /* the key ends here */
    uint64_t first_ns, last_ns;
    struct tally tally;
    bool is_several; /* entries */
    bool stays;      /* as it is, since it belongs to an ending */
};

struct sum_table {
    VEC(struct merged_samples) list;
    struct intern_index index;
    VEC(uint32_t) latest; /* by stack: the sum that it was last added to */
    uint64_t kept_apart;
};

struct merger {
    struct profile *profile;
    struct merge_options options;
    size_t first_sample, first_extra, next_moment;
    struct intervals intervals; /* their length is 0 for TIME_UNUSED */
    struct time_span seen;
    struct sum_table sums, thread_sums;
    VEC(uint32_t) nameless; /* by thread: the like one without IDs, plus 1 */
    size_t room;            /* for sums, before threads or intervals are merged */
    /* Until a timeline's merging begins: the samples that came with the first crash, and with the
     * first exit by such a signal. */
    struct {
        size_t first, end;
    } early_endings[2];
    size_t early_ending_count, last_count;
    bool has_begun, has_met_crash, has_met_kill;
};

/* Takes the samples that the profile's last source gains from now on. Each has an extra of its own,
 * or none. */
void merger_init(struct merger *merger, struct profile *profile,
                 const struct merge_options *options);

/* Call it whenever samples were added. It may take them out of the profile. */
void merger_take(struct merger *merger);

/* Puts them back, and releases the merger. */
void merger_finish(struct merger *merger);

#endif
