/* The bytes of an input, expanded if it is compressed. */
#ifndef CLI_SUPPORT_INPUT_STREAM_H
#define CLI_SUPPORT_INPUT_STREAM_H

#include "base/error.h"
#include "formats/import/expander.h"

/* Set the first two, and zero the rest. The descriptor stays the caller's. */
struct input_stream {
    int fd;
    const char *name;
    bool has_ended;

    /* If it is compressed: the stream of that, and what has come from it and is not yet used. */
    struct input_stream *packed;
    struct expander *expander;
    struct buffer pending;
    size_t pending_used;
};

/* Appends to `bytes` until it has `size`, or the stream ends. */
struct error *input_stream_fill(struct input_stream *stream, struct buffer *bytes,
                                size_t size) MUST_USE;

/* The first call. If it finds the input compressed, all bytes are the expanded ones. */
struct error *input_stream_begin(struct input_stream *stream, struct buffer *bytes,
                                 size_t size) MUST_USE;

void input_stream_deinit(struct input_stream *stream);

#endif
