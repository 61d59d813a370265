/* What to draw, as an SVG or as a page. */
#ifndef VIEWER_GRAPH_PICTURE_H
#define VIEWER_GRAPH_PICTURE_H

#include "viewer/diff/comparison.h"
#include "viewer/graph/graph.h"

struct hot_code;

struct picture {
    const struct graph *graph;
    const struct comparison *comparison; /* of that graph, for a differential one; or NULL */
    size_t layer;                        /* otherwise the one to show, or to show first */
    const char *title;
    const char
        *selection; /* the options that left samples or frames out; NULL or empty if none did */
    const char *const *cautions; /* of a difference as a whole */
    size_t caution_count;
    const struct hot_code *code; /* for a page that is to show source; or NULL */
    bool icicle;                 /* the root is at the top */
    bool inverted; /* stacks run from the function that was sampled out to its callers */

    /* A page fits its window and holds every frame, so these are for the SVG alone. */
    unsigned width_px;
    double min_frame_px;
};

#endif
