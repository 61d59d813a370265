/* Puts the records of a perf.data file in time order. */
#include "formats/perf_data/queue.h"

#include <string.h>

#include "base/alloc.h"
#include "base/search.h"

static size_t bytes_of(const struct perf_data_record *record)
{
    return sizeof(struct perf_data_queued) + cursor_left(&record->body);
}

void perf_data_queue_add(struct perf_data_queue *queue, const struct perf_data_record *record,
                         uint64_t time_ns)
{
    size_t size = cursor_left(&record->body);
    struct cursor copy =
        cursor_at(alloc_copy(record->body.at, size), size, 0, record->body.big_endian);
    VEC_PUSH(&queue->records, (struct perf_data_queued){
                                  time_ns, queue->added++, {record->type, record->misc, copy}});
    queue->bytes += bytes_of(record);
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
}
