/* The source lines behind a graph. */
#include "viewer/html/places.h"

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/map.h"

#define PLACE_KEY_BYTES (offsetof(struct place, line) + sizeof(uint32_t))

/* Samples that passed through one of the profile's stacks, at the node of its innermost line. One
 * stack has several of these if it ran in several processes or was sometimes truncated. */
struct visit {
    uint32_t node, next; /* the stack's next visit, or 0 */
    uint64_t samples;
};

struct walk {
    struct places *places;
    const struct graph_layer *layer;
    uint32_t *first_visit; /* for each stack */
    VEC(struct visit) visits;
    struct map visit_numbers; /* by stack and node */
    struct map *line_samples; /* by the graph's node and the place */
};

static void walk_deinit(struct walk *walk)
{
    free(walk->first_visit);
    VEC_FREE(&walk->visits);
    map_deinit(&walk->visit_numbers);
}

static uint32_t place_of_line(struct places *places, const struct profile_line *line)
{
    struct place place = {line->file, line->file ? line->line : 0};
    return INTERN(&places->index, &places->all, &place, PLACE_KEY_BYTES);
}

void places_init(struct places *places)
{
    *places = (struct places){0};
    place_of_line(places, &(struct profile_line){0});
}

void places_deinit(struct places *places)
{
    VEC_FREE(&places->all);
    intern_index_deinit(&places->index);
}

/* The lines of a stack's innermost location that are frames of the tree, innermost first. */
static const struct profile_line *shown_lines(const struct calltree *tree, uint32_t stack,
                                              size_t *count)
{
    uint32_t location = tree->profile->stacks.items[stack].location;
    size_t all = tree->profile->locations.items[location].line_count;
    *count = tree->options.no_inline ? MIN_OF(all, 1) : all;
    return profile_lines(tree->profile, location) + (all - *count);
}

uint32_t places_of_sample(struct places *places, const struct calltree *tree,
                          const struct profile_sample *sample)
{
    size_t count;
    const struct profile_line *lines = shown_lines(tree, sample->stack, &count);
    return count ? place_of_line(places, lines) : 0;
}

static uint64_t pair_key(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

static void add_visit(struct walk *walk, uint32_t stack, uint32_t node, uint64_t samples)
{
    struct map_entry *entry = map_insert(&walk->visit_numbers, pair_key(stack, node));
    if (!entry->value) {
        entry->value = walk->visits.count;
        VEC_PUSH(&walk->visits, (struct visit){node, walk->first_visit[stack], 0});
        walk->first_visit[stack] = (uint32_t)entry->value;
    }
    walk->visits.items[entry->value].samples += samples;
}

/* Credits each line of the stack's location, and hands the samples on to its caller. */
static void pass_upwards(struct walk *walk, uint32_t stack, struct visit visit)
{
    const struct calltree *tree = &walk->layer->tree;
    size_t count;
    const struct profile_line *lines = shown_lines(tree, stack, &count);
    for (size_t i = 0; i < count; i++, visit.node = tree->nodes.items[visit.node].parent) {
        uint32_t place = place_of_line(walk->places, &lines[i]);
        if (place)
            map_insert(walk->line_samples, pair_key(walk->layer->node_of[visit.node], place))
                ->value += visit.samples;
    }
    add_visit(walk, tree->profile->stacks.items[stack].parent, visit.node, visit.samples);
}

static bool has_lines(const struct profile *profile)
{
    VEC_FOREACH(line, &profile->lines)
        if (line->file)
            return true;
    return false;
}

static void count_layer(struct places *places, const struct graph_layer *layer,
                        struct map *line_samples)
{
    const struct profile *profile = layer->tree.profile;
    if (!has_lines(profile))
        return;
    CLEANUP(walk_deinit)
    struct walk walk = {.places = places, .layer = layer, .line_samples = line_samples};
    walk.first_visit = alloc_zeroed(profile->stacks.count, sizeof(uint32_t));
    VEC_PUSH(&walk.visits, (struct visit){0});
    for (size_t i = 0; i < profile->samples.count; i++) {
        const struct profile_sample *sample = &profile->samples.items[i];
        if (sample->event == layer->tree.options.event)
            add_visit(&walk, sample->stack, layer->tree.node_of_sample[i],
                      profile_sample_count(profile, sample));
    }
    /* Callers have lower numbers, so each stack is complete when its turn comes. */
    for (uint32_t stack = (uint32_t)profile->stacks.count - 1; stack; stack--)
        for (uint32_t at = walk.first_visit[stack]; at; at = walk.visits.items[at].next)
            pass_upwards(&walk, stack, walk.visits.items[at]);
}

uint32_t *places_of_nodes(struct places *places, const struct graph *graph)
{
    CLEANUP(map_deinit) struct map line_samples = {0};
    VEC_FOREACH(layer, &graph->layers)
        count_layer(places, layer, &line_samples);

    uint32_t *hottest = alloc_zeroed(graph->nodes.count, sizeof *hottest);
    AUTO_FREE uint64_t *most = alloc_zeroed(graph->nodes.count, sizeof *most);
    for (struct map_entry *entry = NULL; (entry = map_next(&line_samples, entry));) {
        size_t node = entry->key >> 32;
        if (entry->value > most[node]) {
            most[node] = entry->value;
            hottest[node] = (uint32_t)entry->key;
        }
    }
    return hottest;
}
