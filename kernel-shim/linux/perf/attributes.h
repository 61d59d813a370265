/* How events are opened for sampling, and so what their records hold. */
#ifndef KERNEL_SHIM_LINUX_PERF_ATTRIBUTES_H
#define KERNEL_SHIM_LINUX_PERF_ATTRIBUTES_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

/* The most of a stack that the kernel copies; it takes the rest of the record off that. */
#define PERF_MAX_STACK_BYTES 65528

/* Every sample begins with these, whatever its event, so it can be ordered before it is parsed. */
#define PERF_COMMON_SAMPLE_TYPE                                                                    \
    (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

struct perf_sampling {
    uint64_t period, frequency_hz; /* one of them */
    uint32_t stack_bytes;
    bool data_addresses;
    /* For a precise event whose registers would be of an earlier moment than the copy of the stack.
     * If none are asked for, the copy begins at the stack pointer of the interrupt. */
    bool without_registers;
};

/* An event that counts nothing, and may share a buffer. */
struct perf_event_attr perf_attr_dummy(void);

/* Adds sampling, with registers and a copy of the stack, to what an event counts. */
void perf_attr_sample(struct perf_event_attr *attr, const struct perf_sampling *sampling);

/* Adds tracking: the records of mappings, forks, execs, renames and exits. */
void perf_attr_track(struct perf_event_attr *attr, bool with_data);

/* What read() gives for any of these events. */
struct perf_reading {
    uint64_t count, enabled_ns, running_ns;
    uint64_t lost; /* records that found the buffer full, if the kernel counts them */
};

/* Whether it does, as from Linux 6.0. */
bool perf_counts_lost_records(void);

#endif
