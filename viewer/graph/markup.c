/* Text of any origin inside XML or HTML. */
#include "viewer/graph/markup.h"

#include <string.h>

#include "base/text.h"

/* From here on, a character comes from another font and may be as wide as two. */
#define FIRST_WIDE_CHARACTER 0x1100

static void write_escaped(FILE *out, const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        const char *entity = text[i] == '<'   ? "&lt;"
                             : text[i] == '>' ? "&gt;"
                             : text[i] == '&' ? "&amp;"
                             : text[i] == '"' ? "&quot;"
                                              : NULL;
        if (entity)
            fputs(entity, out);
        else
            putc(text[i], out);
    }
}

size_t markup_bytes_that_fit(const char *text, size_t columns)
{
    size_t size = strlen(text), at = 0;
    while (at < size) {
        uint32_t code;
        size_t length = text_decode_utf8(text + at, size - at, &code);
        size_t width = code >= FIRST_WIDE_CHARACTER ? 2 : 1;
        if (!length || width > columns)
            break;
        columns -= width;
        at += length;
    }
    return at;
}

void markup_write_fitted(FILE *out, const char *text, size_t columns)
{
    AUTO_BUFFER struct buffer printable = {0};
    text_append_printable(&printable, text, strlen(text));
    text = buffer_text(&printable);
    if (markup_bytes_that_fit(text, columns) == printable.size) {
        write_escaped(out, text, printable.size);
    } else if (columns) {
        write_escaped(out, text, markup_bytes_that_fit(text, columns - 1));
        fputs("…", out);
    }
}

void markup_write(FILE *out, const char *text)
{
    markup_write_fitted(out, text, SIZE_MAX);
}
