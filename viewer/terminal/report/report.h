/* The cost of each function, line, module, thread or variable, for every event side by side.
 * A report keeps its own text, so it can outlive the profiles that were added to it. */
#ifndef VIEWER_TERMINAL_REPORT_REPORT_H
#define VIEWER_TERMINAL_REPORT_REPORT_H

#include "formats/profile/frames.h"
#include "formats/profile/trust.h"
#include "formats/profile/wall_clock.h"
#include "viewer/terminal/report/grouping.h"
#include "viewer/terminal/report/tree.h"

enum report_shape {
    SHAPE_FLAT,
    SHAPE_TREE,
    SHAPE_CALLERS,
};

struct report_options {
    enum grouping grouping;
    enum report_shape shape;
    struct profile_view view;   /* its event may be TRUST_ALL_EVENTS */
    bool by_total;              /* a flat report is sorted by total cost, not by self */
    const char *root;           /* the name at which a tree begins, or NULL */
    size_t max_rows, max_depth; /* 0: no limit */
    double min_share;           /* from 0 to 1 */
};

/* What a row is about. Whatever does not apply to the grouping is NULL or 0. */
struct place {
    const char *name, *module, *file;
    uint32_t line, pid, tid;
    uint32_t is_context; /* a step on the way, such as the process, that is no row of a flat list */
};

struct report_event {
    const char *name;
    const char *model; /* or NULL: it was not simulated */
    struct event_identity identity;
    bool is_time, is_wall_clock, lacks_kernel;
    bool is_folded; /* folded text, which does not say what it counts */
    unsigned unit;  /* of its tallies: see profile_count_unit() */
    double covered; /* the share of the time for which it had a counter */
    struct tally whole;
    cost_list by_place;
};

/* Of wall-clock samples. */
struct state_times {
    uint64_t ns[WALL_STATES];
};

struct report {
    struct report_options options;
    VEC(struct report_event) events;
    VEC(struct place) places;
    struct report_tree tree; /* kept only if the shape needs it */
    struct state_times states;
    VEC(struct state_times)
    states_by_place; /* only where the rows are threads, or groups of them */
    struct intern_index place_index;
    struct string_set strings;
};

void report_init(struct report *report, const struct report_options *options);
void report_deinit(struct report *report);

#define AUTO_REPORT CLEANUP(report_deinit)

/* Zeros for a place that has none. */
struct state_times report_states(const struct report *report, const struct place *place);

/* The profile must be named. */
void report_add(struct report *report, const struct profile *profile);

#endif
