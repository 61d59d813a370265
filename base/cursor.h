/* Reads numbers from bytes that may be anything. A read past the end gives 0 and sets `failed` for
 * good, so a parser checks once, when it is done. Needs no libc; may run in a signal handler. */
#ifndef BASE_CURSOR_H
#define BASE_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The unsigned number of `size` bytes, at most 8, at any alignment. It checks no bounds. */
static inline uint64_t bytes_number(const uint8_t *bytes, size_t size, bool big_endian)
{
    uint64_t value = 0;
    if (!big_endian && __builtin_constant_p(size) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__) {
        __builtin_memcpy(&value, bytes, size);
        return value;
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < size; i++)
        value |= (uint64_t)bytes[big_endian ? size - 1 - i : i] << 8 * i;
    return value;
}

struct cursor {
    const uint8_t *at, *end;
    const uint8_t *origin; /* from which offsets count */
    bool big_endian, failed;
};

static inline size_t cursor_left(const struct cursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

static inline size_t cursor_offset(const struct cursor *cursor)
{
    return (size_t)(cursor->at - cursor->origin);
}

static inline size_t cursor_end_offset(const struct cursor *cursor)
{
    return (size_t)(cursor->end - cursor->origin);
}

static inline bool cursor_has_more(const struct cursor *cursor)
{
    return cursor->at != cursor->end && !cursor->failed;
}

static inline void cursor_fail(struct cursor *cursor)
{
    cursor->at = cursor->end;
    cursor->failed = true;
}

/* False if the cursor has failed, now or earlier. */
static inline bool cursor_skip(struct cursor *cursor, uint64_t size)
{
    if (cursor->failed || size > cursor_left(cursor)) {
        cursor_fail(cursor);
        return false;
    }
    cursor->at += size;
    return true;
}

/* A cursor over `size` bytes, which may be NULL if there are none, that stands at `offset`. */
static inline struct cursor cursor_at(const void *bytes, size_t size, uint64_t offset,
                                      bool big_endian)
{
    const uint8_t *origin = bytes ? bytes : "";
    struct cursor cursor = {origin, origin + size, origin, big_endian, false};
    cursor_skip(&cursor, offset);
    return cursor;
}

/* The same, at the start of little-endian bytes. */
static inline struct cursor cursor_over(const void *bytes, size_t size)
{
    return cursor_at(bytes, size, 0, false);
}

/* Passes `size` bytes, and returns a cursor over just those, with the same origin. */
static inline struct cursor cursor_take(struct cursor *cursor, uint64_t size)
{
    struct cursor part = *cursor;
    part.failed = !cursor_skip(cursor, size);
    part.end = part.failed ? part.at : cursor->at;
    return part;
}

static inline uint8_t cursor_byte(struct cursor *cursor)
{
    if (cursor->at != cursor->end)
        return *cursor->at++;
    cursor->failed = true;
    return 0;
}

/* An unsigned number of `size` bytes. A size above 8 fails. */
static inline uint64_t cursor_number(struct cursor *cursor, size_t size)
{
    const uint8_t *bytes = cursor->at;
    cursor->failed |= size > sizeof(uint64_t);
    return cursor_skip(cursor, size) ? bytes_number(bytes, size, cursor->big_endian) : 0;
}

/* `size` is from 1 to 8. */
static inline int64_t cursor_signed_number(struct cursor *cursor, size_t size)
{
    unsigned unused = 64 - 8 * size;
    return (int64_t)(cursor_number(cursor, size) << unused) >> unused;
}

/* Seven bits to a byte, lowest first. An assembler may pad one to any length. */
static inline uint64_t cursor_leb128(struct cursor *cursor, bool is_signed)
{
    uint64_t value = 0;
    for (size_t shift = 0; cursor->at != cursor->end;) {
        uint8_t byte = *cursor->at++;
        value |= shift < 64 ? (uint64_t)(byte & 0x7f) << shift : 0;
        shift += 7;
        if (byte < 0x80)
            return is_signed && (byte & 0x40) && shift < 64 ? value | UINT64_MAX << shift : value;
    }
    cursor->failed = true;
    return 0;
}

/* These two are DWARF's ULEB128 and SLEB128. */
static inline uint64_t cursor_varint(struct cursor *cursor)
{
    if (__builtin_expect(cursor->at != cursor->end && *cursor->at < 0x80, 1))
        return *cursor->at++;
    return cursor_leb128(cursor, false);
}

static inline int64_t cursor_signed_varint(struct cursor *cursor)
{
    return (int64_t)cursor_leb128(cursor, true);
}

/* A varint whose lowest bit is its sign, to be added modulo 2^64. */
static inline uint64_t cursor_zigzag(struct cursor *cursor)
{
    uint64_t value = cursor_varint(cursor);
    return value >> 1 ^ -(value & 1);
}

/* Passes a string and its zero byte. Returns "" if that byte is missing. */
static inline const char *cursor_string(struct cursor *cursor)
{
    const char *text = (const char *)cursor->at;
    while (cursor_byte(cursor))
        continue;
    return cursor->failed ? "" : text;
}

/* Whether the next bytes are `expected`. It passes them, as far as they agree. */
static inline bool cursor_match(struct cursor *cursor, const void *expected, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (cursor_byte(cursor) != ((const uint8_t *)expected)[i])
            return false;
    }
    return !cursor->failed;
}

#endif
