/* The tagged fields of a record, and the form in which a difference is stored. */
#ifndef FORMATS_RING_FIELD_H
#define FORMATS_RING_FIELD_H

#include "base/cursor.h"

struct field {
    uint64_t number;
    uint64_t value;       /* the length, if it has bytes */
    const uint8_t *bytes; /* NULL for a number */
};

/* The inverse of cursor_zigzag(). */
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
    if (tag & 1)
        field->bytes = cursor_take(cursor, field->value).at;
    return !cursor->failed;
}

#endif
