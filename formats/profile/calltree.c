/* Adds up a profile's samples by path of functions. */
#include "formats/profile/calltree.h"

#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"

struct builder {
    struct frame_walk walk;
    struct calltree *tree;
    struct intern_index index, variant_index;
    VEC(uint32_t) siblings;
};

static uint32_t variant_of(struct builder *builder, const struct shown_frame *frame)
{
    struct calltree *tree = builder->tree;
    if (!tree->view.tells_functions_apart || !frame->line)
        return 0;
    uint32_t module = tree->profile->functions.items[frame->line->function].module;
    struct calltree_variant variant = {
        frame->line->other_name,
        module ? tree->profile->modules.items[module].description.path : NULL};
    return INTERN(&builder->variant_index, &tree->variants, &variant, sizeof variant);
}

static uint32_t add_child(struct frame_walk *walk, uint32_t parent, const struct shown_frame *frame)
{
    struct builder *builder = CONTAINER_OF(walk, struct builder, walk);
    struct calltree *tree = builder->tree;
    uint32_t function = frame_function(tree->profile, frame);
    const struct profile_function *named = &tree->profile->functions.items[function];
    struct calltree_node node = {
        .name = named->name,
        .parent = parent,
        .variant = variant_of(builder, frame),
        .function = function,
        .depth = tree->nodes.items[parent].depth + 1,
        .inlined = frame->inline_depth,
    };
    uint32_t number =
        INTERN(&builder->index, &tree->nodes, &node, offsetof(struct calltree_node, function));
    if (named->kind == FUNCTION_PROGRAM)
        tree->nodes.items[number].function = function;
    return number;
}

static int compare_texts(const char *a, const char *b)
{
    return a == b ? 0 : strcmp(a ? a : "", b ? b : "");
}

int calltree_compare(const struct calltree *tree_a, const struct calltree_node *a,
                     const struct calltree *tree_b, const struct calltree_node *b)
{
    int order = compare_texts(a->name, b->name);
    if (order)
        return order;
    const struct calltree_variant *left = &tree_a->variants.items[a->variant];
    const struct calltree_variant *right = &tree_b->variants.items[b->variant];
    order = compare_texts(left->other_name, right->other_name);
    return order ? order : compare_texts(left->module, right->module);
}

static int compare_siblings(const void *a, const void *b, void *context)
{
    const struct calltree *tree = context;
    return calltree_compare(tree, &tree->nodes.items[*(const uint32_t *)a], tree,
                            &tree->nodes.items[*(const uint32_t *)b]);
}

static void sort_children(struct builder *builder, struct calltree_node *parent)
{
    struct calltree_node *nodes = builder->tree->nodes.items;
    if (!parent->first_child || !nodes[parent->first_child].next_sibling)
        return;
    for (uint32_t node = parent->first_child; node; node = nodes[node].next_sibling)
        VEC_PUSH(&builder->siblings, node);
    qsort_r(builder->siblings.items, builder->siblings.count, sizeof(uint32_t), compare_siblings,
            builder->tree);
    for (parent->first_child = 0; builder->siblings.count;) {
        uint32_t node = builder->siblings.items[--builder->siblings.count];
        nodes[node].next_sibling = parent->first_child;
        parent->first_child = node;
    }
}

static void link_nodes(struct builder *builder)
{
    struct calltree *tree = builder->tree;
    for (size_t i = tree->nodes.count; i--;) {
        struct calltree_node *node = &tree->nodes.items[i],
                             *parent = &tree->nodes.items[node->parent];
        tally_add(&node->cost.total, &node->cost.self);
        sort_children(builder, node);
        tree->max_depth = MAX_OF(tree->max_depth, node->depth);
        if (!i)
            break;
        tally_add(&parent->cost.total, &node->cost.total);
        node->next_sibling = parent->first_child;
        parent->first_child = (uint32_t)i;
    }
}

void calltree_init(struct calltree *tree, struct profile *profile, const struct profile_view *view)
{
    *tree = (struct calltree){.profile = profile, .view = *view};
    tree->node_of_sample = alloc_zeroed(profile->samples.count, sizeof *tree->node_of_sample);
    VEC_PUSH(&tree->nodes, (struct calltree_node){.name = "all"});
    VEC_PUSH(&tree->variants, (struct calltree_variant){0});
    struct builder builder = {.tree = tree};
    frame_walk_init(&builder.walk, profile, view, add_child);
    for (size_t i = 0; i < profile->samples.count; i++) {
        const struct profile_sample *sample = &profile->samples.items[i];
        if (sample->event != view->event)
            continue;
        uint32_t node = tree->node_of_sample[i] = frame_walk_sample(&builder.walk, 0, sample);
        tally_add_sample(&tree->nodes.items[node].cost.self, profile, sample);
    }
    frame_walk_deinit(&builder.walk);
    intern_index_deinit(&builder.index);
    intern_index_deinit(&builder.variant_index);
    link_nodes(&builder);
    VEC_FREE(&builder.siblings);
}

void calltree_deinit(struct calltree *tree)
{
    VEC_FREE(&tree->nodes);
    VEC_FREE(&tree->variants);
    free(TAKE(tree->node_of_sample));
}
