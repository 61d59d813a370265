/* Paths of places, with the cost of each for several events. */
#ifndef VIEWER_TERMINAL_REPORT_TREE_H
#define VIEWER_TERMINAL_REPORT_TREE_H

#include "viewer/statistics/sampling_error.h"

typedef VEC(struct cost) cost_list;

/* Node 0 is the root. A parent has a lower number than its children. */
struct report_node {
    uint32_t parent, place;
    uint32_t first_child, next_sibling; /* 0 ends the list */
};

struct report_tree {
    VEC(struct report_node) nodes;
    struct intern_index index;
    VEC(cost_list) costs; /* for each event, by node */
};

/* The node of `place` below `parent`, which is added if new. */
uint32_t report_tree_child(struct report_tree *tree, uint32_t parent, uint32_t place);

/* Grows the list to hold `index`. */
struct cost *cost_list_at(cost_list *list, size_t index);

void report_tree_init(struct report_tree *tree);
struct cost *report_tree_cost(struct report_tree *tree, size_t event, uint32_t node);

/* Links the children, and works out every node's total for each of `events`. */
void report_tree_finish(struct report_tree *tree, size_t events);
void report_tree_deinit(struct report_tree *tree);

#endif
