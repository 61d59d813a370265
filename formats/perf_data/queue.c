/* Puts the records of a perf.data file in time order. */
#include "formats/perf_data/queue.h"

#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/search.h"

#define LONG_SAMPLE_BYTES 2048

static size_t bytes_of(const struct perf_data_record *record)
{
    return sizeof(struct perf_data_queued) + cursor_left(&record->body);
}

void perf_data_queue_add(struct perf_data_queue *queue, const struct perf_data_record *record,
                         uint64_t time_ns)
{
    size_t size = cursor_left(&record->body);
    struct perf_data_queued queued = {time_ns, queue->added++, *record, 0};
    if (record->type == PERF_RECORD_SAMPLE && record->body_offset && size >= LONG_SAMPLE_BYTES) {
        queued.bytes_in_file = size;
        size = 0;
    }
    queued.record.body =
        cursor_at(alloc_copy(record->body.at, size), size, 0, record->body.big_endian);
    VEC_PUSH(&queue->records, queued);
    queue->bytes += bytes_of(&queued.record);
    queue->newest_ns = MAX_OF(queue->newest_ns, time_ns);
}

static int compare_records(const void *left, const void *right)
{
    const struct perf_data_queued *a = left, *b = right;
    return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns)
                                    : COMPARE(a->number, b->number);
}

size_t perf_data_queue_sort(struct perf_data_queue *queue)
{
    VEC_SORT(&queue->records, compare_records);
    return queue->records.count;
}

size_t perf_data_queue_end_round(struct perf_data_queue *queue)
{
    uint64_t due_ns = queue->newest_of_last_round_ns;
    queue->newest_of_last_round_ns = queue->newest_ns;
    perf_data_queue_sort(queue);
    return SEARCH_COUNT_UP_TO(&queue->records, time_ns, due_ns);
}

struct perf_data_record perf_data_queue_get(struct perf_data_queue *queue, size_t index, int fd)
{
    struct perf_data_record record = queue->records.items[index].record;
    size_t size = queue->records.items[index].bytes_in_file;
    if (size && pread(fd, buffer_reserve(&queue->reread, size), size, (off_t)record.body_offset) ==
                    (ssize_t)size)
        record.body = cursor_at(queue->reread.data, size, 0, record.body.big_endian);
    return record;
}

void perf_data_queue_drop(struct perf_data_queue *queue, size_t count)
{
    struct perf_data_queued *records = queue->records.items;
    for (size_t i = 0; i < count; i++) {
        queue->bytes -= bytes_of(&records[i].record);
        free((void *)records[i].record.body.origin);
    }
    queue->records.count -= count;
    if (count)
        memmove(records, records + count, queue->records.count * sizeof *records);
}

void perf_data_queue_deinit(struct perf_data_queue *queue)
{
    perf_data_queue_drop(queue, queue->records.count);
    VEC_FREE(&queue->records);
    buffer_deinit(&queue->reread);
}
