/* Empties a channel's queue into the ring. The program can overwrite the queue by mistake, so
 * nothing in it is trusted. */
#include "sampler/signal/collector.h"

#include <sys/shm.h>

#include "base/alloc.h"
#include "base/cleanup.h"

#define MAX_KNOWN_THREADS 4096
#define DRAINS_PER_SECOND (1000 / COLLECTOR_INTERVAL_MS)

struct known_thread {
    struct ring_thread ring;
    char name[QUEUE_NAME_BYTES + 1], process_name[QUEUE_NAME_BYTES + 1];
};

static void forget_threads(struct collector *collector)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&collector->threads, entry));)
        free(entry->pointer);
    map_clear(&collector->threads);
}

static struct ring_thread *thread_of(struct collector *collector, const struct queue_record *record)
{
    if (collector->threads.count > MAX_KNOWN_THREADS)
        forget_threads(collector);
    struct map_entry *entry =
        map_insert(&collector->threads, (uint64_t)record->pid << 32 | record->tid);
    struct known_thread *thread = entry->pointer;
    if (thread && !strncmp(thread->name, record->name, QUEUE_NAME_BYTES) &&
        !strncmp(thread->process_name, record->process_name, QUEUE_NAME_BYTES))
        return &thread->ring;
    if (!thread)
        thread = entry->pointer = ALLOC(struct known_thread);
    memcpy(thread->name, record->name, QUEUE_NAME_BYTES);
    memcpy(thread->process_name, record->process_name, QUEUE_NAME_BYTES);
    thread->ring = (struct ring_thread){.pid = record->pid,
                                        .tid = record->tid,
                                        .name = thread->name,
                                        .process_name = thread->process_name};
    return &thread->ring;
}

/* A record whose header was copied out of shared memory. */
struct received {
    struct queue_record record;
    const char *payload;
    size_t size;
    uint64_t time_ns;
};

static void resolve_frames(struct collector *collector, const struct received *received,
                           size_t offset)
{
    const uint64_t *frames = (const uint64_t *)(received->payload + offset);
    size_t depth = (received->size - offset) / sizeof(*frames);
    VEC_RESERVE(&collector->frames, depth);
    for (size_t i = 0; i < depth; i++)
        collector->frames.items[i] = resolver_frame(&collector->resolver, frames[i],
                                                    received->record.pid, received->time_ns);
    collector->frames.count = depth;
}

static struct error *store_sample(struct collector *collector, const struct received *received)
{
    const struct queue_record *record = &received->record;
    resolve_frames(collector, received, 0);
    collector->samples++;
    collector->weight += record->weight;
    return ring_writer_add_sample(collector->writer, &(struct ring_sample){
                                                         .time_ns = received->time_ns,
                                                         .thread = thread_of(collector, record),
                                                         .event = record->event,
                                                         .flags = record->flags,
                                                         .weight = record->weight,
                                                         .frames = collector->frames.items,
                                                         .depth = collector->frames.count,
                                                         .has_cpu = collector->cpu_numbers,
                                                         .cpu = record->cpu,
                                                     });
}

static struct ring_moment moment_of(struct collector *collector, const struct received *received,
                                    enum mshot_record_type type, const char *text)
{
    return (struct ring_moment){.type = type,
                                .time_ns = received->time_ns,
                                .thread = thread_of(collector, &received->record),
                                .text = text};
}

static struct error *store_crash(struct collector *collector, const struct received *received)
{
    struct queue_crash crash;
    memcpy(&crash, received->payload, sizeof(crash));
    struct ring_register registers[UNWIND_REGISTER_COUNT];
    size_t register_count = 0;
    for (uint32_t number = 0; number < UNWIND_REGISTER_COUNT; number++)
        if (unwind_register_known(&crash.registers, number))
            registers[register_count++] =
                (struct ring_register){number, crash.registers.value[number]};
    resolve_frames(collector, received, sizeof(crash));

