/* The records in a perf buffer, of events that attributes.h set up. */
#ifndef KERNEL_SHIM_LINUX_PERF_RECORDS_H
#define KERNEL_SHIM_LINUX_PERF_RECORDS_H

#include <linux/perf_event.h>
#include <stddef.h>

#include "unwind/freestanding/walk.h"

/* How every sample begins. */
struct perf_sample_head {
    struct perf_event_header header;
    uint64_t id, ip;
    int32_t pid, tid;
    uint64_t time_ns;
};

/* How every other record ends. */
struct perf_record_tail {
    int32_t pid, tid;
    uint64_t time_ns, id;
};

struct perf_mmap_record {
    struct perf_event_header header;
    int32_t pid, tid;
    uint64_t start, size, offset;
    uint32_t major, minor;
    uint64_t inode, generation;
    uint32_t protection, flags;
    char path[];
};

struct perf_comm_record {
    struct perf_event_header header;
    int32_t pid, tid;
    char name[];
};

/* A fork or an exit. */
struct perf_task_record {
    struct perf_event_header header;
    int32_t pid, parent_pid, tid, parent_tid;
};

struct perf_lost_record {
    struct perf_event_header header;
    uint64_t id, count;
};

/* Samples that the hardware took and the kernel could not attribute. */
struct perf_lost_samples_record {
    struct perf_event_header header;
    uint64_t count;
};

struct perf_throttle_record {
    struct perf_event_header header;
    uint64_t time_ns, id, stream_id;
};

/* Points into its record. */
struct perf_sample {
    const struct perf_sample_head *head;
    uint64_t data_address, period; /* 0 if absent */
    bool in_kernel;

    const uint64_t *kernel_chain; /* the PC, then return addresses */
    size_t kernel_depth;
    const uint64_t *user_chain; /* the same by the user's frame pointers, if it was asked for */
    size_t user_depth;

    enum {
        PERF_USER_ABSENT, /* a kernel thread, or one whose memory is gone, has none of the rest */
        PERF_USER_MISSED, /* nor has a thread that an NMI caught entering or leaving the kernel */
        PERF_USER_32,
        PERF_USER_64,
        PERF_USER_WITHOUT_REGISTERS, /* the copy's addresses begin at 0 */
    } user;
    struct unwind_registers registers; /* those of the interrupt, also for a precise event */
    struct unwind_stack stack;
    bool stack_filled_copy; /* so there may have been more of it */
};

/* False if the record is shorter than its type says. */
bool perf_sample_parse(const struct perf_event_header *record, uint64_t sample_type,
                       struct perf_sample *sample);

/* Where in a record of this type and size its time is. */
static inline size_t perf_record_time_offset(const struct perf_event_header *header)
{
    if (header->type == PERF_RECORD_SAMPLE)
        return offsetof(struct perf_sample_head, time_ns);
    return header->size - sizeof(struct perf_record_tail) +
           offsetof(struct perf_record_tail, time_ns);
}

#endif
