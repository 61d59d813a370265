/* One buffer that the kernel fills with records, and the reading of several in time order. */
#ifndef KERNEL_SHIM_LINUX_PERF_BUFFER_H
#define KERNEL_SHIM_LINUX_PERF_BUFFER_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct perf_buffer {
    /* An idle event of our own process holds the buffer, so that it outlives every target and
     * its size is known before the real events are opened. They are redirected to it. */
    int fd;
    int cpu;
    bool has_samples, has_tracking;
    bool was_full; /* or so nearly that a record may have found no room */

    struct perf_event_mmap_page *control;
    const uint8_t *data;
    size_t size; /* a power of two */

    /* Positions, which never wrap: what was read, must be read now, and may be read now. */
    uint64_t tail, due, head;
    uint64_t next_time_ns;
};

/* `fd` becomes readable each time that `wake_bytes` more are written. Returns 0 or an errno:
 * EPERM and ENOMEM mean that there is not that much memory to lock. */
int perf_buffer_open(struct perf_buffer *buffer, int cpu, size_t size, size_t wake_bytes);
void perf_buffer_close(struct perf_buffer *buffer);

/* Embed it to keep state. The record is valid during the call. */
struct perf_record_sink {
    struct error *(*take)(struct perf_record_sink *self, const struct perf_buffer *buffer,
                          const struct perf_event_header *record, uint64_t time_ns);
};

/* Hands over every record that was there at the call, in time order, so that none comes before
 * one that caused it. Records are read in place. */
struct error *perf_buffers_drain(struct perf_buffer *buffers, size_t count,
                                 struct perf_record_sink *sink) MUST_USE;

#endif
