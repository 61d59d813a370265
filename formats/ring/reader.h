/* Reads a recording into a profile of addresses, which the symbolizer then names. */
#ifndef FORMATS_RING_READER_H
#define FORMATS_RING_READER_H

#include "formats/profile/profile.h"
#include "formats/ring/scan.h"

struct ring_read_options {
    const char *name; /* of the file, for messages */
    /* Of a host's runs, the default is all. Of firmware's, it is the one with the first crash, or
     * else the last that has ended, or else the only one. */
    bool has_run;
    uint32_t run;
    /* Where a follower goes on: the blocks and samples before these are neither wanted nor missed.
     * Samples are numbered as they were stored. */
    uint32_t first_sequence;
    uint64_t first_sample;
    struct waits_progress waits; /* the source's, after the reading before */
};

/* Adds one source and its samples. What is damaged is counted there, and is no error. */
struct error *ring_read(struct profile *profile, const struct ring_scan *scan,
                        const struct ring_read_options *options) MUST_USE;

/* Reads a whole recording, also while it is being written or closed. If `fd` is a pipe, `bytes`
 * may hold what has been read from it already. */
struct error *ring_read_fd(int fd, const char *name, struct buffer *bytes) MUST_USE;

#endif
