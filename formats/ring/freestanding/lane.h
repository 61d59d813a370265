/* Appends records to an open block. A lane has one writer, which may be an interrupt or a signal
 * handler, and is valid after every instruction: what is put counts once it is committed. */
#ifndef FORMATS_RING_LANE_H
#define FORMATS_RING_LANE_H

#include <stdbool.h>

#include "formats/ring/freestanding/layout.h"
#include "formats/ring/freestanding/records.h"

struct mshot_lane {
    struct mshot_lane_header *header;
    uint8_t *next, *end; /* `next` stops at `end`, which stays unused, when too much was put */
    uint32_t checksum;   /* up to `next` */
};

uint32_t mshot_checksum(uint32_t checksum, const void *bytes, size_t size);

/* Writes an open ring's header, the magic number last. */
void mshot_ring_header_init(struct mshot_ring_header *header, uint32_t ring_id, uint64_t capacity);

/* Whether this version wrote the header: noise after a cold start fails the test. */
bool mshot_ring_header_is_valid(const struct mshot_ring_header *header);

/* Begins a block in `size` bytes at `memory`, aligned to 4. What the lane held is gone. */
void mshot_lane_open(struct mshot_lane *lane, void *memory, size_t size, uint32_t ring_id,
                     uint16_t writer, uint32_t sequence);

void mshot_lane_put_byte(struct mshot_lane *lane, uint8_t byte);
void mshot_lane_put_varint(struct mshot_lane *lane, uintptr_t value);
void mshot_lane_put_varint64(struct mshot_lane *lane, uint64_t value);

/* A record is its type, put as a byte, then fields, then mshot_lane_end_record(). A number that
 * is 0, and bytes or text that are NULL or empty, are left out. */
void mshot_lane_put_number(struct mshot_lane *lane, unsigned field, uint64_t value);
void mshot_lane_put_bytes(struct mshot_lane *lane, unsigned field, const void *bytes, size_t size);
void mshot_lane_put_text(struct mshot_lane *lane, unsigned field, const char *text);

static inline void mshot_lane_end_record(struct mshot_lane *lane)
{
    mshot_lane_put_byte(lane, 0);
}

/* Publishes what was put since the last commit, with one aligned store. If it did not fit, it is
 * all forgotten and the result is false. */
bool mshot_lane_commit(struct mshot_lane *lane);

static inline const uint8_t *mshot_lane_records(const struct mshot_lane_header *header)
{
    return (const uint8_t *)(header + 1);
}

static inline uint32_t mshot_lane_committed_bytes(const struct mshot_lane_header *header)
{
    return mshot_le32(*(const volatile uint32_t *)&header->commit) >> 1;
}

/* Stores a word of a header, after every store before it and before every store after it. The
 * fences cost nothing where there is one CPU or stores keep their order. */
static inline void mshot_store_word(uint32_t *word, uint32_t value)
{
    __atomic_thread_fence(__ATOMIC_RELEASE);
    *(volatile uint32_t *)word = mshot_le32(value);
    __atomic_thread_fence(__ATOMIC_RELEASE);
}

/* Commits for a writer that has made sure of the room. */
static inline __attribute__((always_inline)) void mshot_lane_publish(struct mshot_lane *lane)
{
    /* The checksum that readers use stays untouched until the second store retires it. */
    struct mshot_lane_header *header = lane->header;
    uint32_t which = ~mshot_le32(header->commit) & 1;
    uint32_t size = (uint32_t)(lane->next - mshot_lane_records(header));
    header->checksums[which] = mshot_le32(lane->checksum);
    mshot_store_word(&header->commit, size << 1 | which);
}

#endif
