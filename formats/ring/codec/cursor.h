/* Reads varints and fields from bytes that may be anything. A read past the end gives zeros and
 * sets `failed`, so that a caller checks once. */
#ifndef FORMATS_RING_CURSOR_H
#define FORMATS_RING_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cursor {
    const uint8_t *at, *end;
    bool failed;
};

struct field {
    uint64_t number;
    uint64_t value;       /* the length, if it has bytes */
    const uint8_t *bytes; /* NULL for a number */
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
    return (struct cursor){bytes, size ? (const uint8_t *)bytes + size : bytes, false};
}

static inline bool cursor_has_more(const struct cursor *cursor)
{
    return cursor->at != cursor->end && !cursor->failed;
}

static inline uint8_t cursor_byte(struct cursor *cursor)
{
    if (cursor->at != cursor->end)
        return *cursor->at++;
    cursor->failed = true;
    return 0;
}

static inline uint64_t cursor_varint(struct cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = cursor_byte(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor->failed = true;
    return 0;
}

/* A signed difference, to be added modulo 2^64. */
static inline uint64_t cursor_zigzag(struct cursor *cursor)
{
    uint64_t value = cursor_varint(cursor);
    return value >> 1 ^ -(value & 1);
}

static inline uint64_t zigzag_of(uint64_t difference)
{
    return difference << 1 ^ -(difference >> 63);
}

/* Reads a record's next field; false at its end. */
static inline bool cursor_field(struct cursor *cursor, struct field *field)
{
    uint64_t tag = cursor_varint(cursor);
    if (!tag)
        return false;
    *field = (struct field){tag >> 1, cursor_varint(cursor), NULL};
    if (tag & 1 && field->value > (size_t)(cursor->end - cursor->at)) {
        cursor->failed = true;
    } else if (tag & 1) {
        field->bytes = cursor->at;
        cursor->at += field->value;
    }
    return !cursor->failed;
}

#endif
