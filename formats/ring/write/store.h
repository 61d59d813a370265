/* The file of a ring: a header and one lane, both mapped, and then the sealed blocks. When the file
 * is full, new blocks overwrite the oldest. */
#ifndef FORMATS_RING_STORE_H
#define FORMATS_RING_STORE_H

#include <stdio.h>

#include "base/error.h"
#include "base/vec.h"
#include "formats/ring/write/seal.h"
#include "formats/ring/writer.h"

struct block_counts {
    uint32_t samples, truncated;
};

struct stored_block {
    uint64_t offset;
    uint32_t size;
    struct block_counts counts;
};

struct store {
    char *path;
    char *older_backup; /* where an earlier PATH.old is kept until store_keep() */
    bool made_backup;   /* an earlier recording became PATH.old */
    int fd;
    struct mshot_ring_header *header;
    struct mshot_lane_header *lane;
    size_t lane_bytes;
    uint64_t capacity, next_offset, file_bytes;
    VEC(struct stored_block) blocks; /* oldest first, from `oldest` on */
    size_t oldest;
    uint32_t total_blocks;
    uint64_t total_samples, overwritten_samples;
    uint64_t truncated; /* of the samples in `blocks` */
};

/* Creates the file under a temporary name and then renames it, so that a failure leaves an earlier
 * recording at `path` as it was. */
struct error *store_create(struct store *store, const char *path, uint64_t capacity,
                           size_t block_bytes) MUST_USE;

/* Seals the lane, which holds `counts`, over the oldest blocks if need be. The lane is then free
 * to be opened with the sequence number `total_blocks`. */
struct error *store_seal_lane(struct store *store, struct block_counts counts) MUST_USE;

/* Writes a closed recording of the blocks and the lane as they are now. `urgent` may be NULL. */
struct error *store_copy(const struct store *store, uint32_t lane_samples,
                         struct ring_urgent_work *urgent, FILE *out) MUST_USE;

/* Moves the blocks together over the lane, which must have been sealed, and marks the file closed.
 */
struct error *store_compact(struct store *store) MUST_USE;

/* store_keep() deletes the older backup, once the recording is known to be wanted. store_undo()
 * removes the new recording and puts the earlier files back. */
void store_keep(struct store *store);
void store_undo(struct store *store);

void store_deinit(struct store *store);

#endif
