/* Gives the addresses of a profile their functions, files and lines. */
#ifndef SYMBOLIZER_SYMBOLIZER_H
#define SYMBOLIZER_SYMBOLIZER_H

#include "base/notifier.h"
#include "formats/profile/profile.h"

/* What the members point to must outlive the symbolizer. */
struct symbolizer_options {
    const char *const *debug_dirs;
    size_t debug_dir_count;
    const char *const *elf_files; /* binaries that the user named; each is matched by build ID */
    size_t elf_file_count;
    const char *sysroot;
    bool full_names;
    struct notifier *notifier;
};

/* Keeps the files that it opened and what it read of them, so a later profile costs less. */
struct symbolizer;

struct symbolizer *symbolizer_new(const struct symbolizer_options *options);
void symbolizer_free(struct symbolizer *symbolizer);

/* Afterwards every location has at least one line, and every module its `names_from` or `advice`.
 * Locations that had lines are left alone. What cannot be named is a notice, never an error. */
void symbolizer_name_profile(struct symbolizer *symbolizer, struct profile *profile);

#endif
