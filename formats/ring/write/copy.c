/* Writes a recording from blocks that were found elsewhere. */
#include "formats/ring/scan.h"

#include "formats/ring/write/seal.h"

static struct mshot_block_id block_id(uint32_t ring_id, uint16_t writer, uint32_t sequence)
{
    return (struct mshot_block_id){mshot_le32(ring_id),  mshot_le32(sequence),
                                   MSHOT_FORMAT_VERSION, 0,
                                   (uint8_t)writer,      (uint8_t)(writer >> 8)};
}

void ring_append_block(struct buffer *out, uint32_t ring_id, uint16_t writer, uint32_t sequence,
                       const void *records, size_t size)
{
    struct mshot_block_id id = block_id(ring_id, writer, sequence);
    seal_records(out, &id, records, size);
}

void ring_scan_write(const struct ring_scan *scan, struct buffer *out)
{
    struct mshot_ring_header header;
    mshot_ring_header_init(&header, scan->ring_id, scan->capacity);
    header.word_bytes = (uint8_t)scan->word_bytes;
    header.big_endian = scan->big_endian;
    header.checksum = mshot_le32(
        mshot_checksum(MSHOT_CHECKSUM_START, &header.frame_bytes,
                       offsetof(struct mshot_ring_header, checksum) - sizeof header.magic));
    seal_summary(&header, &(struct ring_summary){
                              .state = scan->closed ? MSHOT_RING_CLOSED : MSHOT_RING_OPEN,
                              .overwritten_blocks = scan->overwritten_blocks,
                              .total_blocks = scan->total_blocks,
                              .total_samples = scan->total_samples,
                              .damaged_blocks = scan->bad_blocks,
                          });
    buffer_append(out, &header, sizeof header);

    VEC_FOREACH(block, &scan->blocks) {
        struct mshot_block_id id = block_id(scan->ring_id, block->writer, block->sequence);
        (block->sealed ? seal_frame : seal_records)(out, &id, block->payload, block->size);
    }
}
