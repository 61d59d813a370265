/* Makes a recording of a dump: chooses the ring, checks the firmware, and says what was lost. */
#ifndef FORMATS_DUMP_RECOVERY_H
#define FORMATS_DUMP_RECOVERY_H

#include "base/notifier.h"
#include "formats/dump/dump.h"
#include "formats/elf/file.h"

struct recovery_options {
    const char *name; /* of the dump, for messages */
    /* The board's images, opened with ELF_COPY. The one that the dump names is the firmware, or
     * else the first. */
    struct elf_file *const *elves;
    size_t elf_count;
    bool force;  /* go on although the ELF is not the one that ran */
    size_t pick; /* which of several rings, from 1; 0 chooses */
    bool joins;  /* the picked ring with those that agree with it, as without a pick */
    struct notifier *notifier;
};

struct recovery {
    struct buffer recording;
    uint64_t samples; /* of every run */
    size_t runs;      /* 0 unless it is firmware's */
    size_t joined;    /* dumps */
    bool crashed;
};

/* Puts the ELF in the build-ID cache and its path in the recording, so that every reader finds it.
 * Release `recovery->recording` even after an error. */
struct error *recovery_make(struct recovery *recovery, const struct dump *dump,
                            const struct recovery_options *options) MUST_USE;

#endif
