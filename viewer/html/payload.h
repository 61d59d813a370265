/* The profile as the page's script reads it; viewer/html/app/model/payload.js is the other end.
 *
 * A line of JSON is followed by the columns of numbers that it lists. A column is stored as
 * planes, first the lowest byte of every number and so on, which compresses well and is quick to
 * put together again. */
#ifndef VIEWER_HTML_PAYLOAD_H
#define VIEWER_HTML_PAYLOAD_H

#include "base/buffer.h"
#include "viewer/graph/picture.h"

void payload_encode(const struct picture *picture, struct buffer *out);

#endif
