/* Makes a recording of a perf.data file, which is one more source of the assembler. */
#ifndef SAMPLER_PERF_DATA_CONVERT_H
#define SAMPLER_PERF_DATA_CONVERT_H

#include <stdio.h>

#include "base/notifier.h"
#include "formats/elf/file.h"

/* Finds the binaries that were mapped, for their rules and their addresses. Embed it to keep state.
 * The caller closes what it returns. */
struct binary_finder {
    /* With a build ID, a file of that build. With none, only one that the user has vouched for. */
    struct elf_file *(*find)(struct binary_finder *self, const struct module_description *module);
    struct elf_file *(*open_debug_frames)(struct elf_file *file, const char *path); /* or NULL */
};

/* `fd` is a regular file. What is left out is told to `notifier`, and noted in the recording. With
 * no `finder`, no other file is read. The caller checks `out` for errors. */
struct error *perf_data_convert(int fd, const char *name, struct binary_finder *finder,
                                struct notifier *notifier, FILE *out) MUST_USE;

#endif
