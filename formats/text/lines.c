/* Text as people save it, line by line. */
#include "formats/text/lines.h"

#include <string.h>

#include "base/text.h"
#include "base/units.h"

enum {
    MAX_COMPLAINTS = 5,
    QUOTED_BYTES = 60,
    SNIFFED_BYTES = 512,
    END_OF_FILE_MARK = 0x1a
};

static const char byte_order_mark[] = "\xef\xbb\xbf";

bool span_equals(struct span span, const char *text)
{
    return span_size(span) == strlen(text) && span_ends_with(span, text);
}

bool span_ends_with(struct span span, const char *suffix)
{
    size_t size = strlen(suffix);
    return span_size(span) >= size && memcmp(span.end - size, suffix, size) == 0;
}

static bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r';
}

static size_t blank_at_end(struct span span)
{
    return span.at < span.end && is_blank(span.end[-1]) ? 1
           : span_ends_with(span, "\xc2\xa0")           ? 2
                                                        : 0;
}

static size_t blank_at_start(struct span span)
{
    if (span_size(span) >= 2 && memcmp(span.at, "\xc2\xa0", 2) == 0)
        return 2;
    return span.at < span.end && is_blank(*span.at);
}

struct span span_trim(struct span span)
{
    for (size_t blank; (blank = blank_at_end(span));)
        span.end -= blank;
    for (size_t blank; (blank = blank_at_start(span));)
        span.at += blank;
    return span;
}

struct span span_take_last_word(struct span *span)
{
    const char *end = span->end;
    while (span->at < span->end && !blank_at_end(*span))
        span->end--;
    struct span word = {span->end, end};
    *span = span_trim(*span);
    return word;
}

struct span span_take_first_word(struct span *span)
{
    const char *at = span->at;
    while (span->at < span->end && !blank_at_start(*span))
        span->at++;
    struct span word = {at, span->at};
    *span = span_trim(*span);
    return word;
}

static void append_utf8(struct buffer *out, uint32_t code)
{
    int trailing = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    buffer_append_byte(out, (int)(trailing ? 0xff80u >> trailing | code >> 6 * trailing : code));
    while (trailing--)
        buffer_append_byte(out, (int)(0x80 | (code >> 6 * trailing & 0x3f)));
}

/* `high` is which byte of a unit is the high one. */
static void convert_utf16(struct buffer *out, const uint8_t *bytes, size_t size, int high)
{
    for (size_t at = 0; at + 1 < size; at += 2) {
        uint32_t code = (uint32_t)bytes[at + high] << 8 | bytes[at + !high];
        uint32_t next =
            at + 3 < size ? (uint32_t)bytes[at + 2 + high] << 8 | bytes[at + 2 + !high] : 0;
        if ((code & 0xfc00) == 0xd800 && (next & 0xfc00) == 0xdc00) {
            code = 0x10000 + ((code & 0x3ff) << 10 | (next & 0x3ff));
            at += 2;
        }
        append_utf8(out, code);
    }
}

/* Which byte of a UTF-16 unit is the high one, or -1 for other text. Without a byte order mark, we
 * go by the zero bytes beside ASCII letters. */
static int utf16_high_byte(const uint8_t *bytes, size_t size)
{
    if (size >= 2 && (bytes[0] ^ bytes[1]) == 1 && bytes[0] >= 0xfe)
        return bytes[0] == 0xff;
    size_t zeros[2] = {0, 0}, sniffed = MIN_OF(size, SNIFFED_BYTES);
    for (size_t i = 0; i < sniffed; i++)
        zeros[i % 2] += !bytes[i];
    int high = zeros[1] > zeros[0];
    return zeros[high] > sniffed / 4 && zeros[!high] <= sniffed / 32 ? high : -1;
}

void lines_init(struct lines *lines, const char *name, const void *bytes, size_t size)
{
    *lines = (struct lines){.name = name, .all = {bytes, (const char *)bytes + size}};
    int high = utf16_high_byte(bytes, size);
    if (high >= 0) {
        convert_utf16(&lines->converted, bytes, size, high);
        lines->all.at = buffer_text(&lines->converted);
        lines->all.end = lines->all.at + lines->converted.size;
    }
    if (lines->all.at < lines->all.end && lines->all.end[-1] == END_OF_FILE_MARK)
        lines->all.end--;
    lines->line_break = memchr(lines->all.at, '\n', span_size(lines->all)) ? '\n' : '\r';
    lines_rewind(lines);
}

void lines_deinit(struct lines *lines)
{
    buffer_deinit(&lines->converted);
    buffer_deinit(&lines->complaints);
}

void lines_rewind(struct lines *lines)
{
    lines->rest = lines->all;
    lines->number = 0;
}

bool lines_next(struct lines *lines, struct span *line)
{
    while (lines->rest.at < lines->rest.end) {
        const char *end = memchr(lines->rest.at, lines->line_break, span_size(lines->rest));
        *line = (struct span){lines->rest.at, end ? end : lines->rest.end};
        lines->rest.at = end ? end + 1 : lines->rest.end;
        lines->number++;
        /* A byte order mark can begin any line, since people join files. */
        while (span_size(*line) >= 3 && memcmp(line->at, byte_order_mark, 3) == 0)
            line->at += 3;
        lines->indent = 0;
        for (size_t blank; (blank = blank_at_start(*line)); line->at += blank)
            lines->indent = *line->at == '\t' ? (lines->indent | 7) + 1 : lines->indent + 1;
        *line = span_trim(*line);
        if (line->at < line->end && *line->at != '#')
            return true;
    }
    return false;
}

void lines_reject(struct lines *lines, struct span line, const char *reason)
{
    if (lines->bad++ >= MAX_COMPLAINTS)
        return;
    size_t size = MIN_OF(span_size(line), QUOTED_BYTES);
    buffer_format(&lines->complaints, "\n  line %zu: %s: %s", lines->number, reason,
                  size < span_size(line) ? "..." : "");
    text_append_printable(&lines->complaints, line.end - size, size);
}

struct error *lines_refuse(struct lines *lines, bool is_binary)
{
    const char *complaints = buffer_text(&lines->complaints);
    int quoted =
        is_binary || !*complaints ? 0 : (int)(strchrnul(complaints + 1, '\n') - complaints);
    if (lines->refusal)
        return error_hint(error_new("cannot read %s: %s", lines->name, lines->refusal), "%s",
                          lines->way_out);
    return error_hint(
        error_new("%s is not a recording, folded stacks or perf script text%.*s", lines->name,
                  quoted, complaints),
        is_binary ? "for a memory dump or a core file, use microshot recover"
                  : "a folded line is: outer;inner COUNT; perf script needs the fields ip and sym");
}

struct error *lines_report(struct lines *lines, struct notifier *notifier)
{
    if (lines->refusal || lines->bad > lines->good)
        return lines_refuse(
            lines, memchr(lines->all.at, '\0', MIN_OF(span_size(lines->all), SNIFFED_BYTES)));
    const char *complaints = buffer_text(&lines->complaints);
    if (lines->caution)
        notify(notifier, "%s %s", lines->name, lines->caution);
    if (lines->bad)
        notify(notifier, "%s: left out %s %s that could not be read%s", lines->name,
               units_count(lines->bad).text, lines->bad == 1 ? "line" : "lines", complaints);
    return NULL;
}
