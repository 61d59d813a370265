/* How much of a difference between two sets of runs may be chance, going by their spread. */
#ifndef VIEWER_STATISTICS_SPREAD_H
#define VIEWER_STATISTICS_SPREAD_H

#include <stddef.h>

/* One value for each run. A zeroed one has none. */
struct spread {
    size_t count;
    double mean, squared_deviations;
};

void spread_add(struct spread *spread, double value);

/* The chance that sets of like runs differ by this much or more, in the same direction: Student's
 * test, with one variance for both. It is 0 if there are too few runs to have a spread. */
double spread_chance(const struct spread *before, const struct spread *after);

#endif
