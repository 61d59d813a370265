/* The profile as the page's script reads it: the tree and the samples, as columns. */
#include "viewer/html/payload.h"

#include <math.h>

#include "base/alloc.h"
#include "base/calendar.h"
#include "base/cleanup.h"
#include "formats/export/json.h"
#include "formats/export/sample_order.h"
#include "formats/profile/intervals.h"
#include "formats/profile/wall_clock.h"
#include "viewer/html/annotations.h"
#include "viewer/html/listings.h"

/* Times are rounded to a power of ten, finer than any drag can select: the rest is noise that
 * would not compress. */
#define MIN_TICK_NS 100
#define MAX_TICKS   10000000

struct column {
    uint64_t *items;
    size_t count, capacity;
};

/* Where a sample ended: its node, the line that was running, and its chain (listings.h). */
struct leaf {
    uint32_t node, place, chain;
};

struct encoder {
    const struct graph *graph;
    json_t *header;
    struct buffer planes;
    struct places places;
    struct listings listings;
    VEC(struct leaf) leaves;
    struct intern_index leaf_index;
    struct column sample_leaves, sample_steps, sample_weights;
    /* An entry's samples after its first; and if it is merged and they differ in weight, the root
     * of the sum of their squares. A column of zeros takes no room. */
    struct column sample_repeats, sample_roots;
    struct column sample_lasted; /* from the first to the last sample of a wait */
    uint64_t start_ns, tick_ns;  /* the tick is 0 if samples have no times */
    struct intervals coarse;     /* within which samples were merged; or of length 0 */
};

static void encoder_deinit(struct encoder *encoder)
{
    json_decref(encoder->header);
    buffer_deinit(&encoder->planes);
    places_deinit(&encoder->places);
    listings_deinit(&encoder->listings);
    VEC_FREE(&encoder->leaves);
    intern_index_deinit(&encoder->leaf_index);
}

/* Stores the column and releases it. */
static void put_column(struct encoder *encoder, const char *name, struct column *column)
{
    uint64_t bits = 0;
    VEC_FOREACH(value, column)
        bits |= *value;
    int planes = 0;
    for (; bits; bits >>= 8, planes++)
        VEC_FOREACH(value, column)
            buffer_append_byte(&encoder->planes, (int)(*value >> 8 * planes & 0xff));
    json_push(json_object_get(encoder->header, "columns"),
              json_pack("{ss so si}", "name", name, "count", json_count(column->count), "planes",
                        planes));
    VEC_FREE(column);
}

/* Seconds and nanoseconds are apart, since a script's numbers have only 53 bits. */
static void describe_calendar(struct encoder *encoder, const struct profile *profile)
{
    json_t *time = json_object_get(encoder->header, "time");
    uint64_t start_ns = encoder->start_ns;
    uint64_t zero = profile_zero_unix_ns(profile), merged_ns = profile_merged_ns(profile);
    if (merged_ns && merged_ns < UINT64_MAX) {
        encoder->coarse = intervals_of(zero, merged_ns);
        json_put(time, "coarse",
                 json_pack("{so so}", "interval", json_count(merged_ns), "phase",
                           json_count(encoder->coarse.origin_ns % merged_ns)));
    }
    if (zero <= NS_PER_DAY)
        return;
    uint64_t local = zero + (uint64_t)calendar_offset_ns(zero + start_ns);
    json_put(time, "calendar",
             json_pack("{so so so}", "midnight",
                       json_count((local - local % NS_PER_DAY) / NS_PER_SECOND), "sinceMidnight",
                       json_count(local % NS_PER_DAY), "zone",
                       json_text(calendar_format(zero + start_ns, "%Z").text)));
}

static void measure_time(struct encoder *encoder, const struct picture *picture)
{
    const struct profile *profile = graph_profile(encoder->graph, 0);
    bool timed = !picture->comparison;
    VEC_FOREACH(source, &profile->sources)
        timed &= source->has_times;
    uint64_t start = UINT64_MAX, end = 0;
    VEC_FOREACH(sample, &profile->samples) {
        start = MIN_OF(start, sample->time_ns);
        end = MAX_OF(end, wall_clock_last_time(profile, sample));
    }
    VEC_FOREACH(moment, &profile->moments) {
        if (!annotations_show_moment(moment))
            continue;
        start = MIN_OF(start, moment->time_ns);
        end = MAX_OF(end, moment->time_ns);
    }
    if (!timed || start >= end)
        return;
    for (encoder->tick_ns = MIN_TICK_NS; (end - start) / encoder->tick_ns > MAX_TICKS;)
        encoder->tick_ns *= 10;
    encoder->start_ns = start - start % encoder->tick_ns;
    json_put(encoder->header, "time",
             json_pack("{so so so}", "start", json_count(encoder->start_ns), "end", json_count(end),
                       "tick", json_count(encoder->tick_ns)));
    describe_calendar(encoder, profile);
}

