/* The file of a ring: a header and one lane, and then the sealed blocks. When the file is full, new
 * blocks overwrite the oldest.
 *
 * The header and the lane are built in memory and written out, not mapped. Any program may cut the
 * file, and a store to its mapping would then be a SIGBUS. */
#ifndef FORMATS_RING_STORE_H
#define FORMATS_RING_STORE_H

#include <stdio.h>

#include "base/error.h"
#include "base/vec.h"
#include "formats/ring/write/placement.h"
#include "formats/ring/write/seal.h"
#include "formats/ring/writer.h"

enum {
    STORE_MAX_LANE_BYTES = 512 * 1024,
    STORE_MAX_HEAD_BYTES = sizeof(struct mshot_ring_header) + STORE_MAX_LANE_BYTES,
};

struct block_counts {
    uint32_t samples, truncated;
    uint32_t going_on;
    uint64_t repeats, truncated_repeats; /* as in struct ring_statistics */
};

struct stored_block {
    uint64_t offset;
    uint32_t size;
    struct block_counts counts;
    void *copy;        /* of one of the newest blocks, in case the file is cut; or NULL */
    bool is_destroyed; /* by such a cut; or missing from the ring that was appended to */
    bool is_inherited; /* from that ring, so its samples are counted only when it is overwritten */
};

struct store {
    struct placement placement;
    struct notifier *notifier;
    int fd;
    struct mshot_ring_header *header;
    struct mshot_lane_header *lane;
    size_t lane_bytes;
    size_t published_bytes; /* of the lane's records, those that are in the file */
    uint64_t capacity, next_offset, file_bytes;
    VEC(struct stored_block) blocks; /* oldest first, from `oldest` on */
    size_t oldest;
    size_t copies, copied_bytes; /* the last `copies` blocks have one */
    bool was_cut, is_disposable;
    uint32_t total_blocks;
    uint64_t total_samples, overwritten_samples, destroyed_samples;
    uint64_t truncated, repeats, truncated_repeats; /* of the samples in `blocks` */

    /* Of the ring that was appended to. */
    uint64_t inherited_samples;
    uint32_t inherited_runs;
    bool was_unclosed;
};

/* The options' machine must be filled in. Needs store_deinit() even after an error. */
struct error *store_create(struct store *store, const struct ring_options *options) MUST_USE;

/* The header, the lane, and the room that sealing it may add. */
static inline size_t store_head_bytes(const struct store *store)
{
    return sizeof *store->header + store->lane_bytes + SEAL_OVERHEAD;
}

/* The block's samples are no longer in the file. */
static inline void store_discount(struct store *store, const struct block_counts *counts)
{
    store->truncated -= counts->truncated;
    store->repeats -= counts->repeats;
    store->truncated_repeats -= counts->truncated_repeats;
}

/* Brings the file up to date with what the lane has committed. */
struct error *store_publish(struct store *store) MUST_USE;

/* Marks the lane free, in the file too. This comes before its records are overwritten. */
struct error *store_free_lane(struct store *store) MUST_USE;

/* Seals the lane, which holds `counts`, over the oldest blocks if need be. The lane is then free
 * to be opened with the sequence number `total_blocks`. */
struct error *store_seal_lane(struct store *store, struct block_counts counts) MUST_USE;

/* Writes a closed recording of the blocks and the lane as they are now. `urgent` may be NULL. */
struct error *store_copy(const struct store *store, uint32_t lane_samples, uint64_t max_bytes,
                         struct ring_urgent_work *urgent, FILE *out) MUST_USE;

/* Moves the blocks together over the lane, which must have been sealed, and marks the file closed.
 */
struct error *store_compact(struct store *store) MUST_USE;

void store_deinit(struct store *store);

#endif
