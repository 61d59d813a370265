/* Emits the records of a channel's queue. The program can overwrite the queue by mistake, so
 * nothing in it is trusted. */
#include "sampler/signal/collector.h"

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"

#define DRAINS_PER_SECOND (1000 / COLLECTOR_INTERVAL_MS)

_Static_assert(QUEUE_ADDRESS_BITS == SOURCE_ADDRESS_BITS && QUEUE_NO_MODULE == SOURCE_NO_FILE &&
                   QUEUE_GENERATED_CODE == SOURCE_GENERATED_CODE,
               "the queue's frames go to the assembler as they are");

/* A record whose header was copied out of shared memory, and the event that it is becoming. */
struct received {
    struct queue_record record;
    const char *payload;
    size_t size;
    char name[QUEUE_NAME_BYTES + 1], process_name[QUEUE_NAME_BYTES + 1];
    struct source_event event;
};

static struct source_task task_of(struct queue_process process, uint32_t tid)
{
    return (struct source_task){(pid_t)process.pid, (pid_t)tid,
                                .pid_namespace = process.pid_namespace, .serial = process.serial};
}

static struct error *emit_file(struct collector *collector, uint16_t number, uint64_t time_ns)
{
    const struct queue *queue = &collector->channel->queue;
    struct queue_module found = queue->modules[number];
    found.build_id.size = MIN_OF(found.build_id.size, BUILD_ID_MAX_BYTES);
    size_t offset = MIN_OF(found.path_offset, QUEUE_PATH_BYTES);
    size_t limit = MIN_OF(QUEUE_PATH_BYTES - offset, PATH_MAX - 1);
    AUTO_FREE char *given =
        alloc_copy(queue->paths + offset, strnlen(queue->paths + offset, limit));

    /* The other routes name the file itself, and not a link to it. A path to one of the process's
     * descriptors would lead us to our own. With a buffer of ours, realpath() allocates nothing. */
    char real[PATH_MAX];
    bool is_real = given[0] == '/' && !text_starts_with(given, "/proc/") &&
                   !text_starts_with(given, "/dev/fd/") && realpath(given, real);
    const struct source_file file = {
        .number = number,
        .description = {.path = is_real ? real : given,
                        .build_id = found.build_id,
                        .kind = found.kind == MSHOT_MODULE_MEMORY
                                    ? found.kind
                                    : MIN_OF(found.kind, MSHOT_MODULE_VDSO),
                        .flags = found.flags & MSHOT_MODULE_FILE_OFFSETS,
                        .file_bytes = found.file_bytes,
                        .file_mtime_ns = found.file_mtime_ns},
        .path_is_doubtful = !is_real && (found.path_guessed || given[0] == '/'),
        .code_address = found.code_address,
    };
    return assembler_take(collector->assembler,
                          &(struct source_event){SOURCE_FILE, time_ns,
                                                 task_of(found.first_user, found.first_user.pid),
                                                 .file = &file});
}

static inline struct error *emit_file_if_new(struct collector *collector, uint64_t frame,
                                             uint64_t time_ns)
{
    uint16_t number = frame >> QUEUE_ADDRESS_BITS;
    if (number == QUEUE_NO_MODULE || number >= QUEUE_MAX_MODULES ||
        collector->file_was_emitted[number])
        return NULL;
    collector->file_was_emitted[number] = true;
    return emit_file(collector, number, time_ns);
}

/* How much of a record's payload comes before its frames or its text. */
static size_t fixed_bytes(enum queue_record_kind kind)
{
    if (kind == QUEUE_ACCESS)
        return sizeof(struct queue_access);
    return kind == QUEUE_CRASH ? sizeof(struct queue_crash) : 0;
}

/* Takes the frames that begin `offset` bytes into the payload, and emits the files that are new. */
static struct error *take_stack(struct collector *collector, const struct received *received,
                                size_t offset, struct source_stack *stack)
{
    *stack = (struct source_stack){.form = STACK_IN_FILES,
                                   .frames = (const uint64_t *)(received->payload + offset),
                                   .depth = (received->size - offset) / sizeof(uint64_t),
                                   .flags = received->record.flags};
    for (size_t i = 0; i < stack->depth; i++)
        TRY(emit_file_if_new(collector, stack->frames[i], received->event.time_ns));
    return NULL;
}

static struct error *emit_sample(struct collector *collector, struct received *received)
{
    const struct queue_record *record = &received->record;
    struct source_sample sample = {
        .event = record->event, .cpu = record->cpu, .weight = record->weight};
    TRY(take_stack(collector, received, fixed_bytes(record->kind), &sample.stack));
    if (record->kind == QUEUE_ACCESS) {
        struct queue_access access;
        memcpy(&access, received->payload, sizeof(access));
        TRY(emit_file_if_new(collector, access.data, record->time_ns));
        TRY(emit_file_if_new(collector, access.allocation, record->time_ns));
        sample.data_address = access.data;
        sample.allocation = access.allocation;
    }
    received->event.kind = SOURCE_SAMPLE;
    received->event.sample = &sample;
    return assembler_take(collector->assembler, &received->event);
}

static struct error *emit_crash(struct collector *collector, struct received *received)
{
    struct queue_crash queued;
    memcpy(&queued, received->payload, sizeof(queued));
    struct source_crash crash = {queued.signal, queued.code, queued.address,
                                 .registers = &queued.registers};
    TRY(take_stack(collector, received, sizeof(queued), &crash.stack));
    received->event.kind = SOURCE_CRASH;
    received->event.crash = &crash;
    return assembler_take(collector->assembler, &received->event);
}

