/* The formats that we know and do not read. */
#ifndef FORMATS_IMPORT_OTHER_FORMATS_H
#define FORMATS_IMPORT_OTHER_FORMATS_H

#include "base/buffer.h"
#include "base/error.h"

/* If `start` is that of such a file: an error that names the format, and what converts it. */
struct error *other_formats_refuse(const char *name, const struct buffer *start) MUST_USE;

#endif
