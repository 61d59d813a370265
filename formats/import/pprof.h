/* Reads pprof's protocol buffer, once it is expanded. */
#ifndef FORMATS_IMPORT_PPROF_H
#define FORMATS_IMPORT_PPROF_H

#include "base/error.h"
#include "base/notifier.h"
#include "formats/import/names.h"

#define PPROF_MAX_TYPES 32

/* Whether the bytes are such a profile, or the start of one. */
bool pprof_detect(const struct buffer *bytes);

/* Adds one source, with an event for each type of value. An address that the file does not name is
 * left for the symbolizer. The file's comments are told to `notifier`. */
struct error *pprof_read(struct profile *profile, const char *name, const struct buffer *bytes,
                         name_demangler *demangle, struct notifier *notifier) MUST_USE;

#endif
