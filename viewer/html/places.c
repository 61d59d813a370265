/* The source lines behind a graph. */
#include "viewer/html/places.h"

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/map.h"

#define PLACE_KEY_BYTES (offsetof(struct place, line) + sizeof(uint32_t))

/* A node of the call tree, split by the lines that its callers and it were at. Number 0 is the
 * root. */
struct visit {
    const char *name, *other_name;
    uint32_t function, parent, place; /* the key ends with these */
    uint32_t node;
    uint64_t samples;
};

struct visitor {
    struct frame_walk walk;
    struct places *places;
    VEC(struct visit) visits;
    struct intern_index index;
};

uint32_t places_of_line(struct places *places, const struct profile_line *line)
{
    struct place place = {line->file, line->file ? line->line : 0};
    return INTERN(&places->index, &places->all, &place, PLACE_KEY_BYTES);
}

void places_init(struct places *places)
{
    *places = (struct places){0};
    places_of_line(places, &(struct profile_line){0});
}

void places_deinit(struct places *places)
{
    VEC_FREE(&places->all);
    intern_index_deinit(&places->index);
}

uint32_t places_of_sample(struct places *places, const struct calltree *tree,
                          const struct profile_sample *sample)
{
    uint32_t count;
    const struct profile_line *lines = frames_shown_lines(
        tree->profile, &tree->view, tree->profile->stacks.items[sample->stack].location, &count);
    return count ? places_of_line(places, lines) : 0;
}

static uint32_t add_visit(struct frame_walk *walk, uint32_t parent, const struct shown_frame *frame)
{
    struct visitor *visitor = CONTAINER_OF(walk, struct visitor, walk);
    struct visit visit = {frame->name, .parent = parent};
    if (frame->line) {
        visit.other_name = frame->line->other_name;
        visit.function = frame->line->function;
        visit.place = places_of_line(visitor->places, frame->line);
    }
    return INTERN(&visitor->index, &visitor->visits, &visit, offsetof(struct visit, node));
}

static bool has_lines(const struct profile *profile)
{
    VEC_FOREACH(line, &profile->lines)
        if (line->file)
            return true;
    return false;
}

/* Adds to `line_samples`, whose key is the graph's node in one half and the place in the other. */
static void count_layer(struct places *places, const struct graph_layer *layer,
                        struct map *line_samples)
{
    const struct calltree *tree = &layer->tree;
    const struct profile *profile = tree->profile;
    if (!has_lines(profile))
        return;
    struct visitor visitor = {.places = places};
    frame_walk_init(&visitor.walk, profile, &tree->view, add_visit);
    VEC_PUSH(&visitor.visits, (struct visit){0});
    for (size_t i = 0; i < profile->samples.count; i++) {
        const struct profile_sample *sample = &profile->samples.items[i];
        if (sample->event != tree->view.event)
            continue;
        uint32_t visit = frame_walk_sample(&visitor.walk, 0, sample);
        visitor.visits.items[visit].node = tree->node_of_sample[i];
        visitor.visits.items[visit].samples += profile_sample_count(profile, sample);
    }
    /* Callers have lower numbers, so each visit is complete when its turn comes. */
    struct visit *visits = visitor.visits.items;
    for (const struct visit *visit = &VEC_LAST(&visitor.visits); visit > visits; visit--) {
        visits[visit->parent].node = tree->nodes.items[visit->node].parent;
        visits[visit->parent].samples += visit->samples;
        if (visit->place)
            map_insert(line_samples, (uint64_t)layer->node_of[visit->node] << 32 | visit->place)
                ->value += visit->samples;
    }
    frame_walk_deinit(&visitor.walk);
    intern_index_deinit(&visitor.index);
    VEC_FREE(&visitor.visits);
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
