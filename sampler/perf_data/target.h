/* The files behind a perf.data file's mappings, as far as this machine has them. */
#ifndef SAMPLER_PERF_DATA_TARGET_H
#define SAMPLER_PERF_DATA_TARGET_H

#include "formats/perf_data/file.h"
#include "sampler/assembler/target.h"
#include "sampler/perf_data/convert.h"

struct saved_target {
    struct target target;
    const struct perf_data *file;
    struct binary_finder *finder;
    bool is_this_machine; /* by its name and its kernel's */
    struct map missing;   /* by saved_target_identify() */
};

void saved_target_init(struct saved_target *saved, const struct perf_data *file,
                       struct binary_finder *finder);
void saved_target_deinit(struct saved_target *saved);

/* The assembler knows a file by its device and inode, which not every record has. This is a number
 * to give it as the device: the same for the same path and build. */
uint64_t saved_target_identify(const struct mapping_report *report);

#endif
