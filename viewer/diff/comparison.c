/* What grew and shrank between the two layers of a graph. */
#include "viewer/diff/comparison.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "formats/profile/runs.h"
#include "viewer/diff/endings.h"
#include "viewer/diff/run_costs.h"

/* The chance that an unchanged program seems to have grown. The total is tested at this risk, and
 * all the functions together at the same again. So the test of the total does not weaken as
 * functions are added. */
#define FALSE_ALARM_RISK 0.005

/* The same for the test by the spread between runs, which a change must pass as well. */
#define SPREAD_RISK 0.01

/* The factors by which the machine's speed may have changed though no common slowdown shows it, as
 * in a program that is one function. The spread of several runs shows all but a slow drift. */
#define UNSEEN_DRIFT_OF_ONE_RUN 1.25
#define UNSEEN_DRIFT_OF_RUNS    1.1

/* The kernel also serves other programs' interrupts, which come in bursts. So a change in its time
 * must be this part of the whole. */
#define LEAST_KERNEL_PART 0.01

/* A function is listed before the callers if its own change has this score, or is this part of a
 * change in the whole. */
#define SUSPECT_SCORE 2.0
#define SUSPECT_PART  0.25

/* Growth of exactly the limit is not above it, however the division rounds. */
#define ROUNDING_PERCENT 1e-9

/* The page computes scores again, and may round them differently. */
#define ROUNDING_SCORE 1e-4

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

/* What the functions are judged by. Each array is by layer, and then by function. */
struct evidence {
    struct cost *costs[2];
    struct function_spread *spreads[2]; /* zeroed unless a side has several runs */
    double critical_score, spread_risk;
    bool speed_may_explain; /* all of the change in the whole */
};

static void evidence_deinit(struct evidence *evidence)
{
    for (size_t layer = LAYER_BEFORE; layer <= LAYER_AFTER; layer++) {
        free(evidence->costs[layer]);
        free(evidence->spreads[layer]);
    }
}

static struct change measure(const struct comparison *comparison, const struct tally *before,
                             const struct tally *after)
{
    const struct tally_pair *whole = &comparison->whole.cost;
    struct change change = {
        {*before, *after}, (double)before->weight, (double)after->weight, false};
    if (comparison->normalize) {
        change.before = sampling_share(before, &whole->before);
        change.after = sampling_share(after, &whole->after);
    }
    return change;
}

static double score_of(const struct comparison *comparison, const struct change *change)
{
    return noise_score(&comparison->noise, &change->cost, comparison->normalize);
}

/* What holds every sample gets the total's verdict, since that test is more sensitive. */
static bool is_whole(const struct comparison *comparison, const struct change *change)
{
    const struct tally_pair *whole = &comparison->whole.cost;
    return !comparison->normalize && !comparison->is_exact &&
           change->cost.before.weight == whole->before.weight &&
           change->cost.after.weight == whole->after.weight;
}

bool comparison_marks_whole(const struct comparison *comparison)
{
    return comparison->whole.beyond_noise && !comparison->is_exact && !comparison->may_be_speed;
}

