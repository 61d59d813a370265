/* Makes the headers and the compressed blocks of a recording, on a host. */
#include "formats/ring/write/seal.h"

#include <string.h>
#include <zstd.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "formats/ring/codec/columns.h"
#include "formats/ring/codec/summary.h"
#include "formats/ring/freestanding/block.h"

/* A higher level finds little more in data that is already in columns, and the recorder waits while
 * a block is sealed. */
enum {
    COMPRESSION_LEVEL = 6,
    TABLE_BITS = 15,
    SHORTEST_PART = 256
};

/* A label would take much of a very small ring, which is quickly read without any. */
enum {
    SHORTEST_LABELLED_LANE = 8192
};

void seal_frame(struct buffer *out, const struct mshot_block_id *id, const void *frame, size_t size)
{
    AUTO_FREE struct mshot_block_header *block = alloc_bytes(sizeof *block + size);
    memcpy(block + 1, frame, size);
    mshot_block_publish(block, id, size);
    buffer_append(out, block, sizeof *block + size);
}

/* Compresses into `frame`, with a zstd block, and so fresh statistics, for each part. */
static bool compress(ZSTD_CCtx *context, ZSTD_outBuffer *frame, const void *bytes, size_t size,
                     const size_t *part_ends, size_t part_count)
{
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(context, ZSTD_c_hashLog, TABLE_BITS);
    ZSTD_CCtx_setParameter(context, ZSTD_c_chainLog, TABLE_BITS);
    ZSTD_CCtx_setParameter(context, ZSTD_c_minMatch, 7);
    ZSTD_CCtx_setPledgedSrcSize(context, size);
    ZSTD_inBuffer input = {bytes, 0, 0};
    for (size_t i = 0; i < part_count; i++) {
        if (part_ends[i] < input.pos + SHORTEST_PART)
            continue;
        input.size = part_ends[i];
        if (ZSTD_compressStream2(context, frame, &input, ZSTD_e_flush) != 0)
            return false;
    }
    input.size = size;
    return ZSTD_compressStream2(context, frame, &input, ZSTD_e_end) == 0;
}

/* False, with nothing appended, if the frame would be larger than `limit`. `summary` may be NULL.
 */
static bool seal_compressed(struct buffer *out, const struct mshot_block_id *id, const void *bytes,
                            size_t size, const struct column_ends *ends, size_t limit,
                            const struct block_summary *summary)
{
    AUTO_FREE uint8_t *memory = alloc_bytes(limit + BLOCK_LABEL_BYTES);
    ZSTD_outBuffer frame = {memory, limit, 0};
    ZSTD_CCtx *context = ZSTD_createCCtx();
    bool fits = context && compress(context, &frame, bytes, size, ends ? ends->offsets : NULL,
                                    ends ? COLUMN_END : 0);
    ZSTD_freeCCtx(context);
    if (fits && summary) {
        frame.pos += BLOCK_LABEL_BYTES;
        block_label_write(summary, id, frame.pos, memory + frame.pos - BLOCK_LABEL_BYTES);
    }
    if (fits)
        seal_frame(out, id, memory, frame.pos);
    return fits;
}

void seal_records(struct buffer *out, const struct mshot_block_id *id, const void *records,
                  size_t size)
{
    if (seal_compressed(out, id, records, size, NULL, size, NULL))
        return;
    AUTO_FREE uint8_t *frame = alloc_bytes(MSHOT_RAW_FRAME_BYTES(size));
    seal_frame(out, id, frame, mshot_block_store_raw(frame, records, size));
}

static bool lacks_field(const struct content_record *record, unsigned field)
{
    struct record_fields fields;
    record_read_fields(record, &fields);
    return !fields.numbers[field];
}

/* Totals, events, the balance and the time of the waits are written again as they grow, and only
 * the last of each matters. */
static void copy_definitions(const struct content *content, struct buffer *out)
{
    const struct content_record *totals = NULL, *balance = NULL, *events[MSHOT_MAX_EVENTS] = {0};
    const struct content_record *waits = NULL;
    VEC_FOREACH(record, &content->records) {
        if (record->type == MSHOT_RECORD_TOTALS) {
            totals = record;
        } else if (record->type == MSHOT_RECORD_BALANCE && lacks_field(record, MSHOT_BALANCE_PID)) {
            balance = record;
        } else if (record->type == MSHOT_RECORD_WAITS && !lacks_field(record, MSHOT_WAITS_UNTIL)) {
            waits = record;
        } else if (record->type == MSHOT_RECORD_EVENT) {
            struct record_fields fields;
            record_read_fields(record, &fields);
            events[fields.numbers[MSHOT_EVENT_INDEX] % MSHOT_MAX_EVENTS] = record;
        } else {
            buffer_append(out, record->bytes, record->size);
        }
    }
    if (waits)
        buffer_append(out, waits->bytes, waits->size);
    if (totals)
        buffer_append(out, totals->bytes, totals->size);
    if (balance)
        buffer_append(out, balance->bytes, balance->size);
    for (size_t i = 0; i < MSHOT_MAX_EVENTS && events[i]; i++)
        buffer_append(out, events[i]->bytes, events[i]->size);
}

void seal_lane(struct buffer *out, const struct mshot_lane_header *lane)
{
    const uint8_t *rows = mshot_lane_records(lane);
    size_t size = mshot_lane_committed_bytes(lane);
    AUTO_BUFFER struct buffer records = {0};
    struct content content = {0};
    struct column_ends ends = {0};
    struct block_summary summary = {0};
    if (content_parse(&content, rows, size) && content.samples.count) {
        summary = block_summarize(&content);
        copy_definitions(&content, &records);
        columns_encode(&content, &records, &ends);
    }
    content_deinit(&content);
    if (!records.size || records.size > MSHOT_MAX_BLOCK_BYTES ||
        !seal_compressed(out, &lane->id, records.data, records.size, &ends, size,
                         size < SHORTEST_LABELLED_LANE ? NULL : &summary))
        seal_records(out, &lane->id, rows, size);
}

uint32_t seal_summary_checksum(const struct mshot_ring_header *header)
{
    size_t size = offsetof(struct mshot_ring_header, summary_checksum) -
                  offsetof(struct mshot_ring_header, overwritten_blocks);
    return mshot_le32(mshot_checksum(MSHOT_CHECKSUM_START, &header->overwritten_blocks, size));
}

void seal_summary(struct mshot_ring_header *header, const struct ring_summary *summary)
{
    header->overwritten_blocks = mshot_le32(summary->overwritten_blocks);
    header->state = mshot_le32(summary->state);
    header->total_blocks = mshot_le32(summary->total_blocks);
    header->total_samples_low = mshot_le32((uint32_t)summary->total_samples);
    header->total_samples_high = mshot_le32((uint32_t)(summary->total_samples >> 32));
    header->damaged_blocks = mshot_le32(summary->damaged_blocks);
    header->summary_checksum = seal_summary_checksum(header);
}
