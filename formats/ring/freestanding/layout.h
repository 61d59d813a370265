/* Where the ring's headers keep what. docs/format.md is the specification. Every number in a
 * header is little-endian, whatever the machine. */
#ifndef FORMATS_RING_LAYOUT_H
#define FORMATS_RING_LAYOUT_H

#include <stddef.h>
#include <stdint.h>

#define MSHOT_FORMAT_VERSION 1

/* Each header is a zstd skippable frame, told apart by the frame's magic number. */
#define MSHOT_MAGIC_RING  0x184d2a5au
#define MSHOT_MAGIC_BLOCK 0x184d2a5bu
#define MSHOT_MAGIC_LANE  0x184d2a5cu
#define MSHOT_MAGIC_LABEL 0x184d2a5du
#define MSHOT_SIGNATURE   0x544f4853u /* "SHOT" */

/* Readers refuse what is past these. */
#define MSHOT_MAX_BLOCK_BYTES   (4u << 20) /* of records: in a lane, or decompressed */
#define MSHOT_MAX_BLOCK_SAMPLES (1u << 18)
#define MSHOT_MAX_EVENTS        256u
#define MSHOT_MAX_DEPTH         8192u
#define MSHOT_MAX_IMAGE_BYTES   (256u << 20)
#define MSHOT_MAX_NAME_BYTES    4096u

enum mshot_ring_state {
    MSHOT_RING_OPEN = 0,
    MSHOT_RING_CLOSING = 1, /* its blocks are being moved together */
    MSHOT_RING_CLOSED = 2,
};

/* Words are aligned, so that a writer changes each with one store. */
struct mshot_ring_header {
    uint32_t magic, frame_bytes, signature;
    uint8_t version, word_bytes, big_endian, reserved;
    uint32_t ring_id;
    uint32_t capacity_low, capacity_high;
    uint32_t checksum; /* of all between the magic number and it */

    uint32_t overwritten_blocks; /* a writer raises it before it touches such a block */

    /* The summary, which only a host writes, when it closes or copies a ring. */
    uint32_t state;
    uint32_t total_blocks, total_samples_low, total_samples_high; /* of writer 0; or 0 */
    uint32_t damaged_blocks;                                      /* seen when the copy was made */
    uint32_t summary_checksum;                                    /* from overwritten_blocks on */
};

/* Names a block, open or sealed. A writer numbers its blocks from 0, and on across runs. */
struct mshot_block_id {
    uint32_t ring_id, sequence;
    uint8_t version, reserved, writer_low, writer_high;
};

/* One zstd frame of `payload_bytes` follows. */
struct mshot_block_header {
    uint32_t magic, frame_bytes;
    uint32_t checksum; /* of all after it, to the end of the payload */
    uint32_t payload_bytes;
    struct mshot_block_id id;
};

/* The records follow, uncompressed. The skippable frame spans the whole lane. */
struct mshot_lane_header {
    uint32_t magic, frame_bytes;
    uint32_t commit;       /* bytes of records << 1 | which checksum holds; 0 in a free lane */
    uint32_t checksums[2]; /* of the id and those records */
    struct mshot_block_id id;
};

/* Converts between the machine's order and the format's, either way. */
static inline uint32_t mshot_le32(uint32_t value)
{
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    return value << 24 | (value & 0xff00) << 8 | (value >> 8 & 0xff00) | value >> 24;
#else
    return value;
#endif
}

/* FNV-1a: two instructions a byte and no table, and it notices any one changed byte. */
#define MSHOT_CHECKSUM_START 0x811c9dc5u
#define MSHOT_CHECKSUM_PRIME 0x01000193u

static inline uint32_t mshot_checksum_byte(uint32_t checksum, uint8_t byte)
{
    return (checksum ^ byte) * MSHOT_CHECKSUM_PRIME;
}

#endif
