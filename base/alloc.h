/* Allocation that does not return on failure. A size taken from input is checked first. */
#ifndef BASE_ALLOC_H
#define BASE_ALLOC_H

#include <stdarg.h>
#include <stddef.h>

#include "base/macros.h"

/* `handler` runs when memory is exhausted and must not return. Without one, we abort. */
void alloc_on_failure(void (*handler)(void));

/* All results are released with free(). */
void *alloc_bytes(size_t size);
void *alloc_zeroed(size_t count, size_t size);
void *alloc_resize(void *memory, size_t count, size_t size);
void *alloc_copy(const void *bytes, size_t size); /* followed by a zero byte */
char *alloc_string(const char *text);
char *alloc_format(const char *format, ...) PRINTF_LIKE(1, 2);
char *alloc_vformat(const char *format, va_list arguments) PRINTF_LIKE(1, 0);

/* Formats the variable arguments of the calling function, whose last named one is `format`. */
#define ALLOC_FORMATTED(format)                                                                    \
    ({                                                                                             \
        va_list arguments_;                                                                        \
        va_start(arguments_, format);                                                              \
        char *text_ = alloc_vformat(format, arguments_);                                           \
        va_end(arguments_);                                                                        \
        text_;                                                                                     \
    })

#define ALLOC(type) ((type *)alloc_zeroed(1, sizeof(type)))

#endif
