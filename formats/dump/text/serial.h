/* The checksummed lines that firmware prints, as freestanding/device.h defines them. */
#ifndef FORMATS_DUMP_TEXT_SERIAL_H
#define FORMATS_DUMP_TEXT_SERIAL_H

#include "base/buffer.h"
#include "formats/dump/memory.h"

/* A zeroed one is empty. */
struct serial_log {
    struct dump_memory memory;
    /* Where in that memory each dump went, in the log's order. Repeats of one share a place, so
     * that each fills the other's gaps. */
    dump_ranges dumps;
    uint64_t bad_lines;

    struct map places;
    struct serial_stream {
        uint64_t place; /* 0 before the first */
        size_t dump;
        uint32_t id, last_offset;
    } stream;
    struct buffer unfinished; /* digits that a terminal may have wrapped onto the next line */
};

/* False if the line is not one of ours. */
bool serial_log_take(struct serial_log *log, const char *line);
void serial_log_finish(struct serial_log *log);
void serial_log_deinit(struct serial_log *log);

#endif
