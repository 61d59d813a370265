/* Adds up each node's cost by state. viewer/html/app/model/waiting.js does the same for the page.
 */
#include "viewer/graph/waiting.h"

#include "base/alloc.h"
#include "base/cleanup.h"

#define NEARLY_ALL 0.9

struct by_state {
    uint64_t weights[WALL_STATES];
};

uint8_t *graph_node_states(const struct graph *graph, const struct cost *costs)
{
    const struct graph_node *nodes = graph->nodes.items;
    uint8_t *states = alloc_zeroed(graph->nodes.count, sizeof *states);
    AUTO_FREE struct by_state *sums = alloc_zeroed(graph->nodes.count, sizeof *sums);
    /* In an inverted graph the marker is not the last frame but the first. */
    for (size_t i = 1; i < graph->nodes.count; i++) {
        states[i] = states[nodes[i].parent];
        if (states[i] == WALL_RUNNING)
            states[i] = wall_state_of_frame(graph->functions.items[nodes[i].function].name);
    }
    for (size_t i = graph->nodes.count; --i;) {
        uint64_t *own = sums[i].weights;
        own[states[i]] += costs[i].self.weight;
        for (size_t state = 0; state < WALL_STATES; state++)
            sums[nodes[i].parent].weights[state] += own[state];
        bool is_idle = (double)own[WALL_RUNNING] < (1 - NEARLY_ALL) * (double)costs[i].total.weight;
        bool is_other_marker = graph->functions.items[nodes[i].function].kind == FUNCTION_MARKER &&
                               states[i] == WALL_RUNNING;
        states[i] = !is_idle || is_other_marker              ? WALL_RUNNING
                    : own[WALL_RUNNABLE] > own[WALL_WAITING] ? WALL_RUNNABLE
                                                             : WALL_WAITING;
    }
    return states;
}
