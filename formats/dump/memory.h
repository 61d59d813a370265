/* The bytes of a dump by their address. They stay in a file, so a dump of any size takes little
 * memory: in the dump itself if it is binary, else in a temporary one. */
#ifndef FORMATS_DUMP_MEMORY_H
#define FORMATS_DUMP_MEMORY_H

#include <stdint.h>

#include "base/error.h"
#include "base/map.h"
#include "base/vec.h"

struct dump_range {
    uint64_t address, size;
};

typedef VEC(struct dump_range) dump_ranges;

/* A zeroed one is empty, and can be written. */
struct dump_memory {
    bool is_view;
    int fd;
    uint64_t view_bytes;

    bool has_file;
    struct map slots;       /* from a page's number to its place in the file */
    struct dump_page *page; /* the one in use */
    int errnum;             /* of the first read or write that failed */
};

/* The file's bytes at their offsets. The caller keeps `fd` open. */
struct dump_memory dump_memory_view(int fd, uint64_t size);

void dump_memory_deinit(struct dump_memory *memory);

/* In any order; the last write to an address counts. */
void dump_memory_write(struct dump_memory *memory, uint64_t address, const uint8_t *bytes,
                       size_t size);

/* What the dump lacks reads as zero. */
void dump_memory_read(struct dump_memory *memory, uint64_t address, void *bytes, size_t size);

/* Appends, in order, ranges that hold all the bytes within `bounds`, and some zeros around them. */
void dump_memory_ranges(const struct dump_memory *memory, struct dump_range bounds,
                        dump_ranges *ranges);

/* How many bytes of the range the dump lacks. */
uint64_t dump_memory_missing(struct dump_memory *memory, struct dump_range range);

/* Reports the first failure of any call above. */
struct error *dump_memory_check(const struct dump_memory *memory) MUST_USE;

/* A file without a name, under $TMPDIR. Returns -1 and sets errno if there can be none. */
int dump_temporary_file(void);

#endif