struct change comparison_of_node(const struct comparison *comparison, size_t node)
{
    struct change change = measure(comparison, &comparison->nodes[LAYER_BEFORE][node].total,
                                   &comparison->nodes[LAYER_AFTER][node].total);
    change.beyond_noise = is_whole(comparison, &change)
                              ? comparison_marks_whole(comparison)
                              : fabs(score_of(comparison, &change)) > comparison->critical_score;
    return change;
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
enum rank {
    OWN_CHANGE,
    SUSPECT,
    CALLER,
    NOISE
};

static enum rank rank_of(const struct function_change *row)
{
    return row->self.beyond_noise    ? OWN_CHANGE
           : row->is_suspect         ? SUSPECT
           : row->total.beyond_noise ? CALLER
                                     : NOISE;
}

static int clearest_first(const void *left, const void *right)
{
    const struct function_change *a = left, *b = right;
    int order = COMPARE(rank_of(a), rank_of(b));
    if (!order && rank_of(a) != CALLER)
        order = COMPARE(size_of(&b->self), size_of(&a->self));
    if (!order)
        order = COMPARE(size_of(&b->total), size_of(&a->total));
    return order ? order : strcmp(a->function->name, b->function->name);
}

/* A change in events may be the machine's. One in the share as well is the program's. */
static bool is_beyond_noise(const struct comparison *comparison, const struct evidence *evidence,
                            const struct change *change, const struct part_spread *before,
                            const struct part_spread *after)
{
    double score = score_of(comparison, change);
    if (fabs(score) <= evidence->critical_score)
        return false;
    double share_score = sampling_share_score(&change->cost, &comparison->whole.cost);
    if ((score > 0 ? share_score : -share_score) > evidence->critical_score &&
        spread_chance(&before->share, &after->share) < evidence->spread_risk)
        return true;
    return !comparison->normalize && !evidence->speed_may_explain &&
           spread_chance(&before->events, &after->events) < evidence->spread_risk;
}

static bool is_much_of_whole(const struct comparison *comparison, const struct change *change)
{
    const struct change *whole = &comparison->whole;
    return whole->beyond_noise && !comparison->normalize &&
           (change->after - change->before) / (whole->after - whole->before) >= SUSPECT_PART;
}

static bool may_be_interrupts(const struct comparison *comparison,
                              const struct graph_function *function, const struct change *change)
{
    double whole = comparison->normalize ? 1 : comparison->whole.before;
    return comparison->noise.is_timed && function->kind == FUNCTION_KERNEL &&
           size_of(change) < LEAST_KERNEL_PART * whole;
}

static bool is_suspect(const struct comparison *comparison, const struct change *self)
{
    const struct change *whole = &comparison->whole;
    double score = comparison->normalize ? sampling_share_score(&self->cost, &whole->cost)
                                         : sampling_cost_score(&self->cost, &whole->cost);
    return fabs(score) > SUSPECT_SCORE || is_much_of_whole(comparison, self);
}

static void judge_function(const struct comparison *comparison, const struct evidence *evidence,
                           struct function_change *row)
{
    size_t function = (size_t)(row->function - comparison->graph->functions.items);
    const struct function_spread *before = &evidence->spreads[LAYER_BEFORE][function];
    const struct function_spread *after = &evidence->spreads[LAYER_AFTER][function];
    row->self.beyond_noise =
        is_beyond_noise(comparison, evidence, &row->self, &before->self, &after->self) &&
        !may_be_interrupts(comparison, row->function, &row->self);
    row->total.beyond_noise =
        is_beyond_noise(comparison, evidence, &row->total, &before->total, &after->total) &&
        !may_be_interrupts(comparison, row->function, &row->total);
    row->is_suspect = is_suspect(comparison, &row->self);
}

/* Frames are judged by their score alone, so none may pass with one that a function failed with. */
static void settle(struct comparison *comparison, struct change *change)
{
    if (is_whole(comparison, change))
        change->beyond_noise = comparison_marks_whole(comparison);
    else if (!change->beyond_noise)
        comparison->critical_score = fmax(
            comparison->critical_score, fabs(score_of(comparison, change)) * (1 + ROUNDING_SCORE));
}

static void compare_functions(struct comparison *comparison, struct evidence *evidence)
{
    const struct graph *graph = comparison->graph;
    const struct cost *before = evidence->costs[LAYER_BEFORE],
                      *after = evidence->costs[LAYER_AFTER];
    size_t candidates = 0;
    for (size_t i = 1; i < graph->functions.count; i++) {
        struct function_change row = {.function = &graph->functions.items[i],
                                      .self = measure(comparison, &before[i].self, &after[i].self),
                                      .total =
                                          measure(comparison, &before[i].total, &after[i].total)};
        candidates += fabs(score_of(comparison, &row.self)) > evidence->critical_score;
        if (size_of(&row.self) > 0 || size_of(&row.total) > 0)
            VEC_PUSH(&comparison->functions, row);
    }
    evidence->spread_risk = SPREAD_RISK / (double)MAX_OF(candidates, 1);

    struct change explained = {0};
    bool caller_explains = false;
    VEC_FOREACH(row, &comparison->functions) {
        judge_function(comparison, evidence, row);
        explained.after += row->self.beyond_noise ? row->self.after - row->self.before : 0;
        caller_explains |= row->total.beyond_noise && is_much_of_whole(comparison, &row->total);
    }
    comparison->may_be_speed = evidence->speed_may_explain && comparison->whole.beyond_noise &&
                               !caller_explains && !is_much_of_whole(comparison, &explained);
    comparison->critical_score = evidence->critical_score;
    VEC_FOREACH(row, &comparison->functions) {
        settle(comparison, &row->self);
        settle(comparison, &row->total);
    }
    VEC_SORT(&comparison->functions, clearest_first);
}

/* A count is of the whole run, so it does not stand for a selection of the samples. */
static bool has_exact_count(const struct comparison *comparison, size_t layer)
{
    const struct event_description *event = graph_event(comparison->graph, layer);
    return event->model && strcmp(event->model, PROFILE_MIXED_MODELS) != 0 && event->count &&
           !graph_profile(comparison->graph, layer)->sources.items[0].has_unread_blocks &&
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

static void compare_wholes(struct comparison *comparison, struct evidence *evidence)
{
    const struct noise *noise = &comparison->noise;
    struct change *whole = &comparison->whole;
    *whole = (struct change){noise->whole, (double)noise->whole.before.weight,
                             (double)noise->whole.after.weight, false};
    whole->beyond_noise =
        fabs(sampling_cost_score(&whole->cost, &whole->cost)) >
            sampling_critical_score(FALSE_ALARM_RISK, 1) &&
        spread_chance(&evidence->spreads[LAYER_BEFORE]->total.events,
                      &evidence->spreads[LAYER_AFTER]->total.events) < SPREAD_RISK;
    comparison->may_be_unsampled =
        whole->beyond_noise && noise_unsampled_explains(noise, &whole->cost, false);
    whole->beyond_noise &= !comparison->may_be_unsampled;
    if (has_exact_count(comparison, LAYER_BEFORE) && has_exact_count(comparison, LAYER_AFTER))
        use_exact_counts(comparison);
    whole->beyond_noise &= !(noise->gains_are_false && whole->after < whole->before);

    double range = noise->slowdown != 1                ? NOISE_SPEED_RANGE
                   : comparison_has_spread(comparison) ? UNSEEN_DRIFT_OF_RUNS
                                                       : UNSEEN_DRIFT_OF_ONE_RUN;
    evidence->speed_may_explain = noise->is_timed && whole->after < whole->before * range &&
                                  whole->before < whole->after * range;
}

static void gather_evidence(struct comparison *comparison, struct evidence *evidence)
{
    const struct graph *graph = comparison->graph;
    /* Each function is tried twice: by itself, and with its callees. */
    evidence->critical_score =
        sampling_critical_score(FALSE_ALARM_RISK, 2 * (graph->functions.count - 1));
    for (size_t layer = LAYER_BEFORE; layer <= LAYER_AFTER; layer++) {
        comparison->runs[layer] = profile_run_count(graph_profile(graph, layer));
        comparison->nodes[layer] = graph_node_costs(graph, layer);
        evidence->costs[layer] = graph_function_costs(graph, comparison->nodes[layer]);
    }
    for (size_t layer = LAYER_BEFORE; layer <= LAYER_AFTER; layer++)
        evidence->spreads[layer] =
            comparison_has_spread(comparison)
                ? run_costs_measure(graph, layer)
                : alloc_zeroed(graph->functions.count, sizeof(struct function_spread));
    endings_compare(graph_profile(graph, LAYER_BEFORE), graph_profile(graph, LAYER_AFTER),
                    !comparison->normalize, comparison->bad_endings);
    noise_init(&comparison->noise, graph, evidence->costs);
    comparison->noise.gains_are_false =
        comparison->bad_endings[LAYER_BEFORE] || comparison->bad_endings[LAYER_AFTER];
}

struct error *comparison_init(struct comparison *comparison, const struct graph *graph,
                              bool normalize)
{
    TRY(check_events(graph));
    comparison->graph = graph;
    comparison->normalize = normalize;
    CLEANUP(evidence_deinit) struct evidence evidence = {0};
    gather_evidence(comparison, &evidence);
    const struct tally_pair *whole = &comparison->noise.whole;
    if (normalize && (!whole->before.weight || !whole->after.weight))
        return error_hint(error_new("the selection leaves one side no samples, and so no shares"),
                          "leave out --normalize");
    compare_wholes(comparison, &evidence);
    compare_functions(comparison, &evidence);
    return NULL;
}

void comparison_deinit(struct comparison *comparison)
{
    free(comparison->nodes[LAYER_BEFORE]);
    free(comparison->nodes[LAYER_AFTER]);
    free(comparison->bad_endings[LAYER_BEFORE]);
    free(comparison->bad_endings[LAYER_AFTER]);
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
