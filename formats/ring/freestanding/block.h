/* Seals a lane's records into a block. May be called from an interrupt or a signal handler. */
#ifndef FORMATS_RING_BLOCK_H
#define FORMATS_RING_BLOCK_H

#include "formats/ring/freestanding/lane.h"

/* The most that mshot_block_store_raw() makes of `size` bytes. */
#define MSHOT_RAW_FRAME_BYTES(size) ((size) + 9 + 3 * ((size) / 131072 + 1))

/* Writes a zstd frame that holds the bytes uncompressed, and returns its size. */
size_t mshot_block_store_raw(uint8_t *frame, const uint8_t *bytes, size_t size);

/* Fills in the header, aligned to 4, of the zstd frame that already follows it. The block counts
 * from the last store on, that of the magic number; only then may its lane be reused. */
void mshot_block_publish(struct mshot_block_header *header, const struct mshot_block_id *id,
                         size_t payload_bytes);

#endif
