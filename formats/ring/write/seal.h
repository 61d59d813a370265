/* Makes the headers and the compressed blocks of a recording, on a host. */
#ifndef FORMATS_RING_SEAL_H
#define FORMATS_RING_SEAL_H

#include "base/buffer.h"
#include "formats/ring/freestanding/lane.h"

/* Appends a block that holds the records as they are. */
void seal_records(struct buffer *out, const struct mshot_block_id *id, const void *records,
                  size_t size);

/* Appends the block of a host's lane, whose rows become columns. The lane never defines a thread's
 * key twice. The block is no larger than the lane's records and SEAL_OVERHEAD. */
void seal_lane(struct buffer *out, const struct mshot_lane_header *lane);

enum {
    SEAL_OVERHEAD = 128
};

/* Appends a block whose zstd frame exists. */
void seal_frame(struct buffer *out, const struct mshot_block_id *id, const void *frame,
                size_t size);

struct ring_summary {
    enum mshot_ring_state state;
    uint32_t overwritten_blocks, total_blocks, damaged_blocks;
    uint64_t total_samples;
};

void seal_summary(struct mshot_ring_header *header, const struct ring_summary *summary);
uint32_t seal_summary_checksum(const struct mshot_ring_header *header);

#endif
