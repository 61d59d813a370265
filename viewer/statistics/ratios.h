/* Which quotients of two events mean something to a reader. */
#ifndef VIEWER_STATISTICS_RATIOS_H
#define VIEWER_STATISTICS_RATIOS_H

#include "formats/profile/event_name.h"

/* The ratio is factor × numerator ÷ denominator. */
struct event_ratio {
    double factor;
    const char *heading; /* of a column: "IPC" */
    const char *words;   /* after the number: " instructions per cycle" */
};

/* Events that count at different levels (:u and :k) have no ratio. */
bool event_ratio_find(const struct event_identity *numerator,
                      const struct event_identity *denominator, struct event_ratio *ratio);

#endif
