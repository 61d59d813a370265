/* Compression in the form that pprof and browsers read. */
#include "formats/export/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#define GZIP_WINDOW_BITS (MAX_WBITS + 16) /* the 16 asks for gzip's header instead of zlib's */
#define LEVEL            5
#define STEP_BYTES       (1u << 20) /* zlib counts in 32 bits */

struct error *gzip_append(struct buffer *out, const void *bytes, size_t size)
{
    z_stream stream = {.next_in = bytes};
    int result = deflateInit2(&stream, LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS, MAX_MEM_LEVEL,
                              Z_DEFAULT_STRATEGY);
    while (result == Z_OK) {
        if (!stream.avail_in) {
            stream.avail_in = (uInt)MIN_OF(size, STEP_BYTES);
            size -= stream.avail_in;
        }
        stream.next_out = (Bytef *)buffer_reserve(out, STEP_BYTES);
        stream.avail_out = STEP_BYTES;
        result = deflate(&stream, size ? Z_NO_FLUSH : Z_FINISH);
        out->size += STEP_BYTES - stream.avail_out;
    }
    deflateEnd(&stream);
    return result == Z_STREAM_END ? NULL : error_new("cannot compress: %s", zError(result));
}
