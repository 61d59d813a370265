/* What a dump's rings hold, and which of them to recover. */
#ifndef FORMATS_DUMP_CHOICE_H
#define FORMATS_DUMP_CHOICE_H

#include "formats/dump/recovery.h"
#include "formats/ring/scan.h"

struct dump_contents {
    bool is_firmware, crashed, is_made_up;
    struct build_id build_id;
    uint16_t machine;
    uint64_t samples, damaged_blocks, damaged_samples;
    size_t runs;
};

struct error *dump_inspect(const struct ring_scan *scan, const char *name,
                           struct dump_contents *contents) MUST_USE;

/* The file of that build among the options', or NULL. */
struct elf_file *dump_matching_elf(const struct recovery_options *options,
                                   const struct build_id *id);

/* Gives the ring that --pick names, or else the best. The dump must have a ring. */
struct error *dump_take_ring(const struct dump *dump, const struct recovery_options *options,
                             const struct dump_ring **chosen) MUST_USE;

/* Lists the rings if some were left out unasked. `joined` counts `chosen` too. */
void dump_tell_choice(const struct dump *dump, const struct recovery_options *options,
                      const struct dump_ring *chosen, size_t joined);

static inline const char *dump_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