    const char *name = sigabbrev_np(crash.signal);
    char cause[16];
    snprintf(cause, sizeof(cause), "SIG%s", name ? name : "?");
    struct ring_moment moment = moment_of(collector, received, MSHOT_RECORD_CRASH, cause);
    moment.signal = crash.signal;
    moment.code = crash.code;
    /* A signal that was sent has none, nor has a fault that the CPU reports without one. */
    moment.has_fault_address = crash.code > 0 && crash.code != SI_KERNEL;
    moment.fault_address = moment.has_fault_address ? crash.address : 0;
    moment.pc = crash.registers.pc;
    moment.registers = registers;
    moment.register_count = register_count;
    moment.frames = collector->frames.items;
    moment.depth = collector->frames.count;
    moment.flags = received->record.flags;
    return ring_writer_add_moment(collector->writer, &moment);
}

static struct error *store_tracking(struct collector *collector, const struct received *received)
{
    AUTO_FREE char *text = alloc_copy(received->payload, MIN_OF(received->size, QUEUE_MAX_TEXT));
    enum queue_record_kind kind = received->record.kind;
    if (kind == QUEUE_MARK || kind == QUEUE_RECOVERY) {
        struct ring_moment moment =
            moment_of(collector, received,
                      kind == QUEUE_MARK ? MSHOT_RECORD_MARK : MSHOT_RECORD_RECOVERY, text);
        return ring_writer_add_moment(collector->writer, &moment);
    }
    if (collector->on_image)
        collector->on_image(collector, &received->record, text);
    return NULL;
}

static bool is_sound(const struct collector *collector, const struct queue_record *record,
                     size_t room)
{
    size_t least = sizeof(*record) + (record->kind == QUEUE_CRASH ? sizeof(struct queue_crash) : 0);
    return record->bytes >= least && record->bytes <= room && record->bytes % 8 == 0 &&
           record->kind <= QUEUE_EXEC_ENDED && record->event < collector->event_count;
}

static struct error *store(struct collector *collector, const struct queue_record *shared)
{
    struct received received = {*shared, .payload = (const char *)(shared + 1)};
    const struct queue_record *record = &received.record;
    const char *end = (const char *)collector->channel->queue.lanes[QUEUE_LANES];
    if (!is_sound(collector, record, end - (const char *)shared)) {
        collector->damaged++;
        return NULL;
    }
    received.size = record->bytes - sizeof(*record);
    received.time_ns = MAX_OF(record->time_ns, collector->zero_ns) - collector->zero_ns;
    if (record->kind == QUEUE_SAMPLE)
        return store_sample(collector, &received);
    return record->kind == QUEUE_CRASH ? store_crash(collector, &received)
                                       : store_tracking(collector, &received);
}

static void gather_lane(struct collector *collector, unsigned lane)
{
    const struct queue *queue = &collector->channel->queue;
    uint32_t at = collector->lanes[lane].read_bytes, end = queue_published_bytes(queue, lane) & ~7u;
    while (at + sizeof(struct queue_record) <= end) {
        const struct queue_record *shared = (const void *)((const char *)queue->lanes[lane] + at);
        struct queue_record record = *shared;
        if (!is_sound(collector, &record, end - at))
            break;
        VEC_PUSH(&collector->batch, shared);
        at += record.bytes;
    }
    collector->damaged += at != end;
    collector->lanes[lane].read_bytes = end;
}

/* A thread that was killed in the middle of a record would hold its lane for ever. */
static uint32_t dead_writer(struct collector *collector, unsigned lane)
{
    uint32_t writer = queue_writer(&collector->channel->queue, lane);
    if (!writer || writer != collector->lanes[lane].writer)
        collector->lanes[lane].held_drains = 0;
    collector->lanes[lane].writer = writer;
    bool dead = ++collector->lanes[lane].held_drains > DRAINS_PER_SECOND &&
                kill((pid_t)writer, 0) < 0 && errno == ESRCH;
    return dead ? writer : 0;
}

static void recycle_lane(struct collector *collector, unsigned lane)
{
    uint32_t writer = dead_writer(collector, lane), *bytes = &collector->lanes[lane].read_bytes;
    if ((*bytes || writer) && queue_recycle(&collector->channel->queue, lane, *bytes, writer))
        *bytes = 0;
}

static int compare_times(const void *a, const void *b)
{
    const struct queue_record *const *first = a, *const *second = b;
    int order = COMPARE((*first)->time_ns, (*second)->time_ns);
    return order ? order : COMPARE(*first, *second);
}

