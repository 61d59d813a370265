/* All that the page is told besides stacks and samples. */
#include "viewer/html/annotations.h"

#include "formats/export/json.h"
#include "viewer/diff/change_text.h"
#include "viewer/graph/caption.h"
#include "viewer/graph/palette.h"

json_t *annotations_thread(const struct profile_thread *thread)
{
    return json_pack("{so so so so}", "pid", json_count(thread->pid), "tid",
                     json_count(thread->tid), "process", json_text(thread->process_name), "name",
                     json_text(thread->name));
}

bool annotations_show_moment(const struct profile_moment *moment)
{
    return moment->type == MSHOT_RECORD_MARK || moment->type == MSHOT_RECORD_CRASH;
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

static json_t *describe_stack(const struct profile *profile, const struct profile_moment *crash)
{
    json_t *frames = json_array();
    AUTO_VEC frame_list stack = {0};
    frames_of_stack(profile, crash->stack, &stack);
    VEC_FOREACH(frame, &stack)
        json_push(frames,
                  json_pack("{so so so}", "name", json_text(frame->name), "file",
                            json_text(frame->line->file), "line", json_count(frame->line->line)));
    if (crash->flags & MSHOT_SAMPLE_TRUNCATED)
        json_push(frames, json_pack("{ss sn si}", "name", FRAME_NAME_TRUNCATED, "file", "line", 0));
    return frames;
}

static json_t *describe_moment(const struct profile *profile, const struct profile_moment *moment)
{
    json_t *description = json_object();
    json_put(description, "time", json_count(moment->time_ns));
    json_put(description, "thread",
             moment->thread == PROFILE_NO_THREAD
                 ? json_null()
                 : annotations_thread(&profile->threads.items[moment->thread]));
    if (moment->type == MSHOT_RECORD_CRASH) {
        AUTO_BUFFER struct buffer cause = {0};
        caption_crash(moment, &cause);
        json_put(description, "text", json_text(buffer_text(&cause)));
        json_put(description, "stack", describe_stack(profile, moment));
    } else {
        json_put(description, "text", json_text(moment->text ? moment->text : ""));
    }
    return description;
}

/* A difference shows the marks and crashes of the later run. */
static json_t *describe_moments(const struct graph *graph)
{
    const struct profile *profile = graph_profile(graph, graph->layers.count - 1);
    json_t *moments = json_array();
    VEC_FOREACH(moment, &profile->moments)
        if (annotations_show_moment(moment))
            json_push(moments, describe_moment(profile, moment));
    return moments;
}

static json_t *describe_comparison(const struct comparison *comparison)
{
    if (!comparison)
        return json_null();
    AUTO_BUFFER struct buffer whole = {0};
    change_text_whole(comparison, &whole);
    const struct noise *noise = &comparison->noise;
    return json_pack("{sb sf ss sb sf s[ff] sb}", "normalize", comparison->normalize,
                     "criticalScore", comparison->critical_score, "whole", buffer_text(&whole),
                     "wholeBeyondNoise", comparison_marks_whole(comparison), "slowdown",
                     noise->slowdown, "unsampled", noise->unsampled[LAYER_BEFORE],
                     noise->unsampled[LAYER_AFTER], "gainsAreFalse", noise->gains_are_false);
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
    json_put(header, "moments", describe_moments(picture->graph));
    json_put(header, "comparison", describe_comparison(picture->comparison));
    return header;
}
