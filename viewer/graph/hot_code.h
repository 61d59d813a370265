/* The hottest functions of a graph, with their code, for a page that shows source. */
#ifndef VIEWER_GRAPH_HOT_CODE_H
#define VIEWER_GRAPH_HOT_CODE_H

#include "viewer/graph/graph.h"
#include "viewer/terminal/annotate/annotation.h"
#include "viewer/terminal/annotate/source.h"

struct hot_code {
    VEC(struct annotation) functions;
    struct sources *sources;
};

/* Chooses the functions, in a graph of one profile. The caller adds the code to each. */
void hot_code_init(struct hot_code *code, const struct graph *graph, struct sources *sources);
void hot_code_deinit(struct hot_code *code);

#endif
