/* Reads DWARF's numbers from a run of bytes. Past the end they are 0, and the cursor has failed. */
#ifndef SYMBOLIZER_DWARF_CURSOR_H
#define SYMBOLIZER_DWARF_CURSOR_H

#include "formats/elf/file.h"

struct cursor {
    const uint8_t *at, *end;
    bool big_endian, failed;
};

static inline size_t cursor_left(const struct cursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

static inline bool cursor_skip(struct cursor *cursor, uint64_t size)
{
    cursor->failed |= size > cursor_left(cursor);
    cursor->at = cursor->failed ? cursor->end : cursor->at + size;
    return !cursor->failed;
}

static inline void cursor_fail(struct cursor *cursor)
{
    cursor_skip(cursor, UINT64_MAX);
}

static inline struct cursor cursor_at(struct elf_bytes bytes, uint64_t offset, bool big_endian)
{
    const uint8_t *data = bytes.data ? bytes.data : (const uint8_t *)"";
    struct cursor cursor = {data, data + bytes.size, big_endian, false};
    cursor_skip(&cursor, offset);
    return cursor;
}

static inline uint64_t cursor_number(struct cursor *cursor, size_t size)
{
    const uint8_t *bytes = cursor->at;
    cursor->failed |= size > sizeof(uint64_t);
    return cursor_skip(cursor, size) ? elf_number(bytes, size, cursor->big_endian) : 0;
}

static inline uint64_t cursor_leb128(struct cursor *cursor, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0; cursor->at < cursor->end && shift < 64;) {
        uint8_t byte = *cursor->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        shift += 7;
        if (!(byte & 0x80))
            return is_signed && (byte & 0x40) && shift < 64 ? value | UINT64_MAX << shift : value;
    }
    cursor_fail(cursor);
    return 0;
}

static inline uint64_t cursor_unsigned(struct cursor *cursor)
{
    return cursor_leb128(cursor, false);
}

/* Reads the length that begins a unit or a table, and passes all that it counts. Returns a cursor
 * for that. The form of the length tells how wide the offsets inside are. */
static inline struct cursor cursor_take_unit(struct cursor *cursor, unsigned *offset_bytes)
{
    uint64_t length = cursor_number(cursor, 4);
    *offset_bytes = length == UINT32_MAX ? 8 : 4;
    if (length == UINT32_MAX)
        length = cursor_number(cursor, 8);
    struct cursor unit = *cursor;
    unit.failed = !cursor_skip(cursor, length);
    unit.end = unit.failed ? unit.at : cursor->at;
    return unit;
}

#endif
