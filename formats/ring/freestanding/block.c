/* Seals a lane's records into a block. */
#include "formats/ring/freestanding/block.h"

enum {
    ZSTD_MAX_BLOCK_BYTES = 131072,
    ZSTD_ONE_SEGMENT_WITH_4_BYTE_SIZE = 0xa0,
};

/* Volatile, or the compiler calls memcpy, which firmware may lack. */
static uint8_t *copy(volatile uint8_t *to, const uint8_t *from, size_t size)
{
    while (size--)
        *to++ = *from++;
    return (uint8_t *)to;
}

static uint8_t *put_le(uint8_t *to, uint32_t value, unsigned size)
{
    for (; size; size--, value >>= 8)
        *to++ = (uint8_t)value;
    return to;
}

size_t mshot_block_store_raw(uint8_t *frame, const uint8_t *bytes, size_t size)
{
    uint8_t *to = put_le(frame, 0xfd2fb528, 4);
    *to++ = ZSTD_ONE_SEGMENT_WITH_4_BYTE_SIZE;
    to = put_le(to, (uint32_t)size, 4);
    do {
        size_t part = size < ZSTD_MAX_BLOCK_BYTES ? size : ZSTD_MAX_BLOCK_BYTES;
        size -= part;
        to = copy(put_le(to, (uint32_t)part << 3 | !size, 3), bytes, part);
        bytes += part;
    } while (size);
    return (size_t)(to - frame);
}

void mshot_block_publish(struct mshot_block_header *header, const struct mshot_block_id *id,
                         size_t payload_bytes)
{
    size_t covered = sizeof *header - offsetof(struct mshot_block_header, payload_bytes);
    header->frame_bytes = mshot_le32(sizeof *header - 8);
    header->payload_bytes = mshot_le32((uint32_t)payload_bytes);
    copy((uint8_t *)&header->id, (const uint8_t *)id, sizeof *id);
    header->checksum = mshot_le32(
        mshot_checksum(MSHOT_CHECKSUM_START, &header->payload_bytes, covered + payload_bytes));
    mshot_store_word(&header->magic, MSHOT_MAGIC_BLOCK);
}
