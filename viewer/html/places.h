/* The source lines behind a graph, whose nodes are whole functions. */
#ifndef VIEWER_HTML_PLACES_H
#define VIEWER_HTML_PLACES_H

#include "viewer/graph/graph.h"

struct place {
    const char *file;
    uint32_t line;
};

/* Numbers the lines that are asked for. Place 0 is "unknown". */
struct places {
    VEC(struct place) all;
    struct intern_index index;
};

void places_init(struct places *places);
void places_deinit(struct places *places);

uint32_t places_of_line(struct places *places, const struct profile_line *line);

/* The line that was running in the sample's innermost frame. */
uint32_t places_of_sample(struct places *places, const struct calltree *tree,
                          const struct profile_sample *sample);

/* For each node, the line that most of its samples ran or called from. The caller frees it. */
uint32_t *places_of_nodes(struct places *places, const struct graph *graph);

#endif