static struct error *emit_text(struct collector *collector, struct received *received)
{
    AUTO_FREE char *text = alloc_copy(received->payload, MIN_OF(received->size, QUEUE_MAX_TEXT));
    const struct queue_record *record = &received->record;
    struct source_event *event = &received->event;
    event->text = text;
    if (record->kind >= QUEUE_EXEC_BEGINS) {
        if (collector->on_exec)
            collector->on_exec(collector, record, text);
        /* One that failed reports no CPU time. */
        if (record->kind != QUEUE_EXEC_ENDED || !record->weight)
            return NULL;
        event->kind = SOURCE_EXEC;
        event->text = received->process_name;
    } else if (record->kind == QUEUE_PROCESS_ENDS) {
        if (collector->was_delayed)
            return NULL;
        event->kind = SOURCE_PROCESS_TIME;
        event->cpu_ns = record->weight;
    } else {
        event->kind = record->kind == QUEUE_MARK      ? SOURCE_MARK
                      : record->kind == QUEUE_LOADING ? SOURCE_LOADING
                                                      : SOURCE_CRASH_UNDONE;
    }
    return assembler_take(collector->assembler, event);
}

static bool is_sound(const struct collector *collector, const struct queue_record *record,
                     size_t room)
{
    size_t least = sizeof(*record) + fixed_bytes(record->kind);
    return record->bytes >= least && record->bytes <= room && record->bytes % 8 == 0 &&
           record->kind <= QUEUE_EXEC_ENDED && record->event < collector->event_count;
}

static struct error *emit(struct collector *collector, const struct queue_record *shared)
{
    struct received received = {*shared, .payload = (const char *)(shared + 1)};
    const struct queue_record *record = &received.record;
    const char *end = (const char *)collector->channel->queue.lanes[QUEUE_LANES];
    if (!is_sound(collector, record, end - (const char *)shared)) {
        collector->damaged++;
        return NULL;
    }
    received.size = record->bytes - sizeof(*record);
    received.event.time_ns = record->time_ns;
    received.event.task = task_of(record->process, record->tid);
    received.event.task.name = memcpy(received.name, record->name, QUEUE_NAME_BYTES);
    received.event.task.process_name =
        memcpy(received.process_name, record->process_name, QUEUE_NAME_BYTES);
    if (record->kind == QUEUE_SAMPLE || record->kind == QUEUE_ACCESS)
        return emit_sample(collector, &received);
    return record->kind == QUEUE_CRASH ? emit_crash(collector, &received)
                                       : emit_text(collector, &received);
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

static struct error *emit_batch(struct collector *collector)
{
    collector->batch.count = 0;
    for (unsigned lane = 0; lane < QUEUE_LANES; lane++)
        gather_lane(collector, lane);
    VEC_SORT(&collector->batch, compare_times);
    VEC_FOREACH(record, &collector->batch)
        TRY(emit(collector, *record));
    for (unsigned lane = 0; lane < QUEUE_LANES; lane++)
        recycle_lane(collector, lane);
    return NULL;
}

static struct error *emit_losses(struct collector *collector, uint64_t time_ns)
{
    const volatile struct queue *queue = &collector->channel->queue;
    const struct source_losses losses = {
        .samples = queue->lost + collector->damaged,
        .reports = queue->lost_modules,
        .throttles = queue->throttlings,
        .unsampled_threads = queue->unsampled_threads + collector->unsampled_programs,
    };
    return assembler_take(collector->assembler,
                          &(struct source_event){SOURCE_LOSSES, time_ns, .losses = &losses});
}

/* Thinning, or a timer's tick, makes each thread's samples stand for a little more or less than its
 * time. That evens out, but it can explain a period for each. */
static struct error *emit_gaps(struct collector *collector)
{
    const volatile struct queue *queue = &collector->channel->queue;
    const struct source_gaps gaps = {
        .paused = queue->gaps.paused_ns,
        .skipped = queue->gaps.skipped_ns,
        .before_library = collector->before_library_ns,
        .unfinished_periods = (double)queue->gaps.armed_threads,
        .misses_programs =
            collector->awaits_program || collector->unsampled_programs || queue->unsampled_threads,
    };
    return assembler_take(collector->assembler, &(struct source_event){SOURCE_GAPS, .gaps = &gaps});
}

void collector_init(struct collector *collector, struct channel *channel, size_t event_count)
{
    *collector = (struct collector){.channel = channel, .event_count = event_count};
    copier_init(&collector->copier, channel->is_shared);
}

struct error *collector_drain(struct collector *collector)
{
    struct channel *channel = collector->channel;
    struct ring_writer *ring = assembler_ring(collector->assembler);
    uint64_t now_ns = units_now_ns();
    uint32_t requests = __atomic_load_n(&channel->requests, __ATOMIC_SEQ_CST);
    bool wants_copy = __atomic_exchange_n(&channel->wants_copy, false, __ATOMIC_SEQ_CST);
    TRY(emit_batch(collector));
    TRY(emit_losses(collector, now_ns));
    TRY(emit_gaps(collector));
    TRY(assembler_catch_up(collector->assembler, now_ns));
    TRY(ring_writer_flush(ring));
    if (wants_copy)
        copier_offer(&collector->copier, channel, ring);
    if (__atomic_exchange_n(&channel->answers, requests, __ATOMIC_RELEASE) != requests)
        system_wake(&channel->answers);
    return NULL;
}

void collector_deinit(struct collector *collector)
{
    VEC_FREE(&collector->batch);
    copier_deinit(&collector->copier);
}
