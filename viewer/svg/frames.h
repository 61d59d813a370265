/* Where each frame of a still picture lies, and how it looks. */
#ifndef VIEWER_SVG_FRAMES_H
#define VIEWER_SVG_FRAMES_H

#include "base/buffer.h"
#include "viewer/graph/palette.h"
#include "viewer/graph/picture.h"

struct frame {
    uint32_t node;
    double left, width; /* as parts of the whole */
    enum paint paint;
    uint32_t fill;
};

struct frames {
    const struct picture *picture;
    struct cost *costs;      /* by node, unless the picture is a difference */
    VEC(struct frame) shown; /* in preorder */
    size_t omitted;          /* too narrow to draw */
    uint32_t max_depth;      /* of those shown */
};

/* Leaves out frames that are less than `min_width` of the whole. */
void frames_init(struct frames *frames, const struct picture *picture, double min_width);
void frames_deinit(struct frames *frames);

#define AUTO_FRAMES CLEANUP(frames_deinit)

/* Appends the frame's cost or its change, without parentheses. */
void frames_describe(const struct frames *frames, const struct frame *frame, struct buffer *out);

#endif
