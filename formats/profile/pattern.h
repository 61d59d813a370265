/* The one rule by which a user's text picks names.
 *
 * Text that equals a whole shown name, or is no valid expression, is sought as it stands. Any other
 * is a POSIX extended expression, which also knows \d. Either may match a part of a name.
 * viewer/html/app/model/pattern.js has the same rule for the pictures. */
#ifndef FORMATS_PROFILE_PATTERN_H
#define FORMATS_PROFILE_PATTERN_H

#include <regex.h>

#include "formats/profile/frames.h"

/* A zeroed one has no text. */
struct name_pattern {
    const char *text; /* which must outlive it */
    bool is_valid;    /* as an expression */
    bool is_a_name;
    regex_t regex;
};

void name_pattern_init(struct name_pattern *pattern, const char *text);
void name_pattern_deinit(struct name_pattern *pattern);

/* Tell it of every shown name, or of every named profile, before it is matched. */
void name_pattern_meet_name(struct name_pattern *pattern, const char *name);
void name_pattern_meet_profile(struct name_pattern *pattern, const struct profile *profile,
                               const struct profile_view *view);

static inline bool name_pattern_is_literal(const struct name_pattern *pattern)
{
    return pattern->is_a_name || !pattern->is_valid;
}

bool name_pattern_matches(const struct name_pattern *pattern, const char *name);

#endif
