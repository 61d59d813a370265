/* The records of a perf.data file, one after another as they were written. */
#ifndef FORMATS_PERF_DATA_RECORDS_H
#define FORMATS_PERF_DATA_RECORDS_H

#include <linux/perf_event.h>

#include "base/buffer.h"
#include "formats/perf_data/file.h"

/* The records that perf adds to the kernel's. */
enum {
    PERF_DATA_ATTRIBUTES = 64,
    PERF_DATA_EVENT_TYPE = 65,
    PERF_DATA_TRACING_DATA = 66,
    PERF_DATA_BUILD_ID = 67,
    PERF_DATA_ROUND_ENDS = 68,
    PERF_DATA_TRACE = 71,
    PERF_DATA_THREAD_MAP = 73,
    PERF_DATA_STAT = 76,
    PERF_DATA_EVENT_UPDATE = 78,
    PERF_DATA_FEATURE = 80,
    PERF_DATA_COMPRESSED = 81,
    PERF_DATA_COMPRESSED_PADDED = 83,
};

struct perf_data_record {
    uint32_t type;
    uint16_t misc;
    struct cursor body;
    uint64_t body_offset; /* in the file; 0 if it was compressed */
};

struct perf_data_records {
    const struct perf_data *file;
    bool expands;       /* give what compressed records hold, instead of themselves */
    const char *damage; /* why the records ended early, or NULL */
    uint64_t offset;    /* of the next record in the file */

    struct buffer window, expanded;
    uint64_t window_offset;
    size_t expanded_used;
    struct cursor compressed;
    bool may_expand_more;
    void *zstd;
};

void perf_data_records_init(struct perf_data_records *records, const struct perf_data *file,
                            bool expands);
void perf_data_records_deinit(struct perf_data_records *records);

/* False at the end. The record's bytes are valid until the next call. */
bool perf_data_records_next(struct perf_data_records *records, struct perf_data_record *record);

#endif
