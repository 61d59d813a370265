/* Reads a recording into a profile of addresses, which the symbolizer then names. */
#ifndef FORMATS_RING_READER_H
#define FORMATS_RING_READER_H

#include "base/notifier.h"
#include "formats/profile/merge.h"
#include "formats/profile/select.h"
#include "formats/ring/scan.h"

/* The start of a run whose date is not known. The writer takes 0 for now. */
#define RUN_WITHOUT_DATE 1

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

    /* Blocks outside the selection's span are counted, and not read. */
    struct selection selection;
    struct merge_options merging; /* firmware's samples are never merged */
    bool wants_calendar; /* for the repeats of a command too, unless the span counts from each */
    struct notifier *notifier; /* for progress; or NULL */
};

/* Adds one source and its samples. What is damaged is counted there, and is no error. */
struct error *ring_read(struct profile *profile, const struct ring_scan *scan,
                        const struct ring_read_options *options) MUST_USE;

/* Reads a whole recording, also while it is being written or closed. If `fd` is a pipe, `bytes`
 * may hold what has been read from it already. */
struct error *ring_read_fd(int fd, const char *name, struct buffer *bytes) MUST_USE;

/* ring_scan_file(), also while the recording is being written or closed. */
struct error *ring_scan_live_file(struct ring_scan *scan, int fd) MUST_USE;

#endif
