/* Drops the samples of a profile that the reader did not ask for. */
#ifndef FORMATS_PROFILE_SELECT_H
#define FORMATS_PROFILE_SELECT_H

#include "base/error.h"
#include "formats/profile/frames.h"

/* An empty set allows every number. */
struct id_set {
    const int32_t *items;
    size_t count;
};

struct selection {
    uint64_t from_ns, to_ns; /* `to_ns` is not included */
    uint64_t last_ns;        /* before the source's last sample or moment */
    struct id_set pids, tids;
    unsigned states; /* a bit for each enum wall_state that is wanted; 0 for all */
};

/* Applies to the last source, whose samples begin at `first_sample`. Marks go with their time. */
void profile_select(struct profile *profile, size_t first_sample,
                    const struct selection *selection);

/* Keeps, or drops, the samples that have a frame whose name matches the extended regular
 * expression. The profile must be named. An inlined call counts even if the view leaves it out. */
struct error *profile_select_by_name(struct profile *profile, const struct profile_view *view,
                                     const char *pattern, bool keep) MUST_USE;

#endif
