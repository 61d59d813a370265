/* Takes apart a sample of a perf.data file, which may have any of the kernel's fields. */
#ifndef FORMATS_PERF_DATA_SAMPLE_H
#define FORMATS_PERF_DATA_SAMPLE_H

#include "formats/perf_data/records.h"

/* The cursors lead into the record. What the event does not ask for is 0 or empty. */
struct perf_data_sample {
    const struct perf_data_event *event;
    unsigned mode; /* PERF_RECORD_MISC_USER and its kin */
    int32_t pid, tid;
    uint32_t cpu;
    uint64_t ip, time_ns, data_address, period;

    struct cursor counts;   /* for perf_data_take_count() */
    struct cursor chain;    /* words: addresses, and marks of whose they are */
    struct cursor branches; /* three words each: from, to and flags */
    uint64_t register_abi;
    struct cursor registers; /* a word for each bit of the event's `user_registers` */
    struct cursor stack;
    bool stack_was_cut;
};

/* False if the record is of no known event, or is shorter than its event says. */
bool perf_data_parse_sample(const struct perf_data *file, const struct perf_data_record *record,
                            struct perf_data_sample *sample);

/* The next of the counters that were read with the sample. False if there is none. */
bool perf_data_take_count(struct perf_data_sample *sample, uint64_t *id, uint64_t *count);

/* Of any of the kernel's records; 0 if it has none. */
uint64_t perf_data_record_time(const struct perf_data *file, const struct perf_data_record *record);

#endif
