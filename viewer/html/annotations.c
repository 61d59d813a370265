/* All that the page is told besides stacks and samples. */
#include "viewer/html/annotations.h"

#include "base/signals.h"
#include "formats/export/json.h"
#include "viewer/diff/change_text.h"
#include "viewer/graph/caption.h"
#include "viewer/graph/palette.h"
#include "viewer/html/post_mortem.h"

json_t *annotations_thread(const struct profile *profile, uint32_t number)
{
    if (number == PROFILE_NO_THREAD)
        return json_null();
    const struct profile_thread *thread = &profile->threads.items[number];
    return json_pack("{so so so so so}", "pid", json_count(thread->pid), "tid",
                     json_count(thread->tid), "process", json_text(thread->process_name), "name",
                     json_text(thread->name), "command", json_text(thread->command));
}

bool annotations_show_moment(const struct profile_moment *moment)
{
    return moment->type == MSHOT_RECORD_MARK || moment->type == MSHOT_RECORD_CRASH ||
           (moment->type == MSHOT_RECORD_EXIT && signal_is_crash(moment->signal));
}

static json_t *describe_layer(const struct picture *picture, size_t layer)
{
    const struct graph *graph = picture->graph;
    const struct profile *profile = graph_profile(graph, layer);
    const struct event_description *event = graph_event(graph, layer);
    AUTO_BUFFER struct buffer caveats = {0};
    if (picture->comparison)
        change_text_caveats(picture->comparison, layer, &caveats);
    else
        caption_caveats(graph, layer, &caveats);
    AUTO_BUFFER struct buffer kernel = {0};
    caption_kernel(graph, layer, "", &kernel);
    json_t *description = json_object();
    json_put(description, "event", json_text(event->name));
    json_put(description, "isTime", json_boolean(event->flags & MSHOT_EVENT_IS_TIME));
    json_put(description, "isFolded", json_boolean(profile->counts_are_weights));
    json_put(description, "unit", json_integer(profile_count_unit(profile)));
    json_put(description, "model", json_text(event->model ? event->model : ""));
    json_put(description, "kernel", json_text(buffer_text(&kernel)));
    json_put(description, "caveats", json_text(buffer_text(&caveats)));
    return description;
}

static json_t *describe_marks(const struct profile *profile)
{
    json_t *marks = json_array();
    VEC_FOREACH(mark, &profile->moments)
        if (mark->type == MSHOT_RECORD_MARK)
            json_push(marks, json_pack("{so so so}", "time", json_count(mark->time_ns), "thread",
                                       annotations_thread(profile, mark->thread), "text",
                                       json_text(mark->text ? mark->text : "")));
    return marks;
}

static json_t *describe_endings(const struct picture *picture)
{
    json_t *endings = json_array();
    if (picture->comparison)
        json_push(endings, post_mortem_describe(picture->graph, LAYER_BEFORE));
    json_push(endings, post_mortem_describe(picture->graph,
                                            picture->comparison ? LAYER_AFTER : picture->layer));
    return endings;
}

/* How to get better names and lines, by the path of the module. */
static json_t *describe_advice(const struct profile *profile)
{
    json_t *advice = json_array();
    VEC_FOREACH(module, &profile->modules)
        if (module->advice)
            json_push(advice, json_pack("[oo]", json_text(module->description.path),
                                        json_text(module->advice)));
    return advice;
}

static json_t *describe_comparison(const struct comparison *comparison)
{
    if (!comparison)
        return json_null();
    AUTO_BUFFER struct buffer whole = {0};
    change_text_whole(comparison, &whole);
    const struct noise *noise = &comparison->noise;
    return json_pack("{sb sf ss sb sf s[ff] sb ss?}", "normalize", comparison->normalize,
                     "criticalScore", comparison->critical_score, "whole", buffer_text(&whole),
                     "wholeBeyondNoise", comparison_marks_whole(comparison), "slowdown",
                     noise->slowdown, "unsampled", noise->unsampled[LAYER_BEFORE],
                     noise->unsampled[LAYER_AFTER], "gainsAreFalse", noise->gains_are_false, "note",
                     change_text_speed_note(comparison));
}

json_t *annotations_describe(const struct picture *picture)
{
    json_t *layers = json_array(), *swatches = json_array(), *header = json_object();
    for (size_t i = 0; i < picture->graph->layers.count; i++)
        json_push(layers, describe_layer(picture, i));
    for (enum paint i = 0; i < PAINT_COUNT; i++)
        json_push(swatches, json_pack("{ss si si si}", "label",
                                      palette_label(i, graph_profile(picture->graph, 0)), "fill",
                                      (int)palette[i].fill, "light", (int)palette[i].light, "ink",
                                      (int)palette[i].ink));
    json_put(header, "layers", layers);
    json_put(header, "firstLayer", json_count(picture->layer));
    json_put(header, "view",
             json_string(picture->inverted ? "inverted"
                         : picture->icicle ? "icicle"
                                           : "flame"));
    json_put(header, "palette", swatches);
    const struct profile *profile = graph_profile(picture->graph, picture->graph->layers.count - 1);
    json_t *cautions = json_array();
    for (size_t i = 0; i < picture->caution_count; i++)
        json_push(cautions, json_text(picture->cautions[i]));
    json_put(header, "cautions", cautions);
    json_put(header, "selection", json_text(picture->selection ? picture->selection : ""));
    json_put(header, "namesAreFull", json_boolean(profile->full_names));
    json_put(header, "marks", describe_marks(profile));
    json_put(header, "advice", describe_advice(profile));
    json_put(header, "endings", describe_endings(picture));
    json_put(header, "comparison", describe_comparison(picture->comparison));
    return header;
}
