/* Splits a log into plain lines, however a terminal or an editor saved it. */
#ifndef FORMATS_DUMP_TEXT_LINES_H
#define FORMATS_DUMP_TEXT_LINES_H

#include "formats/dump/memory.h"

#define DUMP_MAX_LINE_BYTES (64 << 10)

struct dump_lines {
    struct dump_memory *file;
    uint64_t offset;
    uint8_t *chunk;
    size_t at, chunk_bytes;
    char *line;
};

void dump_lines_init(struct dump_lines *lines, struct dump_memory *file);
void dump_lines_deinit(struct dump_lines *lines);

/* The next line that is not empty, valid until the next call; NULL at the end. A line ends at CR or
 * LF, and a long one comes in pieces. It holds only printable ASCII: a tab is a space, and escape
 * sequences and all other bytes are gone, which also makes UTF-16 readable. */
const char *dump_lines_next(struct dump_lines *lines);

#endif
