/* A named profile as pprof's gzipped protocol buffer, which Pyroscope takes too. */
#ifndef FORMATS_EXPORT_PPROF_H
#define FORMATS_EXPORT_PPROF_H

#include "base/buffer.h"
#include "base/error.h"
#include "formats/profile/calltree.h"

struct pprof_options {
    /* The event, and whether inlined functions are left out. Every sample is labelled with its
     * `process`, and with `view.threads` also with its `thread`. */
    struct profile_view view;
    bool ids; /* numeric `pid` and `tid` labels, of which a server would keep a series each */
    /* Pyroscope makes a metric's name of the event's, so cycles:u must become cycles_u. */
    bool metric_names;
    /* The span that the profile covers. 0 takes each from the recording. */
    uint64_t start_unix_ns, duration_ns;
};

/* Appends the file. Its values are samples/count and then, except for folded text, the events:
 * cpu/nanoseconds for a clock, else EVENT/count. */
struct error *pprof_encode(const struct profile *profile, const struct pprof_options *options,
                           struct buffer *out) MUST_USE;

#endif
