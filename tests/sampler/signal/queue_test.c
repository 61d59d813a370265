/* The queue between signal handlers and the collector. */
#include "sampler/signal/freestanding/queue.h"

#include <pthread.h>

#include <criterion/criterion.h>

#include "base/alloc.h"
#include "base/cleanup.h"

enum {
    WRITERS = 4,
    RECORDS = 20000
};

static struct queue *shared_queue;

static void *write_numbers(void *writer)
{
    struct queue_record record = {.tid = (uint32_t)(uintptr_t)writer};
    while (record.weight < RECORDS) {
        size_t words = record.weight % 50;
        uint64_t *payload = queue_begin(shared_queue, &record, words * sizeof(*payload));
        if (!payload)
            continue;
        for (size_t i = 0; i < words; i++)
            payload[i] = record.weight * record.tid;
        queue_publish(shared_queue, payload);
        record.weight++;
    }
    return NULL;
}

/* Returns how many records there were, or -1 if one is torn or was seen before. */
static int read_lane(unsigned lane, uint32_t *at, bool seen[][RECORDS])
{
    int count = 0;
    for (uint32_t end = queue_published_bytes(shared_queue, lane); *at < end; count++) {
        const struct queue_record *record = (void *)((char *)shared_queue->lanes[lane] + *at);
        for (size_t i = 0; i < record->weight % 50; i++)
            if (((const uint64_t *)(record + 1))[i] != record->weight * record->tid)
                return -1;
        if (seen[record->tid - 1][record->weight])
            return -1;
        seen[record->tid - 1][record->weight] = true;
        *at += record->bytes;
    }
    if (queue_recycle(shared_queue, lane, *at, 0))
        *at = 0;
    return count;
}

Test(signal_queue, every_record_of_racing_writers_arrives_once_and_whole)
{
    static bool seen[WRITERS][RECORDS];
    shared_queue = ALLOC(struct queue);
    pthread_t writers[WRITERS];
    for (uintptr_t i = 0; i < WRITERS; i++)
        pthread_create(&writers[i], NULL, write_numbers, (void *)(i + 1));
    uint32_t read_bytes[QUEUE_LANES] = {0};
    int total = 0, count = 0;
    for (unsigned lane = 0; count >= 0 && total < WRITERS * RECORDS;
         lane = (lane + 1) % QUEUE_LANES)
        total += count = read_lane(lane, &read_bytes[lane], seen);
    cr_assert_geq(count, 0);
    for (size_t i = 0; i < WRITERS; i++)
        pthread_join(writers[i], NULL);
}

Test(signal_queue, writer_that_dies_midway_holds_up_nobody)
{
    AUTO_FREE struct queue *queue = ALLOC(struct queue);
    queue_publish(queue, queue_begin(queue, &(struct queue_record){.tid = 7}, 0));
    queue_begin(queue, &(struct queue_record){.tid = 7}, 0);
    queue_publish(queue, queue_begin(queue, &(struct queue_record){.tid = 8}, 0));
    cr_assert_eq(queue_published_bytes(queue, 0), sizeof(struct queue_record));
    cr_assert_eq(queue_published_bytes(queue, 1), sizeof(struct queue_record));
    cr_assert_not(queue_recycle(queue, 0, sizeof(struct queue_record), 0));
    cr_assert(queue_recycle(queue, 0, sizeof(struct queue_record), 7));
}

Test(signal_queue, full_table_of_modules_refuses_and_keeps_the_others)
{
    AUTO_FREE struct queue *queue = ALLOC(struct queue);
    uint64_t key = 1;
    while (queue_add_module(queue, &(struct queue_module){.key = key * 3}, "/lib", 4))
        key++;
    cr_assert_eq(key, QUEUE_MAX_MODULES);
    cr_assert_eq(queue_find_module(queue, 3 * 500), 500);
    cr_assert_eq(queue_find_module(queue, 3 * key), 0);
}
