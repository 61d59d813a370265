/* The text that `perf script` prints: a line for each sample, then a line for each frame. */
#ifndef FORMATS_TEXT_PERF_SCRIPT_H
#define FORMATS_TEXT_PERF_SCRIPT_H

#include "formats/import/names.h"
#include "formats/text/lines.h"

/* Looks at the first lines, and rewinds. */
bool perf_script_detect(struct lines *lines);

void perf_script_read(struct profile *profile, struct lines *lines, name_demangler *demangle);

#endif
