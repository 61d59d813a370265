/* What the fuzz targets share. Each file in targets/ is one libFuzzer program. */
#ifndef TESTS_FUZZ_TARGET_H
#define TESTS_FUZZ_TARGET_H

#include <sys/mman.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "formats/profile/precise.h"
#include "formats/text/folded.h"
#include "viewer/info/overview.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define FUZZ_REQUIRE(condition) ((condition) ? (void)0 : __builtin_trap())

/* Refusing the input is right; the sanitizers watch how it is done. */
static inline bool succeeded(struct error *error)
{
    error_free(error);
    return !error;
}

static inline int file_holding(const uint8_t *data, size_t size)
{
    int fd = memfd_create("input", MFD_CLOEXEC);
    FUZZ_REQUIRE(fd >= 0 && file_write_at(fd, data, size, 0) == 0);
    return fd;
}

/* Takes a profile the rest of the way that `fold` and `info` do. */
static inline void show_profile(struct profile *profile)
{
    static FILE *nowhere;
    if (!nowhere)
        nowhere = fopen("/dev/null", "w");
    if (!profile->events.count)
        return;
    /* The symbolizer has a target of its own, and here would read this machine's files. */
    for (uint32_t i = 1; i < profile->locations.count; i++) {
        struct profile_location location = profile->locations.items[i];
        uint32_t function =
            location.symbol ? location.symbol
                            : profile_unnamed_function(profile, location.module, location.address);
        if (!location.line_count)
            profile_set_lines(profile, i, &(struct profile_line){.function = function}, 1);
    }
    profile_apply_precise_pcs(profile);
    AUTO_CALLTREE struct calltree tree;
    calltree_init(&tree, profile, &(struct profile_view){.threads = true});
    folded_write(&tree, true, nowhere);
    CLEANUP(overview_deinit) struct overview overview;
    overview_init(&overview, profile, 0);
    overview_write_text(&overview, nowhere);
    overview_write_json(&overview, nowhere);
}

#endif
