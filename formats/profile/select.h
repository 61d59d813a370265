/* Drops the samples of a profile that the reader did not ask for. */
#ifndef FORMATS_PROFILE_SELECT_H
#define FORMATS_PROFILE_SELECT_H

#include "base/error.h"
#include "formats/profile/pattern.h"
#include "formats/profile/span.h"

/* An empty set allows every number. */
struct id_set {
    const int32_t *items;
    size_t count;
};

/* A zeroed one keeps everything. */
struct selection {
    struct span_request when;
    struct id_set pids, tids;
    const char *process_name;
    unsigned states; /* a bit for each enum wall_state that is wanted; 0 for all */
};

/* Applies to the last source, whose samples begin at `first_sample`. Marks go with their time. */
struct error *profile_select(struct profile *profile, size_t first_sample,
                             const struct selection *selection) MUST_USE;

/* The last two steps of that, for a reader that has chosen the source's span itself. */
void profile_select_samples(struct profile *profile, size_t first_sample,
                            const struct selection *selection);
void profile_select_marks(struct profile *profile);

/* Keeps, or drops, the samples that have a frame whose name matches. The profile must be named.
 * An inlined call counts even if the view leaves it out. */
void profile_select_by_name(struct profile *profile, const struct profile_view *view,
                            const struct name_pattern *pattern, bool keep);

#endif
