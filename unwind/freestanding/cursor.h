/* Reads numbers from untrusted bytes. A read past the end gives 0 and sets `failed` for good, so a
 * parser checks once, at its end. */
#ifndef UNWIND_FREESTANDING_CURSOR_H
#define UNWIND_FREESTANDING_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cursor {
    const uint8_t *bytes;
    uint64_t position, end;
    bool big_endian, failed;
};

static inline struct cursor cursor_at(const void *bytes, uint64_t position, uint64_t end,
                                      bool big_endian)
{
    bool outside = position > end;
    return (struct cursor){bytes, outside ? end : position, end, big_endian, outside};
}

static inline bool cursor_skip(struct cursor *cursor, uint64_t size)
{
    if (size > cursor->end - cursor->position) {
        cursor->position = cursor->end;
        cursor->failed = true;
        return false;
    }
    cursor->position += size;
    return true;
}

static inline uint64_t cursor_unsigned(struct cursor *cursor, unsigned size)
{
    if (!cursor_skip(cursor, size))
        return 0;
    uint64_t start = cursor->position - size, value = 0;
    for (unsigned i = 0; i < size; i++)
        value = value << 8 | cursor->bytes[start + (cursor->big_endian ? i : size - 1 - i)];
    return value;
}

static inline int64_t cursor_signed(struct cursor *cursor, unsigned size)
{
    unsigned unused = 64 - 8 * size;
    return (int64_t)(cursor_unsigned(cursor, size) << unused) >> unused;
}

static inline uint8_t cursor_byte(struct cursor *cursor)
{
    return cursor_skip(cursor, 1) ? cursor->bytes[cursor->position - 1] : 0;
}

static inline uint64_t cursor_leb128(struct cursor *cursor, bool is_signed)
{
    uint64_t value = 0;
    unsigned shift = 0;
    uint8_t byte;
    do {
        byte = cursor_byte(cursor);
        if (shift < 64) {
            value |= (uint64_t)(byte & 0x7f) << shift;
            shift += 7;
        }
    } while (byte & 0x80);
    if (is_signed && shift < 64 && (byte & 0x40))
        value |= UINT64_MAX << shift;
    return value;
}

static inline uint64_t cursor_uleb(struct cursor *cursor)
{
    return cursor_leb128(cursor, false);
}

static inline int64_t cursor_sleb(struct cursor *cursor)
{
    return (int64_t)cursor_leb128(cursor, true);
}

#endif
