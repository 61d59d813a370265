/* A profile's time, cut into equal intervals. */
#include "formats/profile/intervals.h"

#include "base/calendar.h"
#include "formats/profile/trust.h"
#include "formats/profile/wall_clock.h"

struct intervals intervals_of(uint64_t zero_unix_ns, uint64_t length_ns)
{
    uint64_t offset = zero_unix_ns > NS_PER_DAY ? (uint64_t)calendar_offset_ns(zero_unix_ns) : 0;
    return (struct intervals){length_ns, zero_unix_ns + offset};
}

uint64_t intervals_longer_length(uint64_t length_ns)
{
    static const uint64_t lengths[] = {
        NS_PER_MS,          5 * NS_PER_MS,      10 * NS_PER_MS, 50 * NS_PER_MS,
        100 * NS_PER_MS,    500 * NS_PER_MS,    NS_PER_SECOND,  5 * NS_PER_SECOND,
        10 * NS_PER_SECOND, 30 * NS_PER_SECOND, NS_PER_MINUTE,  5 * NS_PER_MINUTE,
        10 * NS_PER_MINUTE, 30 * NS_PER_MINUTE, NS_PER_HOUR,    3 * NS_PER_HOUR,
        6 * NS_PER_HOUR,    12 * NS_PER_HOUR,   NS_PER_DAY};
    for (size_t i = 0; i < COUNT_OF(lengths); i++)
        if (lengths[i] > length_ns)
            return lengths[i];
    return length_ns > UINT64_MAX / 2 ? UINT64_MAX : 2 * length_ns;
}

uint64_t intervals_count(const struct intervals *intervals, struct time_span span)
{
    if (time_span_is_empty(span))
        return 0;
    return intervals_number(intervals, span.to_ns - 1) - intervals_number(intervals, span.from_ns) +
           1;
}

void intervals_fit(struct intervals *intervals, struct time_span span, uint64_t most)
{
    while (intervals->length_ns < UINT64_MAX && intervals_count(intervals, span) > MAX_OF(most, 2))
        intervals->length_ns = intervals_longer_length(intervals->length_ns);
}

struct time_span intervals_span(const struct intervals *intervals, uint64_t number)
{
    uint64_t from = number * intervals->length_ns, origin = intervals->origin_ns;
    return (struct time_span){MAX_OF(from, origin) - origin, from + intervals->length_ns - origin};
}

struct time_span profile_sampled_span(const struct profile *profile, uint32_t event)
{
    struct time_span span = {0};
    VEC_FOREACH(sample, &profile->samples) {
        if (event == TRUST_ALL_EVENTS || sample->event == event)
            time_span_cover(&span, sample->time_ns, wall_clock_last_time(profile, sample));
    }
    return span;
}

struct tally tally_of_span(const struct profile *profile, const struct profile_sample *sample,
                           struct time_span span)
{
    struct tally tally = {0};
    uint64_t step = wall_clock_step(profile, sample);
    if (step) {
        uint64_t count = wall_clock_count_before(profile, sample, span.to_ns) -
                         wall_clock_count_before(profile, sample, span.from_ns);
        tally = (struct tally){count, count * step, (double)count * (double)step * (double)step};
    } else if (sample->time_ns >= span.from_ns && sample->time_ns < span.to_ns) {
        tally_add_sample(&tally, profile, sample);
    }
    return tally;
}

static void shift_source(struct profile *profile, uint32_t number, size_t first, size_t end,
                         uint64_t zero_unix_ns)
{
    struct profile_source *source = &profile->sources.items[number];
    uint64_t shift = source->zero_unix_ns - zero_unix_ns;
    source->zero_unix_ns = zero_unix_ns;
    if (!time_span_is_empty(source->span))
        source->span = (struct time_span){source->span.from_ns + shift,
                                          MIN_OF(source->span.to_ns, UINT64_MAX - shift) + shift};
    source->extent.from_ns += shift;
    source->extent.to_ns += shift;
    for (size_t i = first; i < end; i++)
        profile->samples.items[i].time_ns += shift;
    VEC_FOREACH(moment, &profile->moments)
        moment->time_ns += moment->source == number ? shift : 0;
}

void profile_join_calendars(struct profile *profile, const size_t *first_samples)
{
    uint64_t earliest = UINT64_MAX;
    VEC_FOREACH(source, &profile->sources)
        earliest = MIN_OF(earliest, source->zero_unix_ns);
    for (uint32_t i = 0; earliest && i < profile->sources.count; i++)
        shift_source(profile, i, first_samples[i],
                     i + 1 < profile->sources.count ? first_samples[i + 1] : profile->samples.count,
                     earliest);
}

uint64_t profile_zero_unix_ns(const struct profile *profile)
{
    VEC_FOREACH(source, &profile->sources) {
        if (source->zero_unix_ns != profile->sources.items[0].zero_unix_ns)
            return 0;
    }
    return profile->sources.count ? profile->sources.items[0].zero_unix_ns : 0;
}

uint64_t profile_merged_ns(const struct profile *profile)
{
    uint64_t longest = 0;
    VEC_FOREACH(source, &profile->sources)
        longest = MAX_OF(longest, source->merged_ns);
    return longest;
}
