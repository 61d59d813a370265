/* What grew and shrank between the two layers of a graph. */
#include "viewer/diff/comparison.h"

#include <math.h>
#include <string.h>

#include "base/cleanup.h"

/* The chance that an unchanged program seems to have grown. The total is tested at this risk, and
 * all the functions together at the same again. So the test of the total does not weaken as
 * functions are added. */
#define FALSE_ALARM_RISK 0.005

/* Growth of exactly the limit is not above it, however the division rounds. */
#define ROUNDING_PERCENT 1e-9

static struct error *check_events(const struct graph *graph)
{
    const char *before = graph_event(graph, LAYER_BEFORE)->name;
    const char *after = graph_event(graph, LAYER_AFTER)->name;
    if (!graph_event(graph, LAYER_BEFORE)->model != !graph_event(graph, LAYER_AFTER)->model)
        return error_hint(error_new("cannot compare simulated events with others"),
                          "record both with --via sim, or neither");
    if (events_are_alike(graph_event_identity(graph, LAYER_BEFORE),
                         graph_event_identity(graph, LAYER_AFTER)))
        return NULL;
    struct error *error =
        error_new("cannot compare unlike events: %s before, %s after", before, after);
    if (graph_profile(graph, LAYER_BEFORE)->counts_are_weights ||
        graph_profile(graph, LAYER_AFTER)->counts_are_weights)
        return error_hint(error, "folded text does not say what it counts: if the events are "
                                 "alike, compare it with the other's microshot fold");
    return error_hint(error, "record both with -e %s", before);
}

static struct change measure(const struct comparison *comparison, const struct tally *before,
                             const struct tally *after)
{
    const struct tally_pair *whole = &comparison->whole.cost;
    struct change change = {
        {*before, *after}, (double)before->weight, (double)after->weight, false};
    double score;
    if (comparison->normalize) {
        change.before = sampling_share(before, &whole->before);
        change.after = sampling_share(after, &whole->after);
        score = sampling_share_score(&change.cost, whole);
    } else {
        score = sampling_cost_score(&change.cost, whole);
    }
    /* A function that holds every sample gets the total's verdict, since that test is more
     * sensitive. */
    bool is_whole = !comparison->normalize && !comparison->is_exact &&
                    before->weight == whole->before.weight && after->weight == whole->after.weight;
    change.beyond_noise =
        is_whole ? comparison->whole.beyond_noise : fabs(score) > comparison->critical_score;
    return change;
}

struct change comparison_of_node(const struct comparison *comparison, size_t node)
{
    return measure(comparison, &comparison->nodes[LAYER_BEFORE][node].total,
                   &comparison->nodes[LAYER_AFTER][node].total);
}

struct tally comparison_total(const struct comparison *comparison, size_t layer)
{
    struct tally total = comparison->nodes[layer][0].total;
    if (comparison->is_exact)
        total.weight = graph_event(comparison->graph, layer)->count;
    return total;
}

static double size_of(const struct change *change)
{
    return fabs(change->after - change->before);
}

/* The functions that did the work come before the callers that merely contain it. */
static int clearest_first(const void *left, const void *right)
{
    const struct function_change *a = left, *b = right;
    int order = COMPARE(b->self.beyond_noise, a->self.beyond_noise);
    if (!order && !a->self.beyond_noise)
        order = COMPARE(b->total.beyond_noise, a->total.beyond_noise);
    if (!order && (a->self.beyond_noise || !a->total.beyond_noise))
        order = COMPARE(size_of(&b->self), size_of(&a->self));
    if (!order)
        order = COMPARE(size_of(&b->total), size_of(&a->total));
    return order ? order : strcmp(a->function->name, b->function->name);
}

