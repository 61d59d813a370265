/* A profile that holds several runs of one command. */
#include "formats/profile/runs.h"

#include "base/cleanup.h"
#include "base/map.h"

size_t profile_run_count(const struct profile *profile)
{
    size_t count = 0;
    if (profile->sources.count && !profile->sources.items[0].is_one_span)
        VEC_FOREACH(run, &profile->sources.items[0].runs)
            count += run->was_read;
    return MAX_OF(count, 1);
}

void profile_average_runs(struct profile *profile)
{
    size_t runs = profile_run_count(profile);
    if (runs == 1)
        return;
    /* A weight may be as small as 1, so what does not divide is carried to the next sample. */
    CLEANUP(map_deinit) struct map remainders = {0};
    VEC_FOREACH(sample, &profile->samples) {
        uint64_t *remainder = &map_insert(&remainders, sample->event)->value;
        uint64_t carried = *remainder + sample->weight % runs;
        sample->weight = sample->weight / runs + carried / runs;
        *remainder = carried % runs;
        profile->extras.items[sample->extra].squares /= (double)runs * (double)runs;
    }
    VEC_FOREACH(event, &profile->events)
        event->count = (event->count + runs / 2) / runs;
}
