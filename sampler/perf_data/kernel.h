/* Finds a list of the functions of the kernel that a perf.data file was recorded on. */
#ifndef SAMPLER_PERF_DATA_KERNEL_H
#define SAMPLER_PERF_DATA_KERNEL_H

#include <stdbool.h>
#include <stdint.h>

#include "formats/ring/description.h"

struct saved_kernel {
    const struct build_id *build_id; /* or NULL */
    bool is_this_machine;            /* counts only without a build ID */
    const char *symbol;              /* a kernel moves at each boot: this was at `address` */
    uint64_t address;
};

/* The path of a file like /proc/kallsyms, for the caller to free; or NULL. If `*fd` is set, the
 * path is good until the caller closes it. */
char *saved_kernel_find_symbols(const struct saved_kernel *kernel, int *fd);

#endif