/* Rounding down must not move merged samples into the interval before theirs. */
static uint64_t ticks_of(const struct encoder *encoder, uint64_t time_ns)
{
    const struct intervals *coarse = &encoder->coarse;
    uint64_t ticks = (time_ns - encoder->start_ns) / encoder->tick_ns;
    return ticks + (coarse->length_ns &&
                    intervals_number(coarse, encoder->start_ns + ticks * encoder->tick_ns) <
                        intervals_number(coarse, time_ns));
}

static void add_cost(struct encoder *encoder, const struct profile *profile,
                     const struct profile_sample *sample, uint64_t period)
{
    const struct profile_extra *extra = &profile->extras.items[sample->extra];
    VEC_PUSH(&encoder->sample_weights, period ? 0 : sample->weight);
    VEC_PUSH(&encoder->sample_repeats, MAX_OF(extra->periods, 1) - 1);
    VEC_PUSH(&encoder->sample_lasted,
             wall_clock_step(profile, sample) * VEC_LAST(&encoder->sample_repeats));
    VEC_PUSH(&encoder->sample_roots,
             extra->is_merged && !period ? (uint64_t)(sqrt(extra->squares) + 0.5) : 0);
}

static void add_track(struct encoder *encoder, size_t layer_number,
                      const struct sample_order *order, const struct sample_track *track,
                      uint64_t period)
{
    const struct graph_layer *layer = &encoder->graph->layers.items[layer_number];
    const struct profile *profile = layer->tree.profile;
    uint64_t previous = 0;
    for (size_t i = track->first; i < track->first + track->count; i++) {
        uint32_t number = order->samples.items[i];
        const struct profile_sample *sample = &profile->samples.items[number];
        struct leaf leaf = {layer->node_of[layer->tree.node_of_sample[number]],
                            places_of_sample(&encoder->places, &layer->tree, sample),
                            listings_chain(&encoder->listings, sample)};
        uint64_t ticks = encoder->tick_ns ? ticks_of(encoder, sample->time_ns) : 0;
        uint32_t leaf_number = INTERN(&encoder->leaf_index, &encoder->leaves, &leaf, sizeof leaf);
        VEC_PUSH(&encoder->sample_leaves, leaf_number);
        VEC_PUSH(&encoder->sample_steps, ticks - previous);
        add_cost(encoder, profile, sample, period);
        previous = ticks;
    }
    json_push(json_object_get(encoder->header, "tracks"),
              json_pack("{so so so}", "layer", json_count(layer_number), "thread",
                        annotations_thread(profile, track->thread), "count",
                        json_count(track->count)));
}

static int compare_leaves(const void *left, const void *right, void *leaves)
{
    const struct leaf *a = (const struct leaf *)leaves + *(const uint32_t *)left;
    const struct leaf *b = (const struct leaf *)leaves + *(const uint32_t *)right;
    return a->node != b->node ? COMPARE(a->node, b->node) : COMPARE(a->place, b->place);
}

/* Renumbers the leaves in the order of their nodes, so that the differences between their nodes are
 * small numbers, which compress well. */
static void put_leaves(struct encoder *encoder)
{
    size_t count = encoder->leaves.count;
    AUTO_FREE uint32_t *sorted = alloc_zeroed(count + 1, sizeof *sorted);
    AUTO_FREE uint32_t *rank = alloc_zeroed(count + 1, sizeof *rank);
    for (uint32_t i = 0; i < count; i++)
        sorted[i] = i;
    qsort_r(sorted, count, sizeof *sorted, compare_leaves, encoder->leaves.items);

    struct column steps = {0}, places = {0}, chains = {0};
    for (uint32_t i = 0, previous = 0; i < count; i++) {
        const struct leaf *leaf = &encoder->leaves.items[sorted[i]];
        rank[sorted[i]] = i;
        VEC_PUSH(&steps, leaf->node - previous);
        VEC_PUSH(&places, leaf->place);
        VEC_PUSH(&chains, leaf->chain);
        previous = leaf->node;
    }
    VEC_FOREACH(leaf, &encoder->sample_leaves)
        *leaf = rank[*leaf];
    put_column(encoder, "leafNodeStep", &steps);
    put_column(encoder, "leafPlace", &places);
    put_column(encoder, "leafChain", &chains);
}

static void put_chains(struct encoder *encoder)
{
    struct column outers = {0}, sites = {0};
    VEC_FOREACH(link, &encoder->listings.links) {
        VEC_PUSH(&outers, link->outer);
        VEC_PUSH(&sites, link->site);
    }
    put_column(encoder, "chainOuter", &outers);
    put_column(encoder, "chainSite", &sites);
}

/* The weight that all the samples have, which then need not be stored; or 0. */
static uint64_t common_weight(const struct profile *profile, const struct sample_order *order)
{
    if (profile->counts_are_weights || !order->samples.count)
        return 0;
    const struct profile_sample *first = &profile->samples.items[order->samples.items[0]];
    uint64_t weight = first->weight / profile_sample_count(profile, first);
    VEC_FOREACH(number, &order->samples) {
        const struct profile_sample *sample = &profile->samples.items[*number];
        if (sample->weight != weight * profile_sample_count(profile, sample))
            return 0;
    }
    return weight;
}

