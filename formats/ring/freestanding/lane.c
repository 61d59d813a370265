/* Appends records to an open block. */
#include "formats/ring/freestanding/lane.h"

uint32_t mshot_checksum(uint32_t checksum, const void *bytes, size_t size)
{
    for (const uint8_t *at = bytes; size; size--)
        checksum = mshot_checksum_byte(checksum, *at++);
    return checksum;
}

static uint32_t header_checksum(const struct mshot_ring_header *header)
{
    /* The magic number is written last, so the sum begins after it. */
    size_t first = offsetof(struct mshot_ring_header, frame_bytes);
    return mshot_le32(mshot_checksum(MSHOT_CHECKSUM_START, &header->frame_bytes,
                                     offsetof(struct mshot_ring_header, checksum) - first));
}

void mshot_ring_header_init(struct mshot_ring_header *header, uint32_t ring_id, uint64_t capacity)
{
    /* Volatile, or the compiler calls memset, which firmware may lack. */
    for (size_t i = 0; i < sizeof *header / 4; i++)
        ((volatile uint32_t *)header)[i] = 0;
    header->frame_bytes = mshot_le32(sizeof *header - 8);
    header->signature = mshot_le32(MSHOT_SIGNATURE);
    header->version = MSHOT_FORMAT_VERSION;
    header->word_bytes = sizeof(void *);
    header->big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    header->ring_id = mshot_le32(ring_id);
    header->capacity_low = mshot_le32((uint32_t)capacity);
    header->capacity_high = mshot_le32((uint32_t)(capacity >> 32));
    header->checksum = header_checksum(header);
    mshot_store_word(&header->magic, MSHOT_MAGIC_RING);
}

bool mshot_ring_header_is_valid(const struct mshot_ring_header *header)
{
    return header->magic == mshot_le32(MSHOT_MAGIC_RING) &&
           header->version == MSHOT_FORMAT_VERSION && header->checksum == header_checksum(header);
}

void mshot_lane_open(struct mshot_lane *lane, void *memory, size_t size, uint32_t ring_id,
                     uint16_t writer, uint32_t sequence)
{
    struct mshot_lane_header *header = memory;
    mshot_store_word(&header->commit, 0);
    header->frame_bytes = mshot_le32((uint32_t)size - 8);
    header->id.ring_id = mshot_le32(ring_id);
    header->id.sequence = mshot_le32(sequence);
    header->id.version = MSHOT_FORMAT_VERSION;
    header->id.reserved = 0;
    header->id.writer_low = (uint8_t)writer;
    header->id.writer_high = (uint8_t)(writer >> 8);
    lane->checksum = mshot_checksum(MSHOT_CHECKSUM_START, &header->id, sizeof header->id);
    header->checksums[0] = mshot_le32(lane->checksum);
    header->magic = mshot_le32(MSHOT_MAGIC_LANE);
    lane->header = header;
    lane->next = (uint8_t *)(header + 1);
    lane->end = (uint8_t *)memory + size;
}

void mshot_lane_put_byte(struct mshot_lane *lane, uint8_t byte)
{
    if (lane->next == lane->end)
        return;
    lane->checksum = mshot_checksum_byte(lane->checksum, byte);
    *lane->next++ = byte;
}

void mshot_lane_put_varint(struct mshot_lane *lane, uintptr_t value)
{
    mshot_lane_put_varint64(lane, value);
}

void mshot_lane_put_varint64(struct mshot_lane *lane, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        mshot_lane_put_byte(lane, (uint8_t)(value | 0x80));
    mshot_lane_put_byte(lane, (uint8_t)value);
}

void mshot_lane_put_number(struct mshot_lane *lane, unsigned field, uint64_t value)
{
    if (!value)
        return;
    mshot_lane_put_varint(lane, field << 1);
    mshot_lane_put_varint64(lane, value);
}

void mshot_lane_put_bytes(struct mshot_lane *lane, unsigned field, const void *bytes, size_t size)
{
    if (!bytes || !size)
        return;
    mshot_lane_put_varint(lane, field << 1 | 1);
    mshot_lane_put_varint(lane, size);
    for (const uint8_t *at = bytes; size; size--)
        mshot_lane_put_byte(lane, *at++);
}

void mshot_lane_put_text(struct mshot_lane *lane, unsigned field, const char *text)
{
    size_t size = 0;
    while (text && size < MSHOT_MAX_NAME_BYTES && text[size])
        size++;
    mshot_lane_put_bytes(lane, field, text, size);
}

bool mshot_lane_commit(struct mshot_lane *lane)
{
    if (lane->next == lane->end) {
        uint32_t commit = mshot_le32(lane->header->commit);
        lane->next = (uint8_t *)(lane->header + 1) + (commit >> 1);
        lane->checksum = mshot_le32(lane->header->checksums[commit & 1]);
        return false;
    }
    mshot_lane_publish(lane);
    return true;
}
