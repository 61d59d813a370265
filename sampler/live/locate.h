/* Finds the very file that a process mapped, though its path may lead elsewhere by now: the file
 * may be deleted or replaced, or the process may see other mounts than we do. */
#ifndef SAMPLER_LIVE_LOCATE_H
#define SAMPLER_LIVE_LOCATE_H

#include "sampler/assembler/module.h"

enum file_location {
    FILE_MISSING,
    FILE_NOT_ELF,
    FILE_FOUND,
    FILE_IN_CACHE,
    FILE_IN_MEMORY, /* only what the process has loaded: enough to unwind, but no symbols */
};

/* `path` is the report's, without " (deleted)". `*file` is NULL, or the caller's to close. */
enum file_location locate_mapped_file(pid_t pid, const struct mapping_report *report,
                                      const char *path, struct elf_file **file);

#endif
