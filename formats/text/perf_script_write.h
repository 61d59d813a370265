/* Writes each sample of a named profile in the layout of `perf script`. */
#ifndef FORMATS_TEXT_PERF_SCRIPT_WRITE_H
#define FORMATS_TEXT_PERF_SCRIPT_WRITE_H

#include <stdio.h>

#include "base/error.h"
#include "formats/profile/frames.h"

/* Turns perf's -F, a list of fields or of changes such as +pid,-dso, into a set. NULL gives the
 * usual ones. */
struct error *perf_script_parse_fields(const char *list, unsigned *fields) MUST_USE;

/* Writes the samples of every event, in time order. */
void perf_script_write(const struct profile *profile, const struct profile_view *view,
                       unsigned fields, FILE *out);

#endif
