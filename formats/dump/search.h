/* Picks the rings out of a dump's memory, wherever they lie and whatever lies around them. */
#ifndef FORMATS_DUMP_SEARCH_H
#define FORMATS_DUMP_SEARCH_H

#include "base/buffer.h"
#include "formats/dump/memory.h"

struct dump_ring {
    uint32_t ring_id;
    /* For ring_scan_init(): its header, its intact blocks, and the headers of the others. */
    struct buffer bytes;
    size_t intact_blocks;
    struct dump_range place; /* of size 0 if its header is lost */
    uint64_t missing_bytes;  /* of that place */
    bool is_made_up;         /* from registers and memory, for a dump that had no ring */
    const char *warning;     /* about those, which the ring holds as a note too; or NULL */
};

typedef VEC(struct dump_ring) dump_rings;

struct dump_search {
    dump_rings rings;       /* in the order of their addresses; some may have no intact block */
    unsigned newer_version; /* of a ring that we cannot read, or 0 */
    bool gave_up;           /* there were too many false headers to check them all */
};

/* Adds to `search`, which starts zeroed. Takes time in proportion to the memory within `bounds`. */
void dump_search_memory(struct dump_search *search, struct dump_memory *memory,
                        struct dump_range bounds);
void dump_search_deinit(struct dump_search *search);

#endif
