/* Adds up a profile's samples by path of functions. */
#include "formats/profile/calltree.h"

#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/map.h"

/* Where a stack led, the last time that it was followed. */
struct followed {
    uint32_t root, node;
};

struct builder {
    struct calltree *tree;
    struct intern_index index;
    struct followed *stacks;
    struct map other_roots; /* root and stack to node, for stacks that occur under several roots */
    uint32_t *roots;        /* two for each thread: of its whole stacks and its truncated ones */
    VEC(uint32_t) path;
};

static uint32_t child(struct builder *builder, uint32_t parent, uint32_t function, bool inlined)
{
    struct calltree *tree = builder->tree;
    struct calltree_node node = {
        .name = tree->profile->functions.items[function].name,
        .parent = parent,
        .function = function,
        .depth = tree->nodes.items[parent].depth + 1,
        .inlined = inlined,
    };
    uint32_t number =
        INTERN(&builder->index, &tree->nodes, &node, offsetof(struct calltree_node, function));
    if (tree->profile->functions.items[function].kind == FUNCTION_PROGRAM)
        tree->nodes.items[number].function = function;
    return number;
}

static uint32_t marker(struct builder *builder, uint32_t parent, const char *name)
{
    return child(builder, parent, profile_marker(builder->tree->profile, name), false);
}

static uint32_t root_of(struct builder *builder, const struct profile_sample *sample)
{
    const struct profile_thread *thread = &builder->tree->profile->threads.items[sample->thread];
    bool truncated = sample->flags & MSHOT_SAMPLE_TRUNCATED;
    uint32_t *root = &builder->roots[sample->thread * 2 + truncated];
    if (*root || !thread->process_name)
        return *root;
    *root = marker(builder, 0, thread->process_name);
    if (builder->tree->options.threads)
        *root = marker(builder, *root, thread->name ? thread->name : "[unknown]");
    if (truncated)
        *root = marker(builder, *root, "[truncated]");
    return *root;
}

static uint32_t descend(struct builder *builder, uint32_t node, uint32_t location)
{
    struct profile *profile = builder->tree->profile;
    size_t count = profile->locations.items[location].line_count;
    if (!count)
        return child(builder, node, profile_unnamed_function(profile, 0, 0), false);
    const struct profile_line *lines = profile_lines(profile, location);
    node = child(builder, node, lines[--count].function, false);
    while (count-- && !builder->tree->options.no_inline)
        node = child(builder, node, lines[count].function, true);
    return node;
}

static uint32_t follow(struct builder *builder, uint32_t root, uint32_t stack)
{
    const struct profile_stack *stacks = builder->tree->profile->stacks.items;
    struct followed *followed = builder->stacks;
    for (; stack && !(followed[stack].node && followed[stack].root == root);
         stack = stacks[stack].parent)
        VEC_PUSH(&builder->path, stack);
    uint32_t node = stack ? followed[stack].node : root;
    while (builder->path.count) {
        stack = builder->path.items[--builder->path.count];
        node = descend(builder, node, stacks[stack].location);
        followed[stack] = (struct followed){root, node};
    }
    return node;
}

static uint32_t node_of(struct builder *builder, const struct profile_sample *sample)
{
    uint32_t root = root_of(builder, sample);
    const struct followed *followed = &builder->stacks[sample->stack];
    if (!sample->stack)
        return descend(builder, root, 0);
    if (!followed->node || followed->root == root)
        return follow(builder, root, sample->stack);
    struct map_entry *entry =
        map_insert(&builder->other_roots, (uint64_t)root << 32 | sample->stack);
    if (!entry->value)
        entry->value = follow(builder, root, sample->stack);
    return (uint32_t)entry->value;
}

static void add_cost(struct calltree_cost *to, struct calltree_cost cost)
{
    to->samples += cost.samples;
    to->weight += cost.weight;
}

static int compare_names(const void *a, const void *b, void *nodes)
{
    const struct calltree_node *node = nodes;
    return strcmp(node[*(const uint32_t *)a].name, node[*(const uint32_t *)b].name);
}

static void sort_children(struct builder *builder, struct calltree_node *parent)
{
    struct calltree_node *nodes = builder->tree->nodes.items;
    if (!parent->first_child || !nodes[parent->first_child].next_sibling)
        return;
    for (uint32_t node = parent->first_child; node; node = nodes[node].next_sibling)
        VEC_PUSH(&builder->path, node);
    qsort_r(builder->path.items, builder->path.count, sizeof(uint32_t), compare_names, nodes);
    for (parent->first_child = 0; builder->path.count;) {
        uint32_t node = builder->path.items[--builder->path.count];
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
        add_cost(&node->total, node->self);
        sort_children(builder, node);
        tree->max_depth = MAX_OF(tree->max_depth, node->depth);
        if (!i)
            break;
        add_cost(&parent->total, node->total);
        node->next_sibling = parent->first_child;
        parent->first_child = (uint32_t)i;
    }
}

void calltree_init(struct calltree *tree, struct profile *profile,
                   const struct calltree_options *options)
{
    *tree = (struct calltree){.profile = profile, .options = *options};
    tree->node_of_sample = alloc_zeroed(profile->samples.count, sizeof *tree->node_of_sample);
    VEC_PUSH(&tree->nodes, (struct calltree_node){.name = "all"});
    struct builder builder = {
        .tree = tree,
        .stacks = alloc_zeroed(profile->stacks.count, sizeof *builder.stacks),
        .roots = alloc_zeroed(profile->threads.count * 2, sizeof *builder.roots),
    };
    for (size_t i = 0; i < profile->samples.count; i++) {
        const struct profile_sample *sample = &profile->samples.items[i];
        if (sample->event != options->event)
            continue;
        uint32_t node = tree->node_of_sample[i] = node_of(&builder, sample);
        add_cost(&tree->nodes.items[node].self,
                 (struct calltree_cost){profile_sample_count(profile, sample), sample->weight});
    }
    link_nodes(&builder);
    intern_index_deinit(&builder.index);
    map_deinit(&builder.other_roots);
    VEC_FREE(&builder.path);
    free(builder.stacks);
    free(builder.roots);
}

void calltree_deinit(struct calltree *tree)
{
    VEC_FREE(&tree->nodes);
    free(TAKE(tree->node_of_sample));
}
