/* The bytes of an input, expanded if it is compressed. */
#include "cli/support/input_stream.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/alloc.h"

enum {
    PIECE_BYTES = 256 << 10,
    MAX_LAYERS = 3, /* pprof is gzipped to begin with, and people compress it again */
};

static struct error *read_more(struct input_stream *stream, struct buffer *bytes, size_t wanted)
{
    ssize_t got = read(stream->fd, buffer_reserve(bytes, wanted), wanted);
    if (got < 0 && errno != EINTR)
        return error_from_errno(errno, "cannot read %s", stream->name);
    bytes->size += (size_t)MAX_OF(got, 0);
    stream->has_ended = got == 0;
    return NULL;
}

static struct error *expand_more(struct input_stream *stream, struct buffer *bytes, size_t wanted)
{
    struct buffer *pending = &stream->pending;
    if (stream->pending_used == pending->size) {
        stream->pending_used = pending->size = 0;
        TRY(input_stream_fill(stream->packed, pending, PIECE_BYTES));
    }
    struct cursor in = cursor_at(pending->data, pending->size, stream->pending_used, false);
    size_t before = bytes->size;
    bool is_intact = expander_step(stream->expander, &in, bytes, wanted);
    stream->pending_used = cursor_offset(&in);
    stream->has_ended = !pending->size && bytes->size == before;
    if (is_intact && (!stream->has_ended || expander_is_complete(stream->expander)))
        return NULL;
    if (expander_lacks_window(stream->expander))
        return error_hint(
            error_new("cannot read %s: zstd compressed it with a window of over 128 MiB",
                      stream->name),
            "expand it first: zstd --long=31 -dc <FILE | microshot flame -");
    const char *method = expander_method(stream->expander);
    return error_hint(
        error_new("cannot read %s: it is compressed with %s, and is %s", stream->name, method,
                  is_intact ? "cut short" : "damaged"),
        "copy it again; or for the part that is left: %s -dc <FILE | microshot flame -", method);
}

struct error *input_stream_fill(struct input_stream *stream, struct buffer *bytes, size_t size)
{
    while (bytes->size < size && !stream->has_ended)
        TRY((stream->packed ? expand_more : read_more)(stream, bytes, size - bytes->size));
    return NULL;
}

struct error *input_stream_begin(struct input_stream *stream, struct buffer *bytes, size_t size)
{
    TRY(input_stream_fill(stream, bytes, size));
    for (int layer = 0; layer < MAX_LAYERS; layer++) {
        struct expander *expander = expander_new(bytes->data, bytes->size);
        if (!expander)
            break;
        *stream = (struct input_stream){.fd = -1,
                                        .name = stream->name,
                                        .packed = alloc_copy(stream, sizeof *stream),
                                        .expander = expander,
                                        .pending = *bytes};
        *bytes = (struct buffer){0};
        TRY(input_stream_fill(stream, bytes, size));
    }
    return NULL;
}

void input_stream_deinit(struct input_stream *stream)
{
    if (stream->packed)
        input_stream_deinit(stream->packed);
    free(stream->packed);
    expander_free(stream->expander);
    buffer_deinit(&stream->pending);
}
