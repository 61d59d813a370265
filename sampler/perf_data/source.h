/* What the files of this folder share while one perf.data file is converted. */
#ifndef SAMPLER_PERF_DATA_SOURCE_H
#define SAMPLER_PERF_DATA_SOURCE_H

#include "sampler/assembler/assembler.h"
#include "sampler/perf_data/stacks.h"
#include "sampler/perf_data/target.h"

#define SAVED_EVENT_LEFT_OUT UINT32_MAX
#define KERNEL_MAPPING_NAME  "[kernel.kallsyms]"

struct saved_source {
    struct perf_data file;
    struct assembler *assembler;
    VEC(uint32_t) event_numbers; /* for each of the file's, the recording's */
    struct saved_stacks stacks;
    struct map counts; /* the last that was read, by counter */

    uint64_t lost_in_buffers, lost_by_events, throttles;
    uint64_t samples, unreadable_samples, kernel_samples, guest_samples;
};

/* What a record of a mapping says. The report leads into the record and into `id`. */
bool saved_source_parse_mapping(struct saved_source *source, const struct perf_data_record *record,
                                struct mapping_report *report, struct build_id *id);

/* Emits one of the kernel's records, which come in time order. */
struct error *saved_source_take(struct saved_source *source, const struct perf_data_record *record,
                                uint64_t time_ns) MUST_USE;

#endif
