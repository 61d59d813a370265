/* Why stacks were cut, where, and what would help. */
#ifndef FORMATS_PROFILE_CUTS_H
#define FORMATS_PROFILE_CUTS_H

#include "formats/profile/profile.h"

struct cut_words {
    const char *key; /* for JSON */
    const char *label;
    const char *advice; /* or NULL */
};

const struct cut_words *cut_words(enum mshot_cut cause);

/* The advice that fits a recording made on that route, or NULL. */
const char *cut_advice(enum mshot_cut cause, enum mshot_route route);

/* Of a truncated sample. A cause from a later version counts as unknown. */
static inline enum mshot_cut cut_of(uint32_t flags)
{
    uint32_t cause = (flags & MSHOT_SAMPLE_CUT) >> MSHOT_SAMPLE_CUT_SHIFT;
    return cause < MSHOT_CUT_CAUSES ? cause : MSHOT_CUT_UNKNOWN;
}

#define CUT_NO_FUNCTION UINT32_MAX

/* The stacks of a named profile that were cut for one cause in one function, their outermost. */
struct cut_place {
    enum mshot_cut cause;
    uint32_t function;
    uint64_t samples;
};

struct cuts {
    uint64_t samples[MSHOT_CUT_CAUSES];
    VEC(struct cut_place) places; /* the most frequent first */
};

void cuts_init(struct cuts *cuts, const struct profile *profile, uint32_t event);
void cuts_deinit(struct cuts *cuts);

#endif
