/* Reads the fields of a protocol buffer's message. Damage fails the message's cursor. */
#ifndef FORMATS_IMPORT_PROTOBUF_H
#define FORMATS_IMPORT_PROTOBUF_H

#include "base/cursor.h"

struct protobuf_field {
    uint64_t number;
    bool is_bytes;
    uint64_t value;      /* of a number; else 0 */
    struct cursor bytes; /* those of the number itself, so that a list reads alike packed or not */
};

static inline bool protobuf_next(struct cursor *message, struct protobuf_field *field)
{
    enum {
        VARINT = 0,
        FIXED_64 = 1,
        BYTES = 2,
        FIXED_32 = 5
    };
    if (!cursor_has_more(message))
        return false;
    uint64_t tag = cursor_varint(message), type = tag & 7;
    *field = (struct protobuf_field){tag >> 3, type == BYTES, 0, *message};
    if (type == BYTES)
        field->bytes = cursor_take(message, cursor_varint(message));
    else if (type == VARINT)
        field->value = cursor_varint(message);
    else if (type == FIXED_64 || type == FIXED_32)
        field->value = cursor_number(message, type == FIXED_64 ? 8 : 4);
    else
        cursor_fail(message);
    if (type != BYTES)
        field->bytes.end = message->at;
    return !message->failed;
}

/* The last number in that field of the message, or 0. */
static inline uint64_t protobuf_number(struct cursor message, uint64_t number)
{
    uint64_t value = 0;
    for (struct protobuf_field field; protobuf_next(&message, &field);)
        value = field.number == number ? field.value : value;
    return value;
}

#endif
