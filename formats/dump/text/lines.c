/* Splits a log into plain lines. */
#include "formats/dump/text/lines.h"

#include <string.h>

#include "base/alloc.h"

enum {
    CHUNK_BYTES = 64 << 10,
    PROBE_BYTES = 128,
    THOROUGH_BYTES = 16 << 20, /* of a larger file, parts that are plainly no text are skipped */
    ESCAPE = 0x1b,
    BELL = 0x07,
    NO_BREAK_SPACE = 0xa0, /* in Latin-1, and the last byte of it in UTF-8 */
};

void dump_lines_init(struct dump_lines *lines, struct dump_memory *file)
{
    *lines = (struct dump_lines){.file = file,
                                 .chunk = alloc_bytes(CHUNK_BYTES),
                                 .line = alloc_bytes(DUMP_MAX_LINE_BYTES + 1)};
}

void dump_lines_deinit(struct dump_lines *lines)
{
    free(lines->chunk);
    free(lines->line);
}

static bool is_printable(int byte)
{
    return byte >= ' ' && byte <= '~';
}

static bool may_hold_text(const uint8_t *chunk)
{
    for (const uint8_t *probe = chunk; probe < chunk + CHUNK_BYTES; probe += 32 * PROBE_BYTES) {
        size_t printable = 0, zeros = 0;
        for (size_t i = 0; i < PROBE_BYTES; i++) {
            printable += is_printable(probe[i]);
            zeros += !probe[i];
        }
        if (printable > PROBE_BYTES / 3 && printable + zeros > PROBE_BYTES * 3 / 4)
            return true;
    }
    return false;
}

static bool refill(struct dump_lines *lines)
{
    uint64_t size = lines->file->view_bytes;
    while (lines->offset < size && !lines->file->errnum) {
        lines->at = 0;
        lines->chunk_bytes = MIN_OF(size - lines->offset, CHUNK_BYTES);
        dump_memory_read(lines->file, lines->offset, lines->chunk, CHUNK_BYTES);
        lines->offset += lines->chunk_bytes;
        if (size <= THOROUGH_BYTES || lines->offset == size || may_hold_text(lines->chunk))
            return true;
    }
    lines->at = lines->chunk_bytes = 0;
    return false;
}

/* The next byte that is not zero, or -1. */
static int next_byte(struct dump_lines *lines)
{
    while (lines->at < lines->chunk_bytes || refill(lines)) {
        uint8_t byte = lines->chunk[lines->at++];
        if (byte)
            return byte;
    }
    return -1;
}

/* Skips what follows an escape. A byte that cannot be part of it is left to be read again. */
static void skip_escape_sequence(struct dump_lines *lines)
{
    int kind = next_byte(lines), byte = kind;
    if (kind == '[' || kind == ']')
        byte = next_byte(lines);
    /* Parameters of a control sequence, the text of a title, or intermediate bytes. */
    int last_inner = kind == '[' ? '?' : kind == ']' ? '~' : '/';
    while (byte >= ' ' && byte <= last_inner)
        byte = next_byte(lines);
    if (byte > 0 && byte < ' ' && byte != BELL)
        lines->at--;
}

/* Adding 1 to a byte above '~', or taking ' ' from one below it, sets its top bit. */
static bool are_eight_printable(const uint8_t *bytes)
{
    const uint64_t each = UINT64_MAX / UINT8_MAX;
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return !((word | (word + each) | (word - ' ' * each)) & 0x80 * each);
}

/* Most bytes are plain, and copying them in runs is several times as fast. */
static size_t copy_plain_run(struct dump_lines *lines, size_t length)
{
    const uint8_t *from = lines->chunk + lines->at;
    size_t count = 0, most = MIN_OF(lines->chunk_bytes - lines->at, DUMP_MAX_LINE_BYTES - length);
    while (count + sizeof(uint64_t) <= most && are_eight_printable(from + count))
        count += sizeof(uint64_t);
    while (count < most && is_printable(from[count]))
        count++;
    memcpy(lines->line + length, from, count);
    lines->at += count;
    return length + count;
}

const char *dump_lines_next(struct dump_lines *lines)
{
    size_t length = 0;
    while ((length = copy_plain_run(lines, length)) < DUMP_MAX_LINE_BYTES) {
        int byte = next_byte(lines);
        if (byte < 0 || (length && (byte == '\n' || byte == '\r')))
            break;
        if (is_printable(byte))
            lines->line[length++] = (char)byte;
        else if (byte == '\t' || byte == NO_BREAK_SPACE)
            lines->line[length++] = ' ';
        else if (byte == ESCAPE)
            skip_escape_sequence(lines);
    }
    lines->line[length] = '\0';
    return length ? lines->line : NULL;
}
