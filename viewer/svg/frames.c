/* Where each frame of a still picture lies, and how it looks. */
#include "viewer/svg/frames.h"

#include <math.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "viewer/diff/change_text.h"
#include "viewer/graph/caption.h"
#include "viewer/graph/waiting.h"

/* The strongest colour for a change within sampling noise, and the weakest for one beyond it. */
#define NOISE_TINT 0.22
#define REAL_TINT  0.45

/* In a difference both runs add to a frame's width, so one that vanished is still drawn. */
static double size_of(const struct frames *frames, size_t node)
{
    if (!frames->picture->comparison)
        return (double)frames->costs[node].total.weight;
    struct change change = comparison_of_node(frames->picture->comparison, node);
    return change.before + change.after;
}

static void paint_change(struct frame *frame, const struct change *change)
{
    bool grew = change->after > change->before;
    if (change->beyond_noise && (change->before == 0 || change->after == 0)) {
        frame->paint = grew ? PAINT_NEW : PAINT_GONE;
        frame->fill = palette[frame->paint].fill;
        return;
    }
    enum paint direction = grew ? PAINT_GREW : PAINT_SHRANK;
    double size = fabs(change->after - change->before) / fmax(change->after, change->before);
    double tint = change->beyond_noise ? REAL_TINT + (1 - REAL_TINT) * size : NOISE_TINT * size;
    frame->paint = change->beyond_noise ? direction : PAINT_NOISE;
    frame->fill = palette_mix(palette[PAINT_NOISE].fill, palette[direction].fill, tint);
}

static void paint_frame(const struct picture *picture, const uint8_t *states, struct frame *frame)
{
    if (picture->comparison) {
        struct change change = comparison_of_node(picture->comparison, frame->node);
        paint_change(frame, &change);
        return;
    }
    const struct graph_node *node = &picture->graph->nodes.items[frame->node];
    const struct graph_function *function = &picture->graph->functions.items[node->function];
    frame->paint = states[frame->node] == WALL_WAITING    ? PAINT_WAITING
                   : states[frame->node] == WALL_RUNNABLE ? PAINT_RUNNABLE
                   : node->inlined                        ? PAINT_INLINED
                                                          : (enum paint)function->kind;
    frame->fill = palette_shade(frame->paint, function->name);
}

void frames_init(struct frames *frames, const struct picture *picture, double min_width)
{
    const struct graph *graph = picture->graph;
    *frames = (struct frames){.picture = picture};
    if (!picture->comparison)
        frames->costs = graph_node_costs(graph, picture->layer);
    AUTO_FREE uint8_t *states = frames->costs ? graph_node_states(graph, frames->costs) : NULL;

    double whole = size_of(frames, 0);
    AUTO_FREE double *next_child_left = alloc_zeroed(graph->nodes.count, sizeof(double));
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        const struct graph_node *node = &graph->nodes.items[i];
        double size = size_of(frames, i);
        if (size == 0)
            continue;
        struct frame frame = {i, next_child_left[node->parent], size / whole, 0, 0};
        next_child_left[node->parent] += frame.width;
        next_child_left[i] = frame.left;
        if (i && frame.width < min_width) {
            frames->omitted++;
            continue;
        }
        paint_frame(picture, states, &frame);
        frames->max_depth = MAX_OF(frames->max_depth, node->depth);
        VEC_PUSH(&frames->shown, frame);
    }
}

void frames_deinit(struct frames *frames)
{
    free(frames->costs);
    VEC_FREE(&frames->shown);
}

void frames_describe(const struct frames *frames, const struct frame *frame, struct buffer *out)
{
    const struct picture *picture = frames->picture;
    if (picture->comparison) {
        struct change change = comparison_of_node(picture->comparison, frame->node);
        buffer_format(out, "%s before, %s after: %s, %s noise",
                      change_text_value(picture->comparison, change.before).text,
                      change_text_value(picture->comparison, change.after).text,
                      change_text_ratio(&change).text, change.beyond_noise ? "beyond" : "within");
        return;
    }
    caption_cost(picture->graph, picture->layer, &frames->costs[frame->node].total, out);
    buffer_format(out, ", %.2f%%", 100 * frame->width);
}
