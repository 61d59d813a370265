/* Which frames of a wall-clock profile mostly waited, so that a picture can set them apart. */
#ifndef VIEWER_GRAPH_WAITING_H
#define VIEWER_GRAPH_WAITING_H

#include "formats/profile/wall_clock.h"
#include "viewer/graph/graph.h"

/* For each node, the state in which nearly all of its cost was, or else WALL_RUNNING. `costs` are
 * those of graph_node_costs(). The caller frees it. */
uint8_t *graph_node_states(const struct graph *graph, const struct cost *costs);

#endif
