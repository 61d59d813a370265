/* Call trees laid over each other. */
#include "viewer/graph/graph.h"

#include <string.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/cleanup.h"

/* Stacks can be thousands deep, so the walk keeps its place here and does not recurse. */
struct merger {
    struct graph *graph;
    enum graph_matching matching;
    uint32_t *cursors;        /* for each depth and layer, the next child to merge, or 0 */
    struct map *function_of;  /* for each layer: the graph's, by the profile's and the variant */
    const char *process_name; /* replaces every name at depth 1, if set */
    struct buffer key;
};

static void merger_deinit(struct merger *merger)
{
    for (size_t i = 0; i < merger->graph->layers.count; i++)
        map_deinit(&merger->function_of[i]);
    free(merger->function_of);
    free(merger->cursors);
    buffer_deinit(&merger->key);
}

void graph_add_layer(struct graph *graph, struct profile *profile, const struct profile_view *view)
{
    struct graph_layer layer;
    calltree_init(&layer.tree, profile, view);
    layer.node_of = alloc_zeroed(layer.tree.nodes.count, sizeof *layer.node_of);
    VEC_PUSH(&graph->layers, layer);
}

void graph_deinit(struct graph *graph)
{
    VEC_FOREACH(layer, &graph->layers) {
        calltree_deinit(&layer->tree);
        free(layer->node_of);
    }
    VEC_FREE(&graph->layers);
    VEC_FREE(&graph->functions);
    VEC_FREE(&graph->nodes);
    string_set_deinit(&graph->function_keys);
    arena_deinit(&graph->names);
}

/* The only frame at which the tree's stacks begin, or NULL. */
static const struct calltree_node *lone_root(const struct calltree *tree)
{
    const struct calltree_node *first = &tree->nodes.items[tree->nodes.items[0].first_child];
    return first->depth == 1 && !first->next_sibling ? first : NULL;
}

static bool roots_share_a_callee(const struct calltree *a, const struct calltree *b)
{
    uint32_t in_a = lone_root(a)->first_child, in_b = lone_root(b)->first_child;
    while (in_a && in_b) {
        int order = strcmp(a->nodes.items[in_a].name, b->nodes.items[in_b].name);
        if (order == 0)
            return true;
        if (order < 0)
            in_a = a->nodes.items[in_a].next_sibling;
        else
            in_b = b->nodes.items[in_b].next_sibling;
    }
    return false;
}

/* People compare ./old with ./new. By name, all of one would vanish and all of the other appear. */
static const char *renamed_process(struct graph *graph)
{
    const struct calltree *before = &graph->layers.items[0].tree;
    const struct calltree *after = &VEC_LAST(&graph->layers).tree;
    if (!lone_root(before) || !lone_root(after) ||
        strcmp(lone_root(before)->name, lone_root(after)->name) == 0 ||
        !roots_share_a_callee(before, after))
        return NULL;
    AUTO_FREE char *both = alloc_format("%s → %s", lone_root(before)->name, lone_root(after)->name);
    return arena_string(&graph->names, both);
}

static uint32_t add_function(struct merger *merger, struct graph_function function)
{
    struct graph *graph = merger->graph;
    merger->key.size = 0;
    buffer_append(&merger->key, function.name, strlen(function.name) + 1);
    if (function.other_name)
        buffer_append(&merger->key, function.other_name, strlen(function.other_name) + 1);
    if (function.module && merger->matching == GRAPH_SAME_BUILD)
        buffer_append_text(&merger->key, function.module);
    uint32_t number =
        1 + string_set_number(&graph->function_keys, merger->key.data, merger->key.size);
    if (number == graph->functions.count)
        VEC_PUSH(&graph->functions, function);
    return number;
}

static uint32_t function_of(struct merger *merger, size_t layer, const struct calltree_node *node)
{
    if (node->depth == 1 && merger->process_name)
        return add_function(merger,
                            (struct graph_function){merger->process_name, .kind = FUNCTION_MARKER});
    uint64_t *known =
        &map_insert(&merger->function_of[layer], (uint64_t)node->variant << 32 | node->function)
             ->value;
    if (!*known) {
        const struct calltree *tree = &merger->graph->layers.items[layer].tree;
        const struct profile *profile = tree->profile;
        const struct profile_function *function = &profile->functions.items[node->function];
        const char *module =
            function->module ? profile->modules.items[function->module].description.path : NULL;
        *known = add_function(
            merger, (struct graph_function){node->name, module, function->kind, function->unnamed,
                                            tree->variants.items[node->variant].other_name,
                                            node->function});
    }
    return (uint32_t)*known;
}

