/* What, besides a change in the program, can make the two sides differ. */
#include "viewer/diff/noise.h"

#include <math.h>
#include <string.h>

#include "formats/profile/runs.h"
#include "formats/profile/trust.h"

/* A function that is this many standard errors from the others has changed by itself, and being
 * further away counts for no more. */
#define OUTLIER_SCORE 4.0

#define SLOWDOWN_STEPS 80 /* on each side of 1, which makes each half a percent */

/* How badly a common slowdown fits the functions: the sum of their squared scores. */
static double misfit(const struct graph *graph, struct cost *const functions[2], double slowdown)
{
    double sum = 0;
    for (size_t i = 1; i < graph->functions.count; i++) {
        const struct tally *before = &functions[0][i].self, *after = &functions[1][i].self;
        if (!before->weight || !after->weight)
            continue;
        double miss = (double)after->weight - slowdown * (double)before->weight;
        sum += fmin(miss * miss / (slowdown * (before->squares + after->squares)),
                    OUTLIER_SCORE * OUTLIER_SCORE);
    }
    return sum;
}

/* A slowdown must fit better than none by more than one outlier. So a single function, however
 * large, is never taken for the machine. */
static double find_slowdown(const struct graph *graph, struct cost *const functions[2])
{
    double best = 1, least = misfit(graph, functions, 1) - OUTLIER_SCORE * OUTLIER_SCORE - 1;
    for (int step = -SLOWDOWN_STEPS; step <= SLOWDOWN_STEPS; step++) {
        double slowdown = pow(NOISE_SPEED_RANGE, (double)step / SLOWDOWN_STEPS);
        double found = misfit(graph, functions, slowdown);
        if (found < least) {
            least = found;
            best = slowdown;
        }
    }
    return best;
}

/* What is unsampled is known of the blocks that were read, and may belong to any selection from
 * them. */
static double find_unsampled(const struct graph *graph, size_t layer, const struct tally *selected)
{
    const struct calltree *tree = &graph->layers.items[layer].tree;
    const struct event_description *event = graph_event(graph, layer);
    struct trust trust = trust_measure(tree->profile, tree->view.event);
    const struct profile_source *source = tree->profile->sources.items;
    if (source->has_unread_blocks && trust.unsampled.balance.used)
        trust.unsampled.balance = source->span_balance;
    if (event->flags & MSHOT_EVENT_IS_TIME)
        return (double)unsampled_in_doubt(&trust.unsampled) /
               (double)profile_run_count(tree->profile);
    double period = (double)selected->weight / (double)MAX_OF(selected->samples, 1);
    return trust_doubt(&trust) * period * (double)event->samples_read;
}

void noise_init(struct noise *noise, const struct graph *graph, struct cost *const functions[2])
{
    const struct event_description *event = graph_event(graph, 0);
    *noise = (struct noise){
        .whole = {functions[0][0].total, functions[1][0].total},
        .is_timed = !event->model && (event->flags & MSHOT_EVENT_IS_TIME ||
                                      strstr(graph_event_identity(graph, 0)->base, "cycles")),
    };
    noise->slowdown = noise->is_timed ? find_slowdown(graph, functions) : 1;
    for (size_t layer = 0; layer < 2; layer++)
        noise->unsampled[layer] = find_unsampled(graph, layer, &functions[layer][0].total);
}

static uint64_t to_events(double value)
{
    return value < 0x1p64 ? (uint64_t)value : UINT64_MAX;
}

static void add_events(struct tally *tally, double events)
{
    tally->weight += MIN_OF(to_events(events), UINT64_MAX - tally->weight);
}

static void scale(struct tally *tally, double factor)
{
    tally->weight = factor == 1 ? tally->weight : to_events((double)tally->weight * factor);
    tally->squares *= factor * factor;
}

static double plain_score(const struct tally_pair *part, const struct tally_pair *whole,
                          bool shares)
{
    return shares ? sampling_share_score(part, whole) : sampling_cost_score(part, whole);
}

bool noise_unsampled_explains(const struct noise *noise, const struct tally_pair *part, bool shares)
{
    if (noise->unsampled[0] <= 0 && noise->unsampled[1] <= 0)
        return false;
    struct tally_pair filled = *part, whole = noise->whole;
    bool grew = plain_score(part, &whole, shares) > 0;
    add_events(grew ? &filled.before : &filled.after, noise->unsampled[!grew]);
    if (shares) {
        add_events(&whole.before, noise->unsampled[0]);
        add_events(&whole.after, noise->unsampled[1]);
    }
    return (grew ? 1 : -1) * plain_score(&filled, &whole, shares) < NOISE_SCORE_PAST_UNSAMPLED;
}

double noise_score(const struct noise *noise, const struct tally_pair *part, bool shares)
{
    struct noise slowed = *noise;
    struct tally_pair expected = *part;
    if (!shares) {
        scale(&expected.before, noise->slowdown);
        scale(&slowed.whole.before, noise->slowdown);
    }
    double score = plain_score(&expected, &slowed.whole, shares);
    bool is_against_change = score * plain_score(part, &noise->whole, shares) <= 0;
    return is_against_change || (score < 0 && noise->gains_are_false) ||
                   noise_unsampled_explains(&slowed, &expected, shares)
               ? 0
               : score;
}
