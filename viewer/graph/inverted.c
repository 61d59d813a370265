/* Turns a graph's stacks around. */
#include "viewer/graph/inverted.h"

#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"

typedef VEC(uint32_t) node_list;

static const char *name_of(const struct graph *graph, uint32_t node)
{
    return graph->functions.items[graph->nodes.items[node].function].name;
}

/* Orders two nodes by their own names, then by their callers'. */
static int compare_outwards(const void *left, const void *right, void *context)
{
    const struct graph *graph = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    for (; a && b && a != b; a = graph->nodes.items[a].parent, b = graph->nodes.items[b].parent) {
        int order = strcmp(name_of(graph, a), name_of(graph, b));
        if (order)
            return order;
    }
    return COMPARE(a, b);
}

/* The nodes at which samples ended, in the order in which the inverted graph meets them. */
static void list_leaves(const struct graph *graph, node_list *leaves)
{
    AUTO_FREE bool *is_leaf = alloc_zeroed(graph->nodes.count, sizeof *is_leaf);
    VEC_FOREACH(layer, &graph->layers)
        for (size_t i = 0; i < layer->tree.nodes.count; i++)
            is_leaf[layer->node_of[i]] |= layer->tree.nodes.items[i].cost.self.samples > 0;
    for (uint32_t node = 1; node < graph->nodes.count; node++)
        if (is_leaf[node])
            VEC_PUSH(leaves, node);
    if (leaves->count)
        qsort_r(leaves->items, leaves->count, sizeof(uint32_t), compare_outwards, (void *)graph);
}

/* `path` holds the nodes of the stack before, by depth: in sorted order, no other stack can share
 * more with this one. Returns the node of the outermost frame. */
static uint32_t add_stack(struct graph *inverted, node_list *path, const struct graph *original,
                          uint32_t leaf)
{
    uint32_t depth = 0;
    for (uint32_t from = leaf; from; from = original->nodes.items[from].parent) {
        if (++depth < path->count &&
            strcmp(name_of(inverted, path->items[depth]), name_of(original, from)) == 0)
            continue;
        struct graph_node node = original->nodes.items[from];
        node.parent = path->items[depth - 1];
        node.depth = depth;
        path->count = depth;
        VEC_PUSH(path, (uint32_t)inverted->nodes.count);
        VEC_PUSH(&inverted->nodes, node);
    }
    for (uint32_t i = 0; i <= depth; i++)
        inverted->nodes.items[path->items[i]].end = (uint32_t)inverted->nodes.count;
    return path->items[depth];
}

static void invert_graph(struct graph *inverted, const struct graph *original)
{
    inverted->functions = original->functions;
    VEC_PUSH(&inverted->nodes, (struct graph_node){.end = 1});

    AUTO_VEC node_list leaves = {0};
    AUTO_VEC node_list path = {0};
    AUTO_FREE uint32_t *turned = alloc_zeroed(original->nodes.count, sizeof *turned);
    list_leaves(original, &leaves);
    VEC_PUSH(&path, 0);
    VEC_FOREACH(leaf, &leaves)
        turned[*leaf] = add_stack(inverted, &path, original, *leaf);

    VEC_FOREACH(layer, &original->layers) {
        uint32_t *node_of = alloc_zeroed(layer->tree.nodes.count, sizeof *node_of);
        for (size_t i = 0; i < layer->tree.nodes.count; i++)
            node_of[i] = turned[layer->node_of[i]];
        VEC_PUSH(&inverted->layers, (struct graph_layer){layer->tree, node_of});
    }
}

void inverted_picture_init(struct inverted_picture *inverted, const struct picture *original)
{
    *inverted = (struct inverted_picture){.picture = *original};
    invert_graph(&inverted->graph, original->graph);
    inverted->picture.graph = &inverted->graph;
    if (!original->comparison)
        return;
    inverted->comparison = *original->comparison;
    inverted->comparison.graph = &inverted->graph;
    for (size_t layer = LAYER_BEFORE; layer <= LAYER_AFTER; layer++)
        inverted->comparison.nodes[layer] = graph_node_costs(&inverted->graph, layer);
    inverted->picture.comparison = &inverted->comparison;
}

void inverted_picture_deinit(struct inverted_picture *inverted)
{
    free(inverted->comparison.nodes[LAYER_BEFORE]);
    free(inverted->comparison.nodes[LAYER_AFTER]);
    VEC_FOREACH(layer, &inverted->graph.layers)
        free(layer->node_of);
    VEC_FREE(&inverted->graph.layers);
    VEC_FREE(&inverted->graph.nodes);
}
