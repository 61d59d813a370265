/* Call trees laid over each other, so that a path of names is one node in all of them. The layers
 * are the events of one profile, or one event before and after a change. */
#ifndef VIEWER_GRAPH_GRAPH_H
#define VIEWER_GRAPH_GRAPH_H

#include "formats/profile/calltree.h"
#include "viewer/statistics/sampling_error.h"

struct graph_function {
    const char *name;
    const char *module; /* its path, or NULL */
    enum function_kind kind;
    bool unnamed;           /* it is called after its module */
    const char *other_name; /* as a profile's lines have it */
    uint32_t number;        /* in the profile of the first layer that has it */
};

/* Nodes are in preorder with siblings by name, so a node's descendants are those between it and
 * `end`. Node 0 is the root, and function 0 is its own. */
struct graph_node {
    uint32_t parent, end, depth, function;
    bool inlined;
};

struct graph_layer {
    struct calltree tree;
    uint32_t *node_of; /* the graph's node for each of the tree's */
};

struct graph {
    VEC(struct graph_layer) layers;
    VEC(struct graph_function) functions;
    VEC(struct graph_node) nodes;
    struct string_set function_keys;
    struct arena names;
};

/* The profile must outlive the graph, which starts zeroed. */
void graph_add_layer(struct graph *graph, struct profile *profile, const struct profile_view *view);

enum graph_matching {
    GRAPH_SAME_BUILD,  /* a function is a name in a module */
    GRAPH_OTHER_BUILD, /* the name alone counts, and a lone process matches whatever its name */
};

/* Makes the nodes, once every layer is there. */
void graph_merge(struct graph *graph, enum graph_matching matching);
void graph_deinit(struct graph *graph);

#define AUTO_GRAPH CLEANUP(graph_deinit)

static inline const struct profile *graph_profile(const struct graph *graph, size_t layer)
{
    return graph->layers.items[layer].tree.profile;
}

static inline const struct event_description *graph_event(const struct graph *graph, size_t layer)
{
    const struct calltree *tree = &graph->layers.items[layer].tree;
    return &tree->profile->events.items[tree->view.event];
}

static inline const struct event_identity *graph_event_identity(const struct graph *graph,
                                                                size_t layer)
{
    const struct calltree *tree = &graph->layers.items[layer].tree;
    return &tree->profile->event_identities.items[tree->view.event];
}

/* Fills in the nodes' totals, which are zero, from their own costs. */
void graph_add_up_totals(const struct graph *graph, struct cost *nodes);

/* One layer's cost for each node, and from those for each function, where a recursive call is
 * counted once. The caller frees both. */
struct cost *graph_node_costs(const struct graph *graph, size_t layer);
struct cost *graph_function_costs(const struct graph *graph, const struct cost *nodes);

#endif
