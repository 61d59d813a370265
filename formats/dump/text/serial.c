/* Reads the checksummed lines that firmware prints. */
#include "formats/dump/text/serial.h"

#include <string.h>

#include "base/cursor.h"
#include "formats/dump/freestanding/device.h"
#include "formats/dump/text/hex.h"
#include "formats/ring/freestanding/lane.h"

enum {
    MAX_LINE_BYTES = MSHOT_LINE_HEAD_BYTES + MSHOT_LINE_DATA_BYTES + MSHOT_LINE_CHECKSUM_BYTES,
    MAX_DIGITS = 2 * MAX_LINE_BYTES,
};

static uint32_t word_at(const uint8_t *bytes)
{
    return (uint32_t)bytes_number(bytes, sizeof(uint32_t), false);
}

/* Each dump gets 4 GiB of addresses. */
static uint64_t place_dump(struct serial_log *log, uint32_t dump_id, uint32_t size)
{
    struct map_entry *entry = map_insert(&log->places, (uint64_t)dump_id << 32 | size);
    if (!entry->value)
        entry->value = (uint64_t)log->places.count << 32;
    if (!log->dumps.count || VEC_LAST(&log->dumps).address != entry->value)
        VEC_PUSH(&log->dumps, (struct dump_range){entry->value, size});
    return entry->value;
}

/* A stream's range is what was captured of it. After a loss of power, the next one has the same
 * number. */
static uint64_t place_stream_line(struct serial_log *log, uint32_t stream_id, uint32_t offset)
{
    struct serial_stream *stream = &log->stream;
    if (!stream->place || stream->id != stream_id || offset < stream->last_offset) {
        map_insert(&log->places, (uint64_t)log->places.count << 32 | MSHOT_STREAM_BYTES);
        *stream = (struct serial_stream){
            .place = (uint64_t)log->places.count << 32, .dump = log->dumps.count, .id = stream_id};
        VEC_PUSH(&log->dumps, (struct dump_range){stream->place + offset, 0});
    }
    stream->last_offset = offset;
    struct dump_range *range = &log->dumps.items[stream->dump];
    range->size = stream->place + offset + MSHOT_LINE_DATA_BYTES - range->address;
    return stream->place;
}

/* More digits may follow the line's own: other output need not wait for a line break. */
static bool decode(struct serial_log *log, const char *digits, size_t count)
{
    uint8_t bytes[MAX_LINE_BYTES];
    size_t size = MIN_OF(count, MAX_DIGITS) / 2;
    if (size < MSHOT_LINE_HEAD_BYTES)
        return false;
    hex_decode(digits, size, bytes);
    uint32_t dump_id = word_at(bytes), offset = word_at(bytes + 4), ring_bytes = word_at(bytes + 8);
    if (offset >= ring_bytes)
        return false;
    size_t data_bytes = MIN_OF(ring_bytes - offset, MSHOT_LINE_DATA_BYTES);
    size_t summed = MSHOT_LINE_HEAD_BYTES + data_bytes;
    if (size < summed + MSHOT_LINE_CHECKSUM_BYTES ||
        mshot_checksum(MSHOT_CHECKSUM_START, bytes, summed) != word_at(bytes + summed))
        return false;
    uint64_t place = ring_bytes == MSHOT_STREAM_BYTES ? place_stream_line(log, dump_id, offset)
                                                      : place_dump(log, dump_id, ring_bytes);
    dump_memory_write(&log->memory, place + offset, bytes + MSHOT_LINE_HEAD_BYTES, data_bytes);
    return true;
}

/* The rest of a wrapped line is at the start of the next line, or at its end if that has a
 * timestamp. Both are tried, and the checksum rejects the wrong one. */
static bool finish_broken_line(struct serial_log *log, const char *line)
{
    const char *tail = line + strlen(line);
    while (tail > line && hex_is_digit(tail[-1]))
        tail--;
    size_t known = log->unfinished.size;
    const char *guesses[] = {tail, line};
    for (size_t i = 0; i < COUNT_OF(guesses); i++) {
        log->unfinished.size = known;
        buffer_append(&log->unfinished, guesses[i], hex_count(guesses[i]));
        if (decode(log, log->unfinished.data, log->unfinished.size)) {
            log->unfinished.size = 0;
            return true;
        }
    }
    bool goes_on = tail == line && log->unfinished.size < MAX_DIGITS;
    if (!goes_on)
        serial_log_finish(log);
    return goes_on;
}

bool serial_log_take(struct serial_log *log, const char *line)
{
    const char *found = strstr(line, MSHOT_LINE_PREFIX);
    if (!found)
        return log->unfinished.size && finish_broken_line(log, line);
    for (; found; found = strstr(found + 1, MSHOT_LINE_PREFIX)) {
        serial_log_finish(log);
        const char *digits = found + strlen(MSHOT_LINE_PREFIX);
        size_t count = hex_count(digits);
        if (!decode(log, digits, count))
            buffer_append(&log->unfinished, digits, count);
    }
    return true;
}

void serial_log_finish(struct serial_log *log)
{
    log->bad_lines += log->unfinished.size != 0;
    log->unfinished.size = 0;
}

void serial_log_deinit(struct serial_log *log)
{
    dump_memory_deinit(&log->memory);
    VEC_FREE(&log->dumps);
    map_deinit(&log->places);
    buffer_deinit(&log->unfinished);
}
