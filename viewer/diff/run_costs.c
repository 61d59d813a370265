/* What each function cost in each run of one side. */
#include "viewer/diff/run_costs.h"

#include "base/alloc.h"
#include "base/cleanup.h"
#include "formats/profile/runs.h"

static void add_part(struct part_spread *spread, const struct tally *part,
                     const struct tally *whole, size_t runs)
{
    spread_add(&spread->events, (double)part->weight * (double)runs);
    if (whole->weight)
        spread_add(&spread->share, sampling_share(part, whole));
}

static uint64_t run_of(const struct profile *profile, size_t sample)
{
    return profile->threads.items[profile->samples.items[sample].thread].run;
}

/* A run's samples lie together. Adds up those of the run that begins at `*next`, if any does. */
static struct cost *take_run(const struct graph *graph, const struct graph_layer *layer,
                             size_t *next)
{
    const struct profile *profile = layer->tree.profile;
    AUTO_FREE struct cost *nodes = alloc_zeroed(graph->nodes.count, sizeof *nodes);
    for (size_t first = *next;
         *next < profile->samples.count && run_of(profile, *next) == run_of(profile, first);
         ++*next) {
        const struct profile_sample *sample = &profile->samples.items[*next];
        if (sample->event == layer->tree.view.event)
            tally_add_sample(&nodes[layer->node_of[layer->tree.node_of_sample[*next]]].self,
                             profile, sample);
    }
    graph_add_up_totals(graph, nodes);
    return graph_function_costs(graph, nodes);
}

struct function_spread *run_costs_measure(const struct graph *graph, size_t layer)
{
    struct function_spread *spreads = alloc_zeroed(graph->functions.count, sizeof *spreads);
    size_t runs = profile_run_count(graph_profile(graph, layer)), next = 0;
    for (size_t run = 0; run < runs; run++) {
        AUTO_FREE struct cost *costs = take_run(graph, &graph->layers.items[layer], &next);
        for (size_t i = 0; i < graph->functions.count; i++) {
            add_part(&spreads[i].self, &costs[i].self, &costs[0].total, runs);
            add_part(&spreads[i].total, &costs[i].total, &costs[0].total, runs);
        }
    }
    return spreads;
}
