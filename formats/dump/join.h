/* Joins the dumps that a board's ring gave while it kept its power. */
#ifndef FORMATS_DUMP_JOIN_H
#define FORMATS_DUMP_JOIN_H

#include "formats/dump/dump.h"

struct dump_join {
    /* All their bytes, the newest's first. A scan of them takes each block once. */
    struct buffer bytes;
    const struct dump_ring *newest;
    size_t joined; /* how many, `chosen` included */
    size_t gaps;   /* places where two neighbours have no block in common */
};

/* Takes `chosen`, and those of the dump's rings that agree with it. The caller releases `bytes`. */
void dump_join(struct dump_join *join, const struct dump *dump, const struct dump_ring *chosen);

#endif
