/* What a reader must know of a block to do without it, and the label that tells that without
 * being decompressed. */
#ifndef FORMATS_RING_SUMMARY_H
#define FORMATS_RING_SUMMARY_H

#include "formats/ring/codec/content.h"

enum block_flag {
    BLOCK_HAS_RUN = 1,
    BLOCK_HAS_TIMES = 2, /* of a sample or a moment */
    BLOCK_IS_NEEDED = 4, /* a record of it holds outside its span, such as a crash or a late name */
};

struct block_summary {
    uint32_t flags, run, samples;
    uint64_t first_sample;
    uint64_t zero_unix_ns;      /* when the run's clock read 0, by the calendar during this block */
    uint64_t first_ns, last_ns; /* by the run's clock; waits count to their ends */
};

/* Of a host's block. Of firmware's, all but the times. */
struct block_summary block_summarize(const struct content *content);

/* A zstd skippable frame at the end of a sealed block. docs/format.md has its layout. */
enum {
    BLOCK_LABEL_BYTES = 56
};

void block_label_write(const struct block_summary *summary, const struct mshot_block_id *id,
                       size_t payload_bytes, uint8_t bytes[BLOCK_LABEL_BYTES]);

/* False unless the bytes are the intact label of the block with that ID and size. */
bool block_label_read(const uint8_t bytes[BLOCK_LABEL_BYTES], const struct mshot_block_id *id,
                      size_t payload_bytes, struct block_summary *summary);

/* Of the fields of a run record. */
static inline uint64_t run_zero_unix_ns(const uint64_t *numbers)
{
    uint64_t shift = numbers[MSHOT_RUN_CALENDAR_SHIFT_NS];
    return numbers[MSHOT_RUN_START_UNIX_NS] + (shift >> 1 ^ -(shift & 1));
}

uint64_t clock_ticks_to_ns(uint64_t clock_hz, uint64_t ticks);

#endif
