/* Puts the records of a perf.data file in time order. perf empties one CPU's buffer after another,
 * and marks the end of each such round. No record is older than the newest of two rounds before. */
#ifndef FORMATS_PERF_DATA_QUEUE_H
#define FORMATS_PERF_DATA_QUEUE_H

#include "formats/perf_data/records.h"

/* If rounds are longer than this, or not marked, the older half is let go without waiting. */
#define PERF_DATA_MAX_QUEUED_BYTES ((size_t)512 << 20)

struct perf_data_queued {
    uint64_t time_ns, number;
    struct perf_data_record record;
    size_t bytes_in_file; /* of a long sample, whose body is empty here; or 0 */
};

/* A zeroed one is empty. */
struct perf_data_queue {
    VEC(struct perf_data_queued) records;
    struct buffer reread;
    size_t bytes;
    uint64_t added, newest_ns, newest_of_last_round_ns;
};

/* Copies the record, unless it is a long sample that can be read again. */
void perf_data_queue_add(struct perf_data_queue *queue, const struct perf_data_record *record,
                         uint64_t time_ns);

/* Each sorts `records`, and returns how many of the first are due. */
size_t perf_data_queue_end_round(struct perf_data_queue *queue);
size_t perf_data_queue_sort(struct perf_data_queue *queue); /* all are */

/* One of `records`, whole. Valid until the next call. Its body is empty if the file was cut. */
struct perf_data_record perf_data_queue_get(struct perf_data_queue *queue, size_t index, int fd);

void perf_data_queue_drop(struct perf_data_queue *queue, size_t count);
void perf_data_queue_deinit(struct perf_data_queue *queue);

#endif
