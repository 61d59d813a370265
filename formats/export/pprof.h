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
    struct time_span span; /* of the samples that are wanted */
    /* Leaves out what a server would drop or keep a series for: addresses, and the labels `pid` and
     * `tid`. Pyroscope makes a metric's name of the event's, so cycles:u becomes cycles_u. */
    bool for_server;
    /* The span that the profile covers. 0 takes each from the recording. */
    uint64_t start_unix_ns, duration_ns;
};

/* Appends the file. Its values are samples/count and then, except for folded text, the events:
 * cpu/nanoseconds for a clock, else EVENT/count. */
struct error *pprof_encode(const struct profile *profile, const struct pprof_options *options,
                           struct buffer *out) MUST_USE;

struct pprof_limits {
    size_t samples, plain_bytes;
};

struct pprof_part {
    struct buffer file;
    size_t plain_bytes; /* before it was compressed */
    uint64_t samples;   /* that it stands for */
};

typedef VEC(struct pprof_part) pprof_parts;

/* The same as files that add up to it, and none if there are no samples. Only one with a single
 * stack may exceed the limits. Each begins a millisecond after the one before, since Pyroscope
 * takes profiles with the same time and labels for copies. The caller releases the buffers. */
struct error *pprof_encode_parts(const struct profile *profile, const struct pprof_options *options,
                                 struct pprof_limits limits, pprof_parts *parts) MUST_USE;

#endif
