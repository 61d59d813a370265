/* Hexadecimal digits, as every text form of a dump has them. */
#ifndef FORMATS_DUMP_TEXT_HEX_H
#define FORMATS_DUMP_TEXT_HEX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline bool hex_is_digit(char letter)
{
    static const bool digits[UINT8_MAX + 1] = {
        ['0' ... '9'] = true, ['a' ... 'f'] = true, ['A' ... 'F'] = true};
    return digits[(uint8_t)letter];
}

static inline unsigned hex_value(char digit)
{
    return (digit & 0xf) + (digit >> 6) * 9;
}

/* How many digits the text begins with. */
static inline size_t hex_count(const char *text)
{
    size_t count = 0;
    while (hex_is_digit(text[count]))
        count++;
    return count;
}

/* `digits` has two for each of `size` bytes. */
static inline void hex_decode(const char *digits, size_t size, uint8_t *bytes)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(hex_value(digits[2 * i]) << 4 | hex_value(digits[2 * i + 1]));
}

#endif
