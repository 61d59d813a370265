/* The words around a picture or a difference. */
#include "viewer/graph/caption.h"

#include <string.h>

#include "base/text.h"
#include "formats/profile/trust.h"
#include "viewer/statistics/counts.h"

#define MAX_NAMED_FILES 3

struct units_text caption_amount(const struct graph *graph, size_t layer, uint64_t weight)
{
    if (graph_event(graph, layer)->flags & MSHOT_EVENT_IS_TIME && weight)
        return units_duration(weight);
    return counts_text(weight, profile_count_unit(graph_profile(graph, layer)));
}

void caption_cost(const struct graph *graph, size_t layer, const struct tally *cost,
                  struct buffer *out)
{
    const struct event_description *event = graph_event(graph, layer);
    struct units_text amount = caption_amount(graph, layer, cost->weight), samples = amount;
    if (!graph_profile(graph, layer)->counts_are_weights && cost->samples) {
        buffer_format(out, "%s %s%s in ", amount.text,
                      event->model                         ? "simulated "
                      : event->flags & MSHOT_EVENT_IS_TIME ? "of "
                                                           : "",
                      event->name);
        samples = units_count(cost->samples);
    }
    buffer_format(out, "%s sample%s", samples.text,
                  cost->samples == profile_count_unit(graph_profile(graph, layer)) ? "" : "s");
}

void caption_files(const struct graph *graph, size_t layer, struct buffer *out)
{
    const struct profile *profile = graph_profile(graph, layer);
    for (size_t i = 0; i < MIN_OF(profile->sources.count, MAX_NAMED_FILES); i++) {
        const char *name = profile->sources.items[i].name;
        buffer_append_text(out, i ? ", " : "");
        text_append_printable(out, name, strlen(name));
    }
    if (profile->sources.count > MAX_NAMED_FILES)
        buffer_format(out, " and %zu more", profile->sources.count - MAX_NAMED_FILES);
}

void caption_subject(const struct graph *graph, size_t layer, struct buffer *out)
{
    const struct profile *profile = graph_profile(graph, layer);
    const char *command =
        profile->sources.count == 1 ? profile->sources.items[0].run.command : NULL;
    if (command && *command)
        text_append_printable(out, command, strlen(command));
    else
        caption_files(graph, layer, out);
}

bool caption_caveats(const struct graph *graph, size_t layer, struct buffer *out)
{
    const struct calltree *tree = &graph->layers.items[layer].tree;
    struct trust trust = trust_measure(tree->profile, tree->view.event);
    return trust_describe(&trust, out);
}

bool caption_kernel(const struct graph *graph, size_t layer, const char *before, struct buffer *out)
{
    const struct calltree *tree = &graph->layers.items[layer].tree;
    struct unsampled unsampled = trust_measure_unsampled(tree->profile, tree->view.event);
    return unsampled_describe_kernel(&unsampled, before, out);
}

bool caption_model(const struct graph *graph, size_t layer, struct buffer *out)
{
    const char *model = graph_event(graph, layer)->model;
    if (model)
        buffer_format(out, "simulated with %s", model);
    return model;
}
