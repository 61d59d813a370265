/* Expands gzip or zstd a piece at a time. */
#include "formats/import/expander.h"

#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/alloc.h"

#define GZIP_WINDOW_BITS (MAX_WBITS + 16) /* the 16 asks for gzip's header instead of zlib's */
#define STEP_BYTES       (1u << 20)       /* zlib counts in 32 bits */

struct expander {
    bool is_gzip, is_complete, lacks_window;
    z_stream gzip;
    ZSTD_DCtx *zstd;
};

struct expander *expander_new(const void *start, size_t size)
{
    struct cursor bytes = cursor_over(start, size);
    uint32_t magic = (uint32_t)cursor_number(&bytes, sizeof magic);
    bool is_gzip = (magic & 0xffffff) == 0x088b1f;
    /* pzstd puts a skippable frame of one word first. Other such frames begin a recording. */
    if (magic == ZSTD_MAGIC_SKIPPABLE_START && cursor_number(&bytes, 4) == sizeof(uint32_t) &&
        cursor_skip(&bytes, sizeof(uint32_t)))
        magic = (uint32_t)cursor_number(&bytes, sizeof magic);
    if (!is_gzip && magic != ZSTD_MAGICNUMBER)
        return NULL;
    struct expander *expander = ALLOC(struct expander);
    expander->is_gzip = is_gzip;
    if (is_gzip)
        inflateInit2(&expander->gzip, GZIP_WINDOW_BITS);
    else
        expander->zstd = ZSTD_createDCtx();
    return expander;
}

void expander_free(struct expander *expander)
{
    if (!expander)
        return;
    inflateEnd(&expander->gzip);
    ZSTD_freeDCtx(expander->zstd);
    free(expander);
}

const char *expander_method(const struct expander *expander)
{
    return expander->is_gzip ? "gzip" : "zstd";
}

static bool step_gzip(struct expander *expander, struct cursor *in, struct buffer *out, size_t room)
{
    z_stream *stream = &expander->gzip;
    /* As gzip does, pass over the zeros that fill a block up. */
    while (expander->is_complete && cursor_has_more(in) && !*in->at)
        cursor_skip(in, 1);
    if (expander->is_complete && !cursor_has_more(in))
        return true;
    if (expander->is_complete)
        inflateReset(stream);
    stream->next_in = in->at;
    stream->avail_in = (uInt)MIN_OF(cursor_left(in), STEP_BYTES);
    stream->next_out = (Bytef *)buffer_reserve(out, room);
    stream->avail_out = (uInt)room;
    int result = inflate(stream, Z_NO_FLUSH);
    in->at = stream->next_in;
    out->size += room - stream->avail_out;
    expander->is_complete = result == Z_STREAM_END;
    return result == Z_OK || result == Z_STREAM_END || result == Z_BUF_ERROR;
}

static bool step_zstd(struct expander *expander, struct cursor *in, struct buffer *out, size_t room)
{
    ZSTD_inBuffer from = {in->at, cursor_left(in), 0};
    ZSTD_outBuffer to = {buffer_reserve(out, room), room, 0};
    size_t left = expander->zstd ? ZSTD_decompressStream(expander->zstd, &to, &from) : SIZE_MAX;
    cursor_skip(in, from.pos);
    out->size += to.pos;
    if (from.pos || to.pos)
        expander->is_complete = !left;
    expander->lacks_window = ZSTD_getErrorCode(left) == ZSTD_error_frameParameter_windowTooLarge;
    return !ZSTD_isError(left);
}

bool expander_step(struct expander *expander, struct cursor *in, struct buffer *out, size_t room)
{
    return (expander->is_gzip ? step_gzip : step_zstd)(expander, in, out, MIN_OF(room, STEP_BYTES));
}

bool expander_lacks_window(const struct expander *expander)
{
    return expander->lacks_window;
}

bool expander_is_complete(const struct expander *expander)
{
    return expander->is_complete;
}
