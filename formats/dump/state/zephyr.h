/* Zephyr's coredumps: the lines of its logging backend, or the bytes that they stand for. */
#ifndef FORMATS_DUMP_STATE_ZEPHYR_H
#define FORMATS_DUMP_STATE_ZEPHYR_H

#include "formats/dump/search.h"

/* A zeroed one is empty. */
struct zephyr_log {
    struct dump_memory memory; /* the dumps, end to end */
    VEC(struct zephyr_print {
        struct dump_range place;
        bool has_end;
    })
    prints;
    bool is_inside;
};

/* False if the line is not one of a coredump's. */
bool zephyr_log_take(struct zephyr_log *log, const char *line);
void zephyr_log_deinit(struct zephyr_log *log);

bool zephyr_has_signature(const uint8_t head[4]);

/* Appends a ring for the dump in `print.place`. Returns NULL, or else why there is none. */
const char *zephyr_read(struct dump_memory *memory, struct zephyr_print print, dump_rings *rings);

#endif