static int compare_children(const struct merger *merger, size_t layer_a,
                            const struct calltree_node *a, size_t layer_b,
                            const struct calltree_node *b)
{
    const struct graph_layer *layers = merger->graph->layers.items;
    return a == b || (a->depth == 1 && merger->process_name)
               ? 0
               : calltree_compare(&layers[layer_a].tree, a, &layers[layer_b].tree, b);
}

/* Adds the next child of `parent` from every layer that has it. Returns it, or 0 at the end. */
static uint32_t merge_next_child(struct merger *merger, uint32_t parent)
{
    struct graph *graph = merger->graph;
    size_t layers = graph->layers.count, first_layer = 0;
    uint32_t depth = graph->nodes.items[parent].depth;
    uint32_t *cursors = &merger->cursors[depth * layers], *below = cursors + layers;

    const struct calltree_node *first = NULL;
    for (size_t i = 0; i < layers; i++) {
        const struct calltree_node *next = &graph->layers.items[i].tree.nodes.items[cursors[i]];
        if (cursors[i] && (!first || compare_children(merger, i, next, first_layer, first) < 0)) {
            first = next;
            first_layer = i;
        }
    }
    if (!first)
        return 0;

    uint32_t child = (uint32_t)graph->nodes.count;
    VEC_PUSH(&graph->nodes, (struct graph_node){.parent = parent,
                                                .depth = depth + 1,
                                                .function = function_of(merger, first_layer, first),
                                                .inlined = first->inlined});
    for (size_t i = 0; i < layers; i++) {
        const struct calltree_node *next = &graph->layers.items[i].tree.nodes.items[cursors[i]];
        below[i] = 0;
        if (!cursors[i] || compare_children(merger, i, next, first_layer, first) != 0)
            continue;
        graph->layers.items[i].node_of[cursors[i]] = child;
        below[i] = next->first_child;
        cursors[i] = next->next_sibling;
    }
    return child;
}

void graph_merge(struct graph *graph, enum graph_matching matching)
{
    size_t layers = graph->layers.count, max_depth = 0;
    VEC_FOREACH(layer, &graph->layers)
        max_depth = MAX_OF(max_depth, layer->tree.max_depth);
    CLEANUP(merger_deinit)
    struct merger merger = {
        .graph = graph,
        .matching = matching,
        .cursors = alloc_zeroed((max_depth + 2) * layers, sizeof(uint32_t)),
        .function_of = alloc_zeroed(layers, sizeof(struct map)),
        .process_name = matching == GRAPH_OTHER_BUILD ? renamed_process(graph) : NULL,
    };
    for (size_t i = 0; i < layers; i++)
        merger.cursors[i] = graph->layers.items[i].tree.nodes.items[0].first_child;

    VEC_PUSH(&graph->functions, (struct graph_function){"all", .kind = FUNCTION_MARKER});
    VEC_PUSH(&graph->nodes, (struct graph_node){0});
    for (uint32_t at = 0; !graph->nodes.items[0].end;) {
        uint32_t child = merge_next_child(&merger, at);
        if (!child)
            graph->nodes.items[at].end = (uint32_t)graph->nodes.count;
        at = child ? child : graph->nodes.items[at].parent;
    }
}

void graph_add_up_totals(const struct graph *graph, struct cost *nodes)
{
    for (size_t i = graph->nodes.count; i--;) {
        tally_add(&nodes[i].total, &nodes[i].self);
        if (i)
            tally_add(&nodes[graph->nodes.items[i].parent].total, &nodes[i].total);
    }
}

struct cost *graph_node_costs(const struct graph *graph, size_t layer)
{
    const struct calltree *tree = &graph->layers.items[layer].tree;
    const uint32_t *node_of = graph->layers.items[layer].node_of;
    struct cost *costs = alloc_zeroed(graph->nodes.count, sizeof *costs);
    for (size_t i = 0; i < tree->nodes.count; i++)
        tally_add(&costs[node_of[i]].self, &tree->nodes.items[i].cost.self);
    /* The tree's totals do not hold in a graph that is inverted. */
    graph_add_up_totals(graph, costs);
    return costs;
}

struct cost *graph_function_costs(const struct graph *graph, const struct cost *nodes)
{
    struct cost *costs = alloc_zeroed(graph->functions.count, sizeof *costs);
    AUTO_FREE uint32_t *counted_until = alloc_zeroed(graph->functions.count, sizeof(uint32_t));
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const struct graph_node *node = &graph->nodes.items[i];
        tally_add(&costs[node->function].self, &nodes[i].self);
        if (i >= counted_until[node->function]) {
            tally_add(&costs[node->function].total, &nodes[i].total);
            counted_until[node->function] = node->end;
        }
    }
    return costs;
}
