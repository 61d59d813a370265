/* What grew and shrank between the two layers of a graph, and whether chance explains it. */
#ifndef VIEWER_DIFF_COMPARISON_H
#define VIEWER_DIFF_COMPARISON_H

#include "base/error.h"
#include "viewer/diff/noise.h"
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
    bool is_suspect; /* its own change is not beyond noise, but may well be the cause */
};

struct comparison {
    const struct graph *graph;
    bool normalize; /* compare shares, not events */
    struct noise noise;
    double critical_score; /* what a frame's noise_score() must exceed to be beyond noise */
    size_t runs[2];        /* by layer; costs are the mean of one run */
    char *bad_endings[2];  /* by layer: how a run ended that should not have; or NULL */
    bool may_be_unsampled; /* the whole changed by no more than what has no samples */
    bool may_be_speed; /* the whole changed as a machine's speed may, and no function explains it */
    struct change whole;   /* always in events */
    bool is_exact;         /* the whole is by a simulator's counts, and not by samples */
    struct cost *nodes[2]; /* by layer */
    VEC(struct function_change) functions; /* those that changed, the clearest first */
};

/* Refuses layers of unlike events. Their profiles' runs must have been averaged. The graph must
 * outlive the comparison, which starts zeroed. */
struct error *comparison_init(struct comparison *comparison, const struct graph *graph,
                              bool normalize) MUST_USE;
void comparison_deinit(struct comparison *comparison);

#define AUTO_COMPARISON CLEANUP(comparison_deinit)

static inline bool comparison_has_spread(const struct comparison *comparison)
{
    return comparison->runs[LAYER_BEFORE] > 1 || comparison->runs[LAYER_AFTER] > 1;
}

/* All of one side, with the exact count as its weight if that is what is compared. */
struct tally comparison_total(const struct comparison *comparison, size_t layer);

/* Whether a function or a frame that holds every sample is beyond noise. */
bool comparison_marks_whole(const struct comparison *comparison);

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
