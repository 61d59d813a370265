/* What, besides a change in the program, can make the two sides differ. docs/diff.md gives the
 * reasons. The page repeats noise_score(), in model/statistics.js. */
#ifndef VIEWER_DIFF_NOISE_H
#define VIEWER_DIFF_NOISE_H

#include "viewer/graph/graph.h"

/* The factor by which a machine's speed is taken to vary between recordings. */
#define NOISE_SPEED_RANGE 1.5

/* The score that a change must keep once the unsampled events are given to the lower side. */
#define NOISE_SCORE_PAST_UNSAMPLED 2.0

struct noise {
    struct tally_pair whole;
    bool is_timed;        /* the event depends on the machine's speed */
    double slowdown;      /* that most functions share; 1 unless the event is timed */
    double unsampled[2];  /* by layer: events that no sample stands for, in the mean run */
    bool gains_are_false; /* some run did not end as it should */
};

/* `functions` has the costs of each layer. Leaves `gains_are_false` unset. */
void noise_init(struct noise *noise, const struct graph *graph, struct cost *const functions[2]);

/* By how many standard errors a part grew (above 0) or shrank, beyond the common slowdown. It is 0
 * if the unsampled events or a run's end could explain that. */
double noise_score(const struct noise *noise, const struct tally_pair *part, bool shares);

bool noise_unsampled_explains(const struct noise *noise, const struct tally_pair *part,
                              bool shares);

#endif
