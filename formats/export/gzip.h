/* Compression in the form that pprof and browsers read. */
#ifndef FORMATS_EXPORT_GZIP_H
#define FORMATS_EXPORT_GZIP_H

#include "base/buffer.h"
#include "base/error.h"

/* Appends the bytes as one gzip member, the same for the same input. */
struct error *gzip_append(struct buffer *out, const void *bytes, size_t size) MUST_USE;

#endif
