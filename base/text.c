/* Text of unknown origin. */
#include "base/text.h"

#include <ctype.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"

size_t text_decode_utf8(const char *text, size_t size, uint32_t *code)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (!size)
        return 0;
    *code = bytes[0];
    if (*code < 0x80)
        return 1;
    size_t length = *code >= 0xf8   ? 0
                    : *code >= 0xf0 ? 4
                    : *code >= 0xe0 ? 3
                    : *code >= 0xc0 ? 2
                                    : 0;
    if (!length || length > size)
        return 0;
    *code &= 0x7fu >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3f);
    }
    bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < smallest[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

/* The length of the printable character at `text`, or 0. */
static size_t printable_length(const char *text, size_t size)
{
    uint32_t code;
    size_t length = text_decode_utf8(text, size, &code);
    if (!length)
        return 0;
    bool control = code < 0x20 || (code >= 0x7f && code <= 0x9f);
    bool breaks_or_reorders =
        (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return control || breaks_or_reorders || code == 0xfffe || code == 0xffff ? 0 : length;
}

bool text_is_printable(const char *text, size_t size)
{
    for (size_t at = 0, length; at < size; at += length)
        if (!(length = printable_length(text + at, size - at)))
            return false;
    return true;
}

void text_append_printable(struct buffer *out, const char *text, size_t size)
{
    for (size_t at = 0; at < size;) {
        size_t length = printable_length(text + at, size - at);
        if (length)
            buffer_append(out, text + at, length);
        else
            buffer_format(out, "\\x%02x", (unsigned char)text[at]);
        at += length ? length : 1;
    }
}

void text_append_hex(struct buffer *out, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        buffer_format(out, "%02x", ((const unsigned char *)bytes)[i]);
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

const char *text_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

void text_append_plain_path(struct buffer *out, const char *path)
{
    if (*path == '/')
        buffer_append_byte(out, '/');
    size_t start = out->size, folders = 0;
    for (size_t length; *(path += strspn(path, "/")); path += length) {
        length = strcspn(path, "/");
        bool goes_up = length == 2 && text_starts_with(path, "..");
        if (goes_up && folders) {
            folders--;
            const char *slash = memrchr(out->data + start, '/', out->size - start);
            out->size = slash ? (size_t)(slash - out->data) : start;
        } else if (length > 1 || *path != '.') {
            folders += !goes_up;
            if (out->size > start)
                buffer_append_byte(out, '/');
            buffer_append(out, path, length);
        }
    }
}

size_t text_distance(const char *a, const char *b)
{
    size_t length = strlen(b);
    AUTO_FREE size_t *row = alloc_zeroed(length + 1, sizeof *row);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced =
                diagonal + (tolower((unsigned char)*a) != tolower((unsigned char)b[j - 1]));
            diagonal = row[j];
            row[j] = MIN_OF(replaced, MIN_OF(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}
