/* The recording that a new run is appended to: its intact blocks, and how its last run sampled.
 * The file is read in pieces, so memory does not grow with the ring. */
#ifndef FORMATS_RING_EARLIER_H
#define FORMATS_RING_EARLIER_H

#include "base/arena.h"
#include "base/buffer.h"
#include "base/vec.h"
#include "formats/ring/writer.h"

struct earlier_block {
    uint32_t sequence, size;
    uint64_t offset;
    bool is_lane;
};

/* A zeroed one may be given to earlier_ring_deinit(). */
struct earlier_ring {
    int fd; /* stays the caller's */
    const char *name;
    uint32_t ring_id;
    uint64_t capacity;
    bool was_closed;
    VEC(struct earlier_block) blocks; /* by sequence number */
    struct buffer sealed_lane;
    uint32_t overwritten_blocks, total_blocks;
    uint64_t total_samples;

    struct run_description run; /* only its number, route and machine */
    VEC(struct event_description) events;
    struct arena texts;
};

/* Fails for a file that is not a host's recording. One that never got a block has none. */
struct error *earlier_ring_init(struct earlier_ring *ring, int fd, const char *name) MUST_USE;
void earlier_ring_deinit(struct earlier_ring *ring);

/* Fails if readers could not add up its samples and those of a run with these options. */
struct error *earlier_ring_check(const struct earlier_ring *ring,
                                 const struct ring_options *options) MUST_USE;

/* Replaces what `out` held with the block, sealed. */
struct error *earlier_ring_read(const struct earlier_ring *ring, const struct earlier_block *block,
                                struct buffer *out) MUST_USE;

/* The numbers of a sealed block's first sample, and of the one after its last. */
struct sample_span {
    uint64_t first, end;
};

/* Zeros if the block breaks the format. */
struct sample_span sealed_block_samples(const struct buffer *block);

#endif
