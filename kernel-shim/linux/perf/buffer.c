/* One buffer that the kernel fills with records, and the reading of several in time order. */
#include "kernel-shim/linux/perf/buffer.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "kernel-shim/linux/events/open.h"
#include "kernel-shim/linux/perf/attributes.h"
#include "kernel-shim/linux/perf/records.h"

#define MAX_RECORD_BYTES ((size_t)UINT16_MAX)

int perf_buffer_open(struct perf_buffer *buffer, int cpu, size_t size, size_t wake_bytes)
{
    struct perf_event_attr attr = perf_attr_dummy();
    attr.watermark = 1;
    attr.wakeup_watermark = (uint32_t)wake_bytes;
    AUTO_CLOSE int fd = event_open(&attr, 0, cpu, -1);
    if (fd < 0)
        return -fd;
    size_t page = (size_t)getpagesize();
    uint8_t *memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED)
        return errno;
    *buffer = (struct perf_buffer){
        .fd = TAKE_FD(fd),
        .cpu = cpu,
        .control = (struct perf_event_mmap_page *)memory,
        .data = memory + page,
        .size = size,
    };
    return 0;
}

void perf_buffer_close(struct perf_buffer *buffer)
{
    munmap(buffer->control, (size_t)getpagesize() + buffer->size);
    close(buffer->fd);
}

/* Records are aligned to 8 bytes, so no word is split by the buffer's end. */
static const void *at(const struct perf_buffer *buffer, uint64_t position)
{
    return buffer->data + (position & (buffer->size - 1));
}

static uint64_t load_head(const struct perf_buffer *buffer)
{
    return __atomic_load_n(&buffer->control->data_head, __ATOMIC_ACQUIRE);
}

/* Only we make room, so a buffer that turned a record away is still this full when we next do. */
static bool is_nearly_full(const struct perf_buffer *buffer)
{
    size_t room = buffer->size - (load_head(buffer) - buffer->tail);
    return room < MIN_OF(buffer->size / 2, 2 * MAX_RECORD_BYTES);
}

static struct error *peek(struct perf_buffer *buffer)
{
    if (buffer->tail == buffer->head)
        return NULL;
    const struct perf_event_header *header = at(buffer, buffer->tail);
    if (header->size < sizeof *header + sizeof(struct perf_record_tail) ||
        header->size % sizeof(uint64_t) || header->size > buffer->head - buffer->tail)
        return error_new("the kernel's sample buffer of CPU %d is damaged", buffer->cpu);
    buffer->next_time_ns =
        *(const uint64_t *)at(buffer, buffer->tail + perf_record_time_offset(header));
    return NULL;
}

static struct error *deliver(struct perf_buffer *buffer, struct perf_record_sink *sink)
{
    const struct perf_event_header *record = at(buffer, buffer->tail);
    size_t size = record->size, before_end = buffer->size - (buffer->tail & (buffer->size - 1));
    AUTO_FREE uint8_t *joined = NULL;
    if (size > before_end) {
        joined = alloc_bytes(size);
        memcpy(joined, record, before_end);
        memcpy(joined + before_end, buffer->data, size - before_end);
        record = (const struct perf_event_header *)joined;
    }
    struct error *error = sink->take(sink, buffer, record, buffer->next_time_ns);
    buffer->was_full |= is_nearly_full(buffer);
    buffer->tail += size;
    __atomic_store_n(&buffer->control->data_tail, buffer->tail, __ATOMIC_RELEASE);
    return error ? error : peek(buffer);
}

/* The buffer with the oldest record, or NULL once none has any that is due. */
static struct perf_buffer *choose_next(struct perf_buffer *buffers, size_t count)
{
    struct perf_buffer *oldest = NULL;
    bool any_due = false;
    for (struct perf_buffer *buffer = buffers; buffer < buffers + count; buffer++) {
        if (buffer->tail == buffer->head)
            continue;
        any_due |= buffer->tail < buffer->due;
        if (!oldest || buffer->next_time_ns < oldest->next_time_ns)
            oldest = buffer;
    }
    return any_due ? oldest : NULL;
}

struct error *perf_buffers_drain(struct perf_buffer *buffers, size_t count,
                                 struct perf_record_sink *sink)
{
    /* A thread may map code on one CPU after we looked there, and be sampled in it on another
     * before we look there. Whatever led to a record of the first look is seen by the second. */
    for (size_t i = 0; i < count; i++)
        buffers[i].due = load_head(&buffers[i]);
    for (size_t i = 0; i < count; i++) {
        buffers[i].head = load_head(&buffers[i]);
        TRY(peek(&buffers[i]));
    }
    for (struct perf_buffer *next; (next = choose_next(buffers, count));)
        TRY(deliver(next, sink));
    return NULL;
}
