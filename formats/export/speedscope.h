/* A named profile in speedscope's own format. */
#ifndef FORMATS_EXPORT_SPEEDSCOPE_H
#define FORMATS_EXPORT_SPEEDSCOPE_H

#include <stdio.h>

#include "formats/export/options.h"

/* Writes the stacks that folded text would hold, each thread's in order of time. They are one
 * profile, or with `view.threads` one for each thread. The caller checks `out` for errors. */
void speedscope_write(struct profile *profile, const struct export_options *options, FILE *out);

#endif
