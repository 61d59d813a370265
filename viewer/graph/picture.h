/* What to draw, as an SVG or as a page. */
#ifndef VIEWER_GRAPH_PICTURE_H
#define VIEWER_GRAPH_PICTURE_H

#include "viewer/diff/comparison.h"
#include "viewer/graph/graph.h"

struct picture {
    const struct graph *graph;
    const struct comparison *comparison; /* of that graph, for a differential one; or NULL */
    size_t layer;                        /* otherwise the one to show, or to show first */
    const char *title;
    bool icicle;   /* the root is at the top */
    bool inverted; /* stacks run from the function that was sampled out to its callers */

    /* A page fits its window and holds every frame, so these are for the SVG alone. */
    unsigned width_px;
    double min_frame_px;
};

#endif