static void compare_functions(struct comparison *comparison)
{
    const struct graph *graph = comparison->graph;
    AUTO_FREE struct cost *before = graph_function_costs(graph, comparison->nodes[LAYER_BEFORE]);
    AUTO_FREE struct cost *after = graph_function_costs(graph, comparison->nodes[LAYER_AFTER]);
    for (size_t i = 1; i < graph->functions.count; i++) {
        struct function_change change = {&graph->functions.items[i],
                                         measure(comparison, &before[i].self, &after[i].self),
                                         measure(comparison, &before[i].total, &after[i].total)};
        if (size_of(&change.self) > 0 || size_of(&change.total) > 0)
            VEC_PUSH(&comparison->functions, change);
    }
    VEC_SORT(&comparison->functions, clearest_first);
}

/* A count is of the whole run, so it does not stand for a selection of the samples. */
static bool has_exact_count(const struct comparison *comparison, size_t layer)
{
    const struct event_description *event = graph_event(comparison->graph, layer);
    return event->model && strcmp(event->model, PROFILE_MIXED_MODELS) != 0 && event->count &&
           comparison->nodes[layer][0].total.samples == event->samples_read;
}

static void use_exact_counts(struct comparison *comparison)
{
    uint64_t before = graph_event(comparison->graph, LAYER_BEFORE)->count;
    uint64_t after = graph_event(comparison->graph, LAYER_AFTER)->count;
    comparison->is_exact = true;
    comparison->whole.before = (double)before;
    comparison->whole.after = (double)after;
    comparison->whole.beyond_noise = before != after;
}

struct error *comparison_init(struct comparison *comparison, const struct graph *graph,
                              bool normalize)
{
    TRY(check_events(graph));
    comparison->graph = graph;
    comparison->normalize = normalize;
    /* Each function is tried twice: by itself, and with its callees. */
    comparison->critical_score =
        sampling_critical_score(FALSE_ALARM_RISK, 2 * (graph->functions.count - 1));
    for (size_t layer = LAYER_BEFORE; layer <= LAYER_AFTER; layer++)
        comparison->nodes[layer] = graph_node_costs(graph, layer);

    struct tally_pair whole = {comparison->nodes[LAYER_BEFORE][0].total,
                               comparison->nodes[LAYER_AFTER][0].total};
    if (normalize && (!whole.before.weight || !whole.after.weight))
        return error_hint(error_new("the selection leaves one side no samples, and so no shares"),
                          "leave out --normalize");
    comparison->whole = (struct change){
        whole, (double)whole.before.weight, (double)whole.after.weight,
        fabs(sampling_cost_score(&whole, &whole)) > sampling_critical_score(FALSE_ALARM_RISK, 1)};
    if (has_exact_count(comparison, LAYER_BEFORE) && has_exact_count(comparison, LAYER_AFTER))
        use_exact_counts(comparison);
    compare_functions(comparison);
    return NULL;
}

void comparison_deinit(struct comparison *comparison)
{
    free(comparison->nodes[LAYER_BEFORE]);
    free(comparison->nodes[LAYER_AFTER]);
    VEC_FREE(&comparison->functions);
}

/* Makes the change `worst` if it is real and larger than that. */
static bool keep_if_worse(const struct comparison *comparison, const struct change *change,
                          const struct graph_function *function, struct regression *worst)
{
    double base = comparison->normalize ? 1 : comparison->whole.before;
    double percent = 100 * (change->after - change->before) / base;
    if (!change->beyond_noise || !(percent > worst->percent + ROUNDING_PERCENT))
        return false;
    *worst = (struct regression){function, percent};
    return true;
}

bool comparison_find_regression(const struct comparison *comparison, double limit_percent,
                                struct regression *found)
{
    *found = (struct regression){.percent = limit_percent};
    if (!comparison->normalize && keep_if_worse(comparison, &comparison->whole, NULL, found))
        return true;
    if (!comparison->normalize && comparison->is_exact)
        return false;
    bool any = false;
    VEC_FOREACH(row, &comparison->functions) {
        any |= keep_if_worse(comparison, &row->self, row->function, found);
        any |= keep_if_worse(comparison, &row->total, row->function, found);
    }
    return any;
}
