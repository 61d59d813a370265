/* What each function cost in each run of one side. */
#ifndef VIEWER_DIFF_RUN_COSTS_H
#define VIEWER_DIFF_RUN_COSTS_H

#include "viewer/graph/graph.h"
#include "viewer/statistics/spread.h"

struct part_spread {
    struct spread events, share;
};

struct function_spread {
    struct part_spread self, total;
};

/* One for each function of the graph, for a layer whose runs have been averaged. The total of
 * function 0 is the whole's. The caller frees them. */
struct function_spread *run_costs_measure(const struct graph *graph, size_t layer);

#endif
