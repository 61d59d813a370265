/* The records of a perf.data file, one after another as they were written. */
#include "formats/perf_data/records.h"

#include <string.h>
#include <unistd.h>
#include <zstd.h>

enum {
    HEADER_BYTES = sizeof(struct perf_event_header),
    WINDOW_BYTES = 256 << 10,
};

void perf_data_records_init(struct perf_data_records *records, const struct perf_data *file,
                            bool expands)
{
    *records =
        (struct perf_data_records){.file = file, .expands = expands, .offset = file->records_start};
}

void perf_data_records_deinit(struct perf_data_records *records)
{
    buffer_deinit(&records->window);
    buffer_deinit(&records->expanded);
    ZSTD_freeDCtx(records->zstd);
}

/* Returns the record's size, or 0 if the bytes do not hold all of it. */
static size_t parse(struct perf_data_records *records, const struct buffer *bytes, uint64_t at,
                    struct perf_data_record *record)
{
    struct cursor cursor = cursor_at(bytes->data, bytes->size, at, records->file->big_endian);
    record->type = (uint32_t)cursor_number(&cursor, 4);
    record->misc = (uint16_t)cursor_number(&cursor, 2);
    size_t size = cursor_number(&cursor, 2);
    if (!cursor.failed && size < HEADER_BYTES)
        records->damage = "a record is damaged";
    record->body = cursor_take(&cursor, size - HEADER_BYTES);
    return cursor.failed ? 0 : size;
}

static bool next_in_file(struct perf_data_records *records, struct perf_data_record *record)
{
    uint64_t end = records->file->records_end;
    if (records->offset >= end)
        return false;
    struct buffer *window = &records->window;
    size_t size = parse(records, window, records->offset - records->window_offset, record);
    if (!size && !records->damage) {
        window->size = 0;
        ssize_t got = pread(records->file->fd, buffer_reserve(window, WINDOW_BYTES),
                            MIN_OF(end - records->offset, WINDOW_BYTES), (off_t)records->offset);
        window->size = (size_t)MAX_OF(got, 0);
        records->window_offset = records->offset;
        size = parse(records, window, 0, record);
    }
    if (!size) {
        records->damage = records->damage ? records->damage : "it is cut short";
        return false;
    }
    record->body_offset = records->offset + HEADER_BYTES;
    /* These two are followed by bytes that their size leaves out. */
    struct cursor body = record->body;
    uint64_t more = record->type == PERF_DATA_TRACE          ? cursor_number(&body, 8)
                    : record->type == PERF_DATA_TRACING_DATA ? cursor_number(&body, 4)
                                                             : 0;
    if (more > end - records->offset - size)
        records->damage = "it is cut short";
    else
        records->offset += size + more;
    return true;
}

/* All compressed records together are one zstd stream, and a record may begin in one and end in
 * the next. */
static void expand_more(struct perf_data_records *records)
{
    struct buffer *expanded = &records->expanded;
    buffer_reserve(expanded, WINDOW_BYTES);
    expanded->size -= records->expanded_used;
    memmove(expanded->data, expanded->data + records->expanded_used, expanded->size);
    records->expanded_used = 0;
    if (!records->zstd)
        records->zstd = ZSTD_createDCtx();
    ZSTD_inBuffer in = {records->compressed.at, cursor_left(&records->compressed), 0};
    ZSTD_outBuffer out = {expanded->data + expanded->size, WINDOW_BYTES, 0};
    if (!records->zstd || ZSTD_isError(ZSTD_decompressStream(records->zstd, &out, &in)))
        records->damage = "a compressed record is damaged";
    cursor_skip(&records->compressed, in.pos);
    expanded->size += out.pos;
    records->may_expand_more = in.pos < in.size || out.pos == out.size;
}

bool perf_data_records_next(struct perf_data_records *records, struct perf_data_record *record)
{
    while (!records->damage) {
        size_t size = parse(records, &records->expanded, records->expanded_used, record);
        records->expanded_used += size;
        record->body_offset = 0;
        if (size)
            return true;
        if (records->may_expand_more) {
            expand_more(records);
            continue;
        }
        if (!next_in_file(records, record))
            break;
        bool is_padded = record->type == PERF_DATA_COMPRESSED_PADDED;
        if (!records->expands || (record->type != PERF_DATA_COMPRESSED && !is_padded))
            return true;
        size = is_padded ? cursor_number(&record->body, 8) : cursor_left(&record->body);
        records->compressed = cursor_take(&record->body, size);
        records->may_expand_more = true;
    }
    if (!records->damage && records->expanded_used < records->expanded.size)
        records->damage = "its last compressed record is cut short";
    return false;
}
