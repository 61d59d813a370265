/* A growing run of bytes or text. A zeroed one is empty. */
#ifndef BASE_BUFFER_H
#define BASE_BUFFER_H

#include <stddef.h>
#include <stdint.h>

#include "base/macros.h"

struct buffer {
    char *data;
    size_t size, capacity;
};

/* Makes room for `more` bytes and returns where they go. The caller adds to `size`. */
char *buffer_reserve(struct buffer *buffer, size_t more);

void buffer_append(struct buffer *buffer, const void *bytes, size_t size);
void buffer_append_text(struct buffer *buffer, const char *text);
void buffer_append_varint(struct buffer *buffer, uint64_t value); /* unsigned LEB128 */
void buffer_format(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);

static inline void buffer_append_byte(struct buffer *buffer, int byte)
{
    if (buffer->size == buffer->capacity)
        buffer_reserve(buffer, 1);
    buffer->data[buffer->size++] = (char)byte;
}

/* The content with a zero byte after it, valid until the next change. */
char *buffer_text(struct buffer *buffer);

/* The same, for the caller to free. The buffer is left empty. */
char *buffer_take(struct buffer *buffer);

void buffer_deinit(struct buffer *buffer);

#define AUTO_BUFFER CLEANUP(buffer_deinit)

#endif
