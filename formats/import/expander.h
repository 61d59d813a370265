/* Expands gzip or zstd a piece at a time. Files that were joined with cat give all their bytes. */
#ifndef FORMATS_IMPORT_EXPANDER_H
#define FORMATS_IMPORT_EXPANDER_H

#include "base/buffer.h"
#include "base/cursor.h"

struct expander;

/* NULL unless the bytes begin as one of the two does. */
struct expander *expander_new(const void *start, size_t size);
void expander_free(struct expander *expander); /* NULL is allowed */

const char *expander_method(const struct expander *expander); /* "gzip" or "zstd" */

/* Passes some of `in`, and appends at most `room` bytes. False if the data are damaged. */
bool expander_step(struct expander *expander, struct cursor *in, struct buffer *out, size_t room);

/* After a step that failed: whether the cause was a window of over 128 MiB, as of zstd --long=28.
 */
bool expander_lacks_window(const struct expander *expander);

/* Whether the input may end here. */
bool expander_is_complete(const struct expander *expander);

#endif
