/* Learns what a ring holds before its samples are read: its runs, and when each block was written.
 * Blocks that have labels are not opened for that. */
#ifndef FORMATS_RING_READ_SURVEY_H
#define FORMATS_RING_READ_SURVEY_H

#include "formats/ring/read/loader.h"
#include "formats/ring/reader.h"

struct survey {
    const struct ring_scan *scan;
    const struct ring_read_options *options;
    struct profile_source *source;
    bool is_firmware;
    bool has_host_runs;          /* several of them */
    uint64_t overwritten_blocks; /* by the header, or by any writer's newest block */

    /* Firmware keeps one crash in a lane of its own, which is its last writer. Only joined dumps
     * have several of those, and the board has then cleared all but the last. */
    struct kept_crashes {
        uint16_t writer;
        uint32_t count, last_run;
    } kept_crashes;

    /* For each block. A summary has no flags if it is not known: the block is damaged, or it has no
     * label and nothing asked for it. */
    struct block_summary *summaries;
};

/* Lists the runs of the loader's source, chooses among them, and sets its calendar and its extent.
 * The survey needs survey_deinit() even after an error. */
struct error *survey_init(struct survey *survey, struct loader *loader,
                          const struct ring_scan *scan,
                          const struct ring_read_options *options) MUST_USE;
void survey_deinit(struct survey *survey);

static inline bool block_is_annex(const struct ring_block *block)
{
    return block->writer >= RING_FIRST_ANNEX_WRITER;
}

/* A host's only run has no number, and is the first once others are appended. */
static inline uint32_t survey_run_number(const struct survey *survey, uint64_t stored)
{
    return survey->has_host_runs ? MAX_OF((uint32_t)stored, 1) : (uint32_t)stored;
}

bool survey_is_chosen(const struct survey *survey, uint32_t run);

/* Whether the block is the last that its writer has of its run. */
bool survey_ends_run(const struct survey *survey, size_t index);

/* What must be added to the times of a block whose clock read 0 at that Unix time. */
int64_t survey_shift_ns(const struct survey *survey, uint64_t zero_unix_ns);

/* In the profile's time; empty if it is not known. */
struct time_span survey_span_of(const struct survey *survey, size_t index);

#endif
