/* Fetches, decompresses and parses a list of blocks, on every core, and hands them over in order.
 */
#ifndef FORMATS_RING_READ_OPENER_H
#define FORMATS_RING_READ_OPENER_H

#include "formats/ring/codec/summary.h"
#include "formats/ring/scan.h"

/* How much of a block is wanted. */
enum block_use {
    BLOCK_UNUSED,
    BLOCK_RECORDS, /* all but its samples */
    BLOCK_WHOLE,
    BLOCK_SUMMARY, /* all of it, and `summary` too */
};

enum block_fate {
    BLOCK_INTACT,
    BLOCK_DAMAGED,
    BLOCK_OVERWRITTEN, /* since the scan, in a ring that is being written */
};

/* Only `stored` and `fate` are set unless it is intact and was used. */
struct opened_block {
    const struct ring_block *stored;
    enum block_fate fate;
    const void *records; /* decompressed */
    size_t record_bytes;
    struct content content;
    bool has_run;
    struct record_fields run;
    uint64_t totals[MSHOT_TOTALS_END];
    struct block_summary summary;
};

struct block_opener;

/* `uses` has an enum block_use for each of the scan's blocks. Both must outlive the opener. */
struct block_opener *block_opener_new(const struct ring_scan *scan, const uint8_t *uses);
void block_opener_free(struct block_opener **variable);

#define AUTO_BLOCK_OPENER CLEANUP(block_opener_free)

/* The next block that has a use, valid until the next call; NULL after the last. */
const struct opened_block *block_opener_next(struct block_opener *opener);

/* How many of them there are. */
size_t block_opener_count(const struct block_opener *opener);

#endif
