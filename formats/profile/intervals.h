/* A profile's time, cut into equal intervals that begin at round times of day. */
#ifndef FORMATS_PROFILE_INTERVALS_H
#define FORMATS_PROFILE_INTERVALS_H

#include "formats/profile/cost.h"

struct intervals {
    uint64_t length_ns;
    uint64_t origin_ns; /* the local calendar's time at the profile's time 0; 0 if it has no date */
};

/* `zero_unix_ns` may be 0. */
struct intervals intervals_of(uint64_t zero_unix_ns, uint64_t length_ns);

/* The next of 1 ms, 5 ms, 10 ms … 30 s, 1 min … 12 h, 1 day … Each divides all that follow. */
uint64_t intervals_longer_length(uint64_t length_ns);

static inline uint64_t intervals_number(const struct intervals *intervals, uint64_t time_ns)
{
    return (intervals->origin_ns + time_ns) / intervals->length_ns;
}

/* How many the span touches. */
uint64_t intervals_count(const struct intervals *intervals, struct time_span span);

/* Lengthens them until the span touches at most `most`, or 2. */
void intervals_fit(struct intervals *intervals, struct time_span span, uint64_t most);

/* The first is cut at the profile's time 0. */
struct time_span intervals_span(const struct intervals *intervals, uint64_t number);

/* From the first to the last sample of the event, or of TRUST_ALL_EVENTS. */
struct time_span profile_sampled_span(const struct profile *profile, uint32_t event);

/* Those of an entry's samples that lie in the span. Merged ones go with the first of them. */
struct tally tally_of_span(const struct profile *profile, const struct profile_sample *sample,
                           struct time_span span);

/* Puts the times of all sources on one calendar, if each has a date. The samples of source N begin
 * at first_samples[N]. */
void profile_join_calendars(struct profile *profile, const size_t *first_samples);

/* The Unix time at the profile's time 0; or 0, unless all its times count from one known moment. */
uint64_t profile_zero_unix_ns(const struct profile *profile);

/* The longest interval within which samples were merged; 0 if each has its own time. */
uint64_t profile_merged_ns(const struct profile *profile);

#endif
