/* What grew and shrank between the two layers of a graph, and whether chance explains it. */
#ifndef VIEWER_DIFF_COMPARISON_H
#define VIEWER_DIFF_COMPARISON_H

#include "base/error.h"
#include "viewer/graph/graph.h"

enum {
    LAYER_BEFORE,
    LAYER_AFTER
};

struct change {
    struct tally_pair cost;
    double before, after; /* what is compared: events, or shares from 0 to 1 */
    bool beyond_noise;
};

struct function_change {
    const struct graph_function *function;
    struct change self, total;
};

struct comparison {
    const struct graph *graph;
    bool normalize;        /* compare shares, not events */
    double critical_score; /* what a part must reach to be beyond noise */
    struct change whole;   /* always in events */
    bool is_exact;         /* the whole is by a simulator's counts, and not by samples */
    struct cost *nodes[2]; /* by layer */
    VEC(struct function_change) functions; /* those that changed, the clearest first */
};

/* Refuses layers of unlike events. The graph must outlive the comparison, which starts zeroed. */
struct error *comparison_init(struct comparison *comparison, const struct graph *graph,
                              bool normalize) MUST_USE;
void comparison_deinit(struct comparison *comparison);

#define AUTO_COMPARISON CLEANUP(comparison_deinit)

/* All of one side, with the exact count as its weight if that is what is compared. */
struct tally comparison_total(const struct comparison *comparison, size_t layer);

/* The change in all that runs in or under a node. */
struct change comparison_of_node(const struct comparison *comparison, size_t node);

/* A cost that grew beyond noise. */
struct regression {
    const struct graph_function *function; /* NULL for the whole */
    double percent; /* of the whole before; or points of share, if shares are compared */
};

/* Looks for growth by more than `limit_percent`: in the whole unless shares are compared, and then
 * in each function, of which it reports the worst. An exact whole decides alone, since a test of
 * samples could fail by chance. */
bool comparison_find_regression(const struct comparison *comparison, double limit_percent,
                                struct regression *found);

#endif
