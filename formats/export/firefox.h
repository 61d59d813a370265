/* A named profile in the Firefox Profiler's processed format. */
#ifndef FORMATS_EXPORT_FIREFOX_H
#define FORMATS_EXPORT_FIREFOX_H

#include <stdio.h>

#include "formats/export/options.h"

/* Writes each thread with its times, lines, inlined frames, marks and crash. The caller checks
 * `out` for errors. */
void firefox_write(struct profile *profile, const struct export_options *options, FILE *out);

#endif
