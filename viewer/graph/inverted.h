/* A picture whose stacks run from the function that was sampled out to its callers. */
#ifndef VIEWER_GRAPH_INVERTED_H
#define VIEWER_GRAPH_INVERTED_H

#include "viewer/graph/picture.h"

/* It has its own nodes and borrows the rest from the original, which must outlive it. */
struct inverted_picture {
    struct picture picture;
    struct graph graph;
    struct comparison comparison;
};

/* `inverted` points into itself, so it cannot be moved. A zeroed one may be given to deinit. */
void inverted_picture_init(struct inverted_picture *inverted, const struct picture *original);
void inverted_picture_deinit(struct inverted_picture *inverted);

#endif