static struct error *store_batch(struct collector *collector)
{
    collector->batch.count = 0;
    for (unsigned lane = 0; lane < QUEUE_LANES; lane++)
        gather_lane(collector, lane);
    VEC_SORT(&collector->batch, compare_times);
    VEC_FOREACH(record, &collector->batch)
        TRY(store(collector, *record));
    for (unsigned lane = 0; lane < QUEUE_LANES; lane++)
        recycle_lane(collector, lane);
    return NULL;
}

static struct error *store_totals(struct collector *collector)
{
    const volatile struct queue *queue = &collector->channel->queue;
    struct ring_writer *writer = collector->writer;
    collector->lost = queue->lost + collector->damaged;
    ring_writer_set_total(writer, MSHOT_TOTALS_LOST, collector->lost);
    ring_writer_set_total(writer, MSHOT_TOTALS_THROTTLED, queue->throttlings);
    ring_writer_set_total(writer, MSHOT_TOTALS_LOST_RECORDS, queue->lost_modules);
    ring_writer_set_total(writer, MSHOT_TOTALS_UNSAMPLED_THREADS,
                          queue->unsampled_threads + collector->unsampled_programs);
    return ring_writer_flush(writer);
}

static ssize_t append_to_copy(void *cookie, const char *bytes, size_t size)
{
    struct ring_copy *copy = ((struct collector *)cookie)->growing_copy;
    if (size > copy->mapped_bytes - sizeof(*copy) - copy->size)
        return 0;
    memcpy(copy->bytes + copy->size, bytes, size);
    copy->size += size;
    return (ssize_t)size;
}

/* Opened beforehand and unbuffered, since at a crash libc's malloc may be out of order. */
static void open_copy_stream(struct collector *collector)
{
    collector->copy_stream =
        fopencookie(collector, "w", (cookie_io_functions_t){.write = append_to_copy});
    if (collector->copy_stream)
        setvbuf(collector->copy_stream, NULL, _IONBF, 0);
}

static bool fill_copy(struct collector *collector, struct ring_copy *copy)
{
    if (!copy || !collector->copy_stream)
        return false;
    collector->growing_copy = copy;
    clearerr(collector->copy_stream);
    struct error *error = ring_writer_copy(collector->writer, collector->copy_stream);
    bool filled = !error && !ferror(collector->copy_stream);
    error_free(error);
    return filled;
}

static void offer_copy(struct collector *collector)
{
    /* A closed copy has the open block compressed, and is otherwise the file. */
    size_t room = ring_writer_statistics(collector->writer).bytes + SMALLEST_PAGE_BYTES;
    uint64_t handle;
    struct ring_copy *copy = channel_new_copy(collector->is_shared, room, &handle);
    if (!fill_copy(collector, copy)) {
        channel_release_copy(copy);
        return;
    }
    uint64_t unclaimed = __atomic_exchange_n(&collector->channel->copy, handle, __ATOMIC_ACQ_REL);
    if (collector->is_shared) {
        shmdt(collector->shared_copy);
        collector->shared_copy = copy;
    } else {
        channel_release_copy((struct ring_copy *)unclaimed);
    }
}

struct error *collector_drain(struct collector *collector)
{
    struct channel *channel = collector->channel;
    collector->resolver.queue = &channel->queue;
    if (!collector->copy_stream)
        open_copy_stream(collector);
    uint32_t requests = __atomic_load_n(&channel->requests, __ATOMIC_SEQ_CST);
    bool wants_copy = __atomic_exchange_n(&channel->wants_copy, false, __ATOMIC_SEQ_CST);
    TRY(store_batch(collector));
    if (++collector->drains % DRAINS_PER_SECOND == 0)
        TRY(resolver_finish_processes(&collector->resolver, collector->writer, false));
    TRY(store_totals(collector));
    if (wants_copy)
        offer_copy(collector);
    if (__atomic_exchange_n(&channel->answers, requests, __ATOMIC_RELEASE) != requests)
        system_wake(&channel->answers);
    return NULL;
}

struct error *collector_finish(struct collector *collector)
{
    TRY(collector_drain(collector));
    return resolver_finish_processes(&collector->resolver, collector->writer, true);
}

void collector_deinit(struct collector *collector)
{
    resolver_deinit(&collector->resolver);
    forget_threads(collector);
    map_deinit(&collector->threads);
    VEC_FREE(&collector->batch);
    VEC_FREE(&collector->frames);
    cleanup_fclose(&collector->copy_stream);
    if (collector->shared_copy)
        shmdt(collector->shared_copy);
}
