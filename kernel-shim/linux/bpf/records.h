/* Reads the BPF program's ring buffer in place. libbpf's reader cannot look at a record and leave
 * it there, which merging them in time order with perf's buffers takes. */
#ifndef KERNEL_SHIM_LINUX_BPF_RECORDS_H
#define KERNEL_SHIM_LINUX_BPF_RECORDS_H

#include <stddef.h>

#include "base/error.h"
#include "kernel-shim/linux/bpf/shared.h"

/* A zeroed one is closed. */
struct walk_records {
    int fd; /* the caller's; readable after a miss, or when a quarter of the buffer is in use */
    size_t size;
    uint64_t *tail; /* positions, which never wrap */
    const uint64_t *head;
    const uint8_t *data;
};

struct error *walk_records_open(struct walk_records *records, int fd, size_t size) MUST_USE;
void walk_records_close(struct walk_records *records);

/* The position after the newest record. */
uint64_t walk_records_end(const struct walk_records *records);

/* The oldest record, if it is complete and begins before `end`. Valid until it is released. */
const struct walk_record *walk_records_peek(const struct walk_records *records, uint64_t end);
void walk_records_release(struct walk_records *records);

static inline const uint64_t *walk_record_frames(const struct walk_record *record)
{
    return (const uint64_t *)(record + 1);
}

#endif
