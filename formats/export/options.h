/* What the formats with one weight for each sample are told. */
#ifndef FORMATS_EXPORT_OPTIONS_H
#define FORMATS_EXPORT_OPTIONS_H

#include "formats/profile/calltree.h"

struct export_options {
    struct profile_view view;
    bool by_samples; /* weigh by samples, not by events */
    const char *title;
};

/* In the profile's units: see profile_count_unit(). */
static inline uint64_t export_weight(const struct profile *profile,
                                     const struct export_options *options,
                                     const struct profile_sample *sample)
{
    return options->by_samples ? profile_sample_count(profile, sample) : sample->weight;
}

static inline bool export_weighs_time(const struct profile *profile,
                                      const struct export_options *options)
{
    return !options->by_samples &&
           profile->events.items[options->view.event].flags & MSHOT_EVENT_IS_TIME;
}

#endif
