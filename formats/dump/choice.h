/* What a dump's rings hold, and which of them to recover. */
#ifndef FORMATS_DUMP_CHOICE_H
#define FORMATS_DUMP_CHOICE_H

#include "formats/dump/recovery.h"
#include "formats/ring/scan.h"

struct dump_contents {
    bool is_firmware, crashed;
    struct build_id build_id;
    uint16_t machine;
    uint64_t samples, damaged_blocks, damaged_samples;
    size_t runs;
};

struct error *dump_inspect(const struct ring_scan *scan, const char *name,
                           struct dump_contents *contents) MUST_USE;

/* Gives the ring that --pick names, or else the best, and then tells the user which that was. The
 * dump must have a ring. */
struct error *dump_take_ring(const struct dump *dump, const struct recovery_options *options,
                             const struct dump_ring **ring) MUST_USE;

static inline const char *dump_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
