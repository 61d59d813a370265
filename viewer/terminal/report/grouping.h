/* What the rows of a report can be. */
#ifndef VIEWER_TERMINAL_REPORT_GROUPING_H
#define VIEWER_TERMINAL_REPORT_GROUPING_H

#include "base/error.h"
#include "formats/profile/profile.h"

enum grouping {
    BY_FUNCTION,
    BY_LINE,
    BY_MODULE,
    BY_THREAD,
    BY_PROCESS,
    BY_DATA,
    BY_COMMAND,
    BY_CGROUP,
    BY_WAIT,
    GROUPINGS,
};

extern const char *const grouping_names[GROUPINGS];

/* NULL means by function. */
struct error *report_parse_grouping(const char *name, enum grouping *grouping) MUST_USE;

/* Fails if the profile knows nothing of the kind, and says how to get one that does. */
struct error *report_check_grouping(const struct profile *profile, enum grouping grouping) MUST_USE;

#endif
