/* The hottest functions of a graph. */
#include "viewer/graph/hot_code.h"

#include <math.h>

#include "base/alloc.h"
#include "base/cleanup.h"

/* A function's heat is its own share, and a tenth of its share with its callees. */
#define CALLEES_COUNT_AS 0.1
#define MIN_HEAT         0.001
#define MAX_FUNCTIONS    200

struct candidate {
    uint32_t function; /* in the profile */
    double heat;       /* in the event in which it is hottest */
};

static void add_layer(const struct graph *graph, size_t layer, struct candidate *candidates)
{
    size_t count = graph_profile(graph, layer)->functions.count;
    AUTO_FREE struct cost *nodes = graph_node_costs(graph, layer);
    AUTO_FREE struct cost *costs = graph_function_costs(graph, nodes);
    AUTO_FREE double *heats = alloc_zeroed(count, sizeof *heats);
    for (size_t i = 1; i < graph->functions.count; i++) {
        const struct graph_function *function = &graph->functions.items[i];
        if (function->module && function->kind != FUNCTION_KERNEL)
            heats[function->number] +=
                sampling_share(&costs[i].self, &nodes[0].total) +
                sampling_share(&costs[i].total, &nodes[0].total) * CALLEES_COUNT_AS;
    }
    for (uint32_t i = 0; i < count; i++)
        candidates[i] = (struct candidate){i, fmax(candidates[i].heat, heats[i])};
}

static int compare_heats(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return a->heat != b->heat ? COMPARE(b->heat, a->heat) : COMPARE(a->function, b->function);
}

void hot_code_init(struct hot_code *code, const struct graph *graph, struct sources *sources)
{
    *code = (struct hot_code){.sources = sources};
    struct profile *profile = graph->layers.items[0].tree.profile;
    size_t count = profile->functions.count;
    AUTO_FREE struct candidate *candidates = alloc_zeroed(count, sizeof *candidates);
    for (size_t layer = 0; layer < graph->layers.count; layer++)
        add_layer(graph, layer, candidates);
    qsort(candidates, count, sizeof *candidates, compare_heats);
    for (size_t i = 0; i < MIN_OF(count, MAX_FUNCTIONS) && candidates[i].heat >= MIN_HEAT; i++) {
        VEC_PUSH(&code->functions, (struct annotation){0});
        annotation_init(&VEC_LAST(&code->functions), profile, candidates[i].function);
    }
}

void hot_code_deinit(struct hot_code *code)
{
    VEC_FOREACH(annotation, &code->functions)
        annotation_deinit(annotation);
    VEC_FREE(&code->functions);
}