static void put_samples(struct encoder *encoder)
{
    json_put(encoder->header, "tracks", json_array());
    for (size_t layer = 0; layer < encoder->graph->layers.count; layer++) {
        const struct calltree *tree = &encoder->graph->layers.items[layer].tree;
        AUTO_SAMPLE_ORDER struct sample_order order;
        sample_order_init_by_name(&order, tree->profile, tree->view.event);
        uint64_t period = common_weight(tree->profile, &order);
        json_put(json_array_get(json_object_get(encoder->header, "layers"), layer), "period",
                 json_count(period));
        VEC_FOREACH(track, &order.tracks)
            add_track(encoder, layer, &order, track, period);
    }
    put_leaves(encoder);
    put_column(encoder, "sampleLeaf", &encoder->sample_leaves);
    put_column(encoder, "sampleTimeStep", &encoder->sample_steps);
    put_column(encoder, "sampleWeight", &encoder->sample_weights);
    put_column(encoder, "sampleRepeats", &encoder->sample_repeats);
    put_column(encoder, "sampleLasted", &encoder->sample_lasted);
    put_column(encoder, "sampleRoot", &encoder->sample_roots);
}

static void put_nodes(struct encoder *encoder)
{
    const struct graph *graph = encoder->graph;
    AUTO_FREE uint32_t *hottest = places_of_nodes(&encoder->places, graph);
    struct column climbs = {0}, functions = {0}, inlined = {0}, places = {0};
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const struct graph_node *node = &graph->nodes.items[i];
        /* The parent is stored as the number of steps up to it from the previous node. */
        VEC_PUSH(&climbs, i ? node[-1].depth + 1 - node->depth : 0);
        VEC_PUSH(&functions, node->function);
        VEC_PUSH(&inlined, node->inlined);
        VEC_PUSH(&places, hottest[i]);
    }
    put_column(encoder, "nodeClimb", &climbs);
    put_column(encoder, "nodeFunction", &functions);
    put_column(encoder, "nodeInlined", &inlined);
    put_column(encoder, "nodePlace", &places);
}

/* The number of a path in the header's list of them. 0 is none. */
static uint32_t path_number(struct string_set *paths, json_t *list, const char *path)
{
    uint32_t number = string_set_number(paths, path ? path : "", path ? strlen(path) : 0);
    if (number == json_array_size(list))
        json_push(list, json_text(path ? path : ""));
    return number;
}

static void put_names(struct encoder *encoder)
{
    CLEANUP(string_set_deinit) struct string_set paths = {0};
    json_t *names = json_array(), *other_names = json_array(), *path_list = json_array();
    path_number(&paths, path_list, NULL);

    struct column modules = {0}, kinds = {0}, unnamed = {0}, states = {0}, files = {0}, lines = {0};
    VEC_FOREACH(function, &encoder->graph->functions) {
        json_push(names, json_text(function->name));
        json_push(other_names, json_text(function->other_name ? function->other_name : ""));
        VEC_PUSH(&modules, path_number(&paths, path_list, function->module));
        VEC_PUSH(&kinds, function->kind);
        VEC_PUSH(&unnamed, function->unnamed);
        VEC_PUSH(&states, wall_state_of_frame(function->name));
    }
    VEC_FOREACH(place, &encoder->places.all) {
        VEC_PUSH(&files, path_number(&paths, path_list, place->file));
        VEC_PUSH(&lines, place->line);
    }
    json_put(encoder->header, "names", names);
    json_put(encoder->header, "otherNames", other_names);
    json_put(encoder->header, "paths", path_list);
    put_column(encoder, "functionModule", &modules);
    put_column(encoder, "functionKind", &kinds);
    put_column(encoder, "functionUnnamed", &unnamed);
    put_column(encoder, "functionState", &states);
    put_column(encoder, "placeFile", &files);
    put_column(encoder, "placeLine", &lines);
}

void payload_encode(const struct picture *picture, struct buffer *out)
{
    CLEANUP(encoder_deinit)
    struct encoder encoder = {.graph = picture->graph, .header = annotations_describe(picture)};
    places_init(&encoder.places);
    json_put(encoder.header, "columns", json_array());
    measure_time(&encoder, picture);
    if (picture->code)
        json_put(encoder.header, "code",
                 listings_init(&encoder.listings, picture->graph, picture->code, &encoder.places));
    put_samples(&encoder);
    put_chains(&encoder);
    put_nodes(&encoder);
    put_names(&encoder);

    AUTO_FREE char *header = json_dumps(encoder.header, JSON_COMPACT);
    buffer_append_text(out, header);
    buffer_append_byte(out, '\n');
    buffer_append(out, buffer_text(&encoder.planes), encoder.planes.size);
}
