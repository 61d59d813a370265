/* Paths of places, with the cost of each for several events. */
#include "viewer/terminal/report/tree.h"

struct cost *cost_list_at(cost_list *list, size_t index)
{
    while (list->count <= index)
        VEC_PUSH(list, (struct cost){0});
    return &list->items[index];
}

void report_tree_init(struct report_tree *tree)
{
    *tree = (struct report_tree){0};
    VEC_PUSH(&tree->nodes, (struct report_node){.place = UINT32_MAX});
}

uint32_t report_tree_child(struct report_tree *tree, uint32_t parent, uint32_t place)
{
    struct report_node node = {.parent = parent, .place = place};
    return INTERN(&tree->index, &tree->nodes, &node, offsetof(struct report_node, first_child));
}

struct cost *report_tree_cost(struct report_tree *tree, size_t event, uint32_t node)
{
    while (tree->costs.count <= event)
        VEC_PUSH(&tree->costs, (cost_list){0});
    return cost_list_at(&tree->costs.items[event], node);
}

void report_tree_finish(struct report_tree *tree, size_t events)
{
    struct report_node *nodes = tree->nodes.items;
    uint32_t last = (uint32_t)tree->nodes.count - 1;
    for (uint32_t node = 0; node <= last; node++)
        nodes[node].first_child = 0;
    for (uint32_t node = last; node; node--) {
        nodes[node].next_sibling = nodes[nodes[node].parent].first_child;
        nodes[nodes[node].parent].first_child = node;
    }
    for (size_t event = 0; event < events; event++) {
        struct cost *costs = report_tree_cost(tree, event, last) - last;
        for (uint32_t node = 0; node <= last; node++)
            costs[node].total = costs[node].self;
        for (uint32_t node = last; node; node--)
            tally_add(&costs[nodes[node].parent].total, &costs[node].total);
    }
}

void report_tree_deinit(struct report_tree *tree)
{
    VEC_FOREACH(costs, &tree->costs)
        VEC_FREE(costs);
    VEC_FREE(&tree->costs);
    VEC_FREE(&tree->nodes);
    intern_index_deinit(&tree->index);
}
