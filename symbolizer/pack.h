/* Makes a copy of a recording that needs no binaries. */
#ifndef SYMBOLIZER_PACK_H
#define SYMBOLIZER_PACK_H

#include "formats/ring/scan.h"
#include "symbolizer/symbolizer.h"

struct pack_summary {
    size_t addresses, modules; /* whose names were added */
    size_t missing_modules;    /* sampled, but with no file to take names from */
};

/* Appends the copy to `out`. Names that the recording already holds stay as they are. A module
 * whose file is missing is left for a reader, or another pack, that has it. */
struct error *pack_recording(struct symbolizer *symbolizer, const struct ring_scan *scan,
                             const char *name, struct buffer *out,
                             struct pack_summary *summary) MUST_USE;

#endif
