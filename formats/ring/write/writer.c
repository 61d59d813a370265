/* Writes a recording on a host: decides what goes in the lane, and when a block ends. */
#include "formats/ring/writer.h"

#include <elf.h>
#include <string.h>
#include <sys/file.h>
#include <sys/utsname.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/file.h"
#include "base/units.h"
#include "formats/ring/freestanding/row.h"
#include "formats/ring/write/definitions.h"
#include "formats/ring/write/rescue.h"
#include "formats/ring/write/store.h"

#if defined(__x86_64__)
#define HOST_MACHINE EM_X86_64
#elif defined(__aarch64__)
#define HOST_MACHINE EM_AARCH64
#endif

/* Long blocks compress better, but lose more samples when damaged. So blocks start short, and grow
 * with the recording. */
enum {
    FIRST_BLOCK_SAMPLES = 2048,
    LONGEST_BLOCK_SAMPLES = 16384
};

/* Totals that come with no samples are stored only this often, so that they do not push samples out
 * of a small ring. */
enum {
    SAMPLES_BETWEEN_PROGRESS = 64
};

/* So much more that has no sample is stored at once, since samples may never come. */
#define URGENT_UNSAMPLED (100 * NS_PER_MS)

struct ring_writer {
    struct store store;
    struct mshot_lane lane;
    struct definitions definitions;
    struct mshot_row_state previous_row;
    struct block_counts block;
    bool block_is_empty;

    struct arena texts;
    struct run_description run;
    VEC(struct event_description) events;
    uint64_t totals[MSHOT_TOTALS_END];
    struct balance balance;
    bool losses_changed, progress_changed;
    uint64_t samples_at_totals, unsampled_at_totals;

    VEC(uintptr_t) frames;
    struct buffer scratch;
};

/* One thing to put in the lane. `depth` is lowered if the whole stack does not fit in a block. */
struct item {
    void (*put)(struct ring_writer *writer, const struct item *item);
    size_t depth;
    const struct ring_sample *sample;
    const struct ring_moment *moment;
    struct ring_module *module;
    const struct ring_symbol *symbol;
    const struct process_balance *process;
    struct ring_slot wait;
    uint64_t until_ns, periods;
};

static uint64_t samples_stored(const struct ring_writer *writer)
{
    return writer->store.total_samples + writer->block.samples;
}

static uint64_t own_samples(const struct ring_writer *writer)
{
    return samples_stored(writer) - writer->store.inherited_samples;
}

static void put_totals(struct ring_writer *writer, const struct item *item)
{
    (void)item;
    writer->totals[MSHOT_TOTALS_FIRST_SAMPLE] = writer->store.total_samples;
    writer->totals[MSHOT_TOTALS_OVERWRITTEN_BLOCKS] =
        mshot_le32(writer->store.header->overwritten_blocks);
    writer->totals[MSHOT_TOTALS_OVERWRITTEN_SAMPLES] = writer->store.overwritten_samples;
    mshot_lane_put_byte(&writer->lane, MSHOT_RECORD_TOTALS);
    for (unsigned field = 1; field < MSHOT_TOTALS_END; field++)
        mshot_lane_put_number(&writer->lane, field, writer->totals[field]);
    mshot_lane_end_record(&writer->lane);
    for (size_t i = 0; i < writer->events.count; i++)
        definitions_put_event(&writer->lane, i, &writer->events.items[i]);
    if (writer->balance.used)
        definitions_put_balance(&writer->lane,
                                &(struct process_balance){.balance = writer->balance});
    writer->losses_changed = writer->progress_changed = false;
    writer->samples_at_totals = samples_stored(writer);
    writer->unsampled_at_totals = balance_unsampled(&writer->balance);
}

static struct error *too_small(const struct ring_writer *writer)
{
    return error_hint(error_new("a ring of %s is too small for these events and names",
                                units_size(writer->store.capacity).text),
                      "raise --ring");
}

static struct error *begin_block(struct ring_writer *writer)
{
    struct store *store = &writer->store;
    TRY(store_free_lane(store));
    mshot_lane_open(&writer->lane, store->lane, store->lane_bytes,
                    mshot_le32(store->header->ring_id), 0, store->total_blocks);
    definitions_begin_block(&writer->definitions, &writer->lane);
    mshot_row_state_reset(&writer->previous_row, 0);
    writer->block = (struct block_counts){0};
    writer->block_is_empty = true;
    definitions_put_run(&writer->lane, &writer->run);
    put_totals(writer, NULL);
    return mshot_lane_commit(&writer->lane) ? store_publish(store) : too_small(writer);
}

static struct error *next_block(struct ring_writer *writer)
{
    if (!writer->block_is_empty) {
        /* If sealing fails, the lane is marked full. A definition that did not fit already counts
         * as made, so a later, smaller row could otherwise refer to one that is missing. */
        struct error *error = store_seal_lane(&writer->store, writer->block);
        if (error) {
            writer->lane.end = writer->lane.next;
            return error;
        }
    }
    return begin_block(writer);
}

static struct error *store_item(struct ring_writer *writer, struct item *item)
{
    for (;;) {
        item->put(writer, item);
        if (mshot_lane_commit(&writer->lane)) {
            writer->block_is_empty = false;
            return NULL;
        }
        bool had_all_the_room = writer->block_is_empty;
        TRY(next_block(writer));
        if (had_all_the_room && !item->depth)
            return too_small(writer);
        if (had_all_the_room)
            item->depth = item->depth * 3 / 4;
    }
}

static struct error *store_totals_if_due(struct ring_writer *writer)
{
    bool progress_is_due =
        samples_stored(writer) >= writer->samples_at_totals + SAMPLES_BETWEEN_PROGRESS;
    if (!writer->losses_changed && !(writer->progress_changed && progress_is_due))
        return NULL;
    return store_item(writer, &(struct item){.put = put_totals});
}

struct error *ring_writer_flush(struct ring_writer *writer)
{
    TRY(store_totals_if_due(writer));
    return store_publish(&writer->store);
}

struct error *ring_writer_shift_calendar(struct ring_writer *writer, int64_t shift_ns)
{
    writer->run.calendar_shift_ns = shift_ns;
    return next_block(writer);
}

static struct error *flush_all(struct ring_writer *writer)
{
    writer->losses_changed |= writer->progress_changed;
    TRY(rescue_contents(&writer->store));
    return ring_writer_flush(writer);
}

static void define_frames(struct ring_writer *writer, const struct ring_frame *frames, size_t depth)
{
    VEC_RESERVE(&writer->frames, depth);
    for (size_t i = depth; i--;)
        writer->frames.items[i] = definitions_frame(&writer->definitions, &frames[i]);
}

static void put_sample(struct ring_writer *writer, const struct item *item)
{
    const struct ring_sample *sample = item->sample;
    uintptr_t extras[2 * MSHOT_EXTRA_END], *extra = extras;
    if (sample->has_cpu) {
        *extra++ = MSHOT_EXTRA_CPU;
        *extra++ = sample->cpu;
    }
    if (sample->precise_pc) {
        *extra++ = MSHOT_EXTRA_PRECISE_PC;
        *extra++ = definitions_frame(&writer->definitions, sample->precise_pc);
    }
    if (sample->data_address) {
        *extra++ = MSHOT_EXTRA_DATA_ADDRESS;
        *extra++ = definitions_frame(&writer->definitions, sample->data_address);
    }
    if (sample->allocation) {
        *extra++ = MSHOT_EXTRA_ALLOCATION;
        *extra++ = definitions_frame(&writer->definitions, sample->allocation);
    }
    define_frames(writer, sample->frames, item->depth);
    struct mshot_row row = {
        .time = sample->time_ns / HOST_TICK_NS,
        .thread = definitions_thread(&writer->definitions, sample->thread),
        .event = sample->event,
        .weight = sample->weight == writer->events.items[sample->event].period ? 0 : sample->weight,
        .flags = sample->flags | (item->depth < sample->depth ? MSHOT_SAMPLE_TRUNCATED : 0),
        .frames = writer->frames.items,
        .depth = item->depth,
        .extras = extras,
        .extra_count = (size_t)(extra - extras) / 2,
    };
    mshot_row_put(&writer->lane, &writer->previous_row, &row);
}

struct error *ring_writer_add_sample(struct ring_writer *writer, const struct ring_sample *sample)
{
    uint64_t block_length =
        MAX_OF(FIRST_BLOCK_SAMPLES, MIN_OF(writer->store.total_samples, LONGEST_BLOCK_SAMPLES));
    /* Waits that go on would all be stored again in the next block. */
    if (writer->block.samples - writer->block.going_on >= block_length)
        TRY(next_block(writer));
    TRY(store_totals_if_due(writer));
    struct item item = {put_sample, MIN_OF(sample->depth, MSHOT_MAX_DEPTH), .sample = sample};
    TRY(store_item(writer, &item));
    writer->block.samples++;
    bool is_truncated = writer->previous_row.flags & MSHOT_SAMPLE_TRUNCATED;
    writer->block.truncated += is_truncated;
    writer->block.going_on += !!(sample->flags & MSHOT_SAMPLE_GOES_ON);
    const struct event_description *event = &writer->events.items[sample->event];
    if (event->flags & MSHOT_EVENT_WALL_CLOCK && sample->weight > event->period)
        ring_writer_count_growth(writer, (int64_t)(sample->weight / event->period) - 1,
                                 is_truncated);
    if (own_samples(writer) > 1)
        return NULL;
    TRY(store_publish(&writer->store));
    ring_writer_keep(writer);
    return NULL;
}

/* A field whose value is 0 is usually left out. This writes it, for fields where 0 and absent
 * differ. */
static void put_even_zero(struct mshot_lane *lane, unsigned field, uint64_t value)
{
    mshot_lane_put_varint(lane, field << 1);
    mshot_lane_put_varint64(lane, value);
}

static void put_scratch(struct ring_writer *writer, unsigned field)
{
    mshot_lane_put_bytes(&writer->lane, field, writer->scratch.data, writer->scratch.size);
    writer->scratch.size = 0;
}

static void put_moment(struct ring_writer *writer, const struct item *item)
{
    const struct ring_moment *moment = item->moment;
    struct mshot_lane *lane = &writer->lane;
    uint32_t thread = moment->thread ? definitions_thread(&writer->definitions, moment->thread) : 0;
    define_frames(writer, moment->frames, item->depth);

    mshot_lane_put_byte(lane, moment->type);
    mshot_lane_put_number(lane, MSHOT_MOMENT_TIME, moment->time_ns / HOST_TICK_NS);
    if (moment->thread)
        put_even_zero(lane, MSHOT_MOMENT_THREAD, thread);
    size_t longest_text = MIN_OF(MSHOT_MAX_NAME_BYTES, writer->store.lane_bytes / 4);
    mshot_lane_put_bytes(lane, MSHOT_MOMENT_TEXT, moment->text,
                         moment->text ? strnlen(moment->text, longest_text) : 0);
    mshot_lane_put_number(lane, MSHOT_MOMENT_SIGNAL, (uint32_t)moment->signal);
    mshot_lane_put_number(lane, MSHOT_MOMENT_CODE, (uint32_t)moment->code);
    if (moment->has_fault_address)
        put_even_zero(lane, MSHOT_MOMENT_FAULT_ADDRESS, moment->fault_address);
    mshot_lane_put_number(lane, MSHOT_MOMENT_PC, moment->pc);
    mshot_lane_put_number(lane, MSHOT_MOMENT_STACK_SIZE, moment->stack_size);
    mshot_lane_put_number(lane, MSHOT_MOMENT_STACK_UNUSED, moment->stack_unused);
    for (size_t i = 0; i < moment->register_count; i++) {
        buffer_append_varint(&writer->scratch, moment->registers[i].number);
        buffer_append_varint(&writer->scratch, moment->registers[i].value);
    }
    put_scratch(writer, MSHOT_MOMENT_REGISTERS);
    for (size_t i = 0; i < item->depth; i++)
        buffer_append_varint(&writer->scratch, writer->frames.items[i]);
    put_scratch(writer, MSHOT_MOMENT_FRAMES);
    mshot_lane_put_number(lane, MSHOT_MOMENT_FLAGS,
                          moment->flags |
                              (item->depth < moment->depth ? MSHOT_SAMPLE_TRUNCATED : 0));
    mshot_lane_end_record(lane);
}

struct error *ring_writer_add_moment(struct ring_writer *writer, const struct ring_moment *moment)
{
    TRY(store_totals_if_due(writer));
    TRY(store_item(writer, &(struct item){put_moment, MIN_OF(moment->depth, MSHOT_MAX_DEPTH),
                                          .moment = moment}));
    return store_publish(&writer->store);
}

struct ring_slot ring_writer_last_sample(const struct ring_writer *writer)
{
    return (struct ring_slot){writer->definitions.block, (uint32_t)writer->block.samples - 1};
}

bool ring_writer_can_prolong(const struct ring_writer *writer, struct ring_slot sample)
{
    return sample.block == writer->definitions.block;
}

void ring_writer_count_growth(struct ring_writer *writer, int64_t samples, bool is_truncated)
{
    writer->block.repeats += (uint64_t)samples;
    writer->block.truncated_repeats += is_truncated ? (uint64_t)samples : 0;
}

static void put_waits(struct ring_writer *writer, const struct item *item)
{
    struct mshot_lane *lane = &writer->lane;
    mshot_lane_put_byte(lane, MSHOT_RECORD_WAITS);
    mshot_lane_put_number(lane, MSHOT_WAITS_UNTIL, item->until_ns / HOST_TICK_NS);
    if (ring_writer_can_prolong(writer, item->wait)) {
        mshot_lane_put_number(lane, MSHOT_WAITS_SAMPLE, item->wait.index);
        mshot_lane_put_number(lane, MSHOT_WAITS_PERIODS, MAX_OF(item->periods, 1));
    }
    mshot_lane_end_record(lane);
}

struct error *ring_writer_prolong_waits(struct ring_writer *writer, uint64_t until_ns)
{
    return store_item(writer, &(struct item){put_waits, .until_ns = until_ns});
}

struct error *ring_writer_end_wait(struct ring_writer *writer, struct ring_slot sample,
                                   uint64_t periods)
{
    return store_item(writer, &(struct item){put_waits, .wait = sample, .periods = periods});
}

static void put_symbol(struct ring_writer *writer, const struct item *item)
{
    definitions_put_late_symbol(&writer->definitions, item->module, item->symbol);
}

struct error *ring_writer_add_symbol(struct ring_writer *writer, struct ring_module *module,
                                     const struct ring_symbol *symbol)
{
    return store_item(writer, &(struct item){put_symbol, .module = module, .symbol = symbol});
}

static void put_process_balance(struct ring_writer *writer, const struct item *item)
{
    definitions_put_balance(&writer->lane, item->process);
}

struct error *ring_writer_add_process_balance(struct ring_writer *writer,
                                              const struct process_balance *process)
{
    return store_item(writer, &(struct item){put_process_balance, .process = process});
}

void ring_writer_set_balance(struct ring_writer *writer, const struct balance *balance)
{
    if (balance_unsampled(balance) > writer->unsampled_at_totals + URGENT_UNSAMPLED)
        writer->losses_changed = true;
    writer->progress_changed = true;
    writer->balance = *balance;
}

void ring_writer_set_total(struct ring_writer *writer, enum mshot_totals_field total,
                           uint64_t value)
{
    bool is_clock = total == MSHOT_TOTALS_WALL_NS || total == MSHOT_TOTALS_CPU_NS;
    if (writer->totals[total] != value)
        *(is_clock ? &writer->progress_changed : &writer->losses_changed) = true;
    writer->totals[total] = value;
}

void ring_writer_set_event_counts(struct ring_writer *writer, uint32_t event, uint64_t count,
                                  uint64_t enabled_ns, uint64_t running_ns)
{
    struct event_description *description = &writer->events.items[event];
    description->count = count;
    description->enabled_ns = enabled_ns;
    description->running_ns = running_ns;
    writer->progress_changed = true;
}

/* Every block repeats these texts, so each gets only a share of the lane. */
static const char *keep_text(struct ring_writer *writer, const char *text, size_t longest)
{
    if (!text || strlen(text) <= longest)
        return text ? arena_string(&writer->texts, text) : NULL;
    char *kept = arena_copy(&writer->texts, text, longest);
    memset(kept + longest - 3, '.', 3);
    return kept;
}

static void describe_run(struct ring_writer *writer, const struct ring_options *options)
{
    const struct run_description *run = &options->run;
    uint32_t last = MAX_OF(writer->run.number, writer->store.inherited_runs);
    bool after_unclosed = writer->store.was_unclosed && !writer->run.number;
    struct utsname names = {0};
    uname(&names);
    size_t longest = MIN_OF(writer->store.lane_bytes / 16, 1024);
    writer->run = (struct run_description){
        .number = options->appends ? last + 1 : run->number,
        .flags = (options->appends ? MSHOT_RUN_ON_CALENDAR : 0) |
                 (after_unclosed ? MSHOT_RUN_AFTER_UNCLOSED : 0),
        .route = run->route,
        .machine = run->machine ? run->machine : HOST_MACHINE,
        .command = keep_text(writer, run->command, longest),
        .host = keep_text(writer, run->host ? run->host : names.nodename, longest),
        .kernel = keep_text(writer, run->kernel ? run->kernel : names.release, longest),
        .firmware_version = keep_text(writer, run->firmware_version, longest),
        .device_id = keep_text(writer, run->device_id, longest),
        .start_unix_ns = run->start_unix_ns ? run->start_unix_ns : units_unix_ns(),
    };
}

static struct error *check_events(const struct ring_options *options)
{
    return options->event_count > MSHOT_MAX_EVENTS
               ? error_usage("a recording holds at most %u events", MSHOT_MAX_EVENTS)
               : NULL;
}

static struct error *begin_run(struct ring_writer *writer, const struct ring_options *options)
{
    arena_deinit(&writer->texts);
    describe_run(writer, options);
    memset(writer->totals, 0, sizeof writer->totals);
    writer->balance = (struct balance){0};
    writer->events.count = 0;
    for (size_t i = 0; i < options->event_count; i++) {
        VEC_PUSH(&writer->events, options->events[i]);
        VEC_LAST(&writer->events).name =
            keep_text(writer, options->events[i].name, MSHOT_MAX_NAME_BYTES);
        VEC_LAST(&writer->events).model =
            keep_text(writer, options->events[i].model, MSHOT_MAX_NAME_BYTES);
    }
    return begin_block(writer);
}

struct error *ring_writer_next_run(struct ring_writer *writer, const struct ring_options *options)
{
    TRY(check_events(options));
    TRY(flush_all(writer));
    TRY(store_seal_lane(&writer->store, writer->block));
    writer->block = (struct block_counts){0};
    return begin_run(writer, options);
}

struct error *ring_writer_open(const struct ring_options *options, struct ring_writer **result)
{
    uint64_t capacity = options->capacity ? options->capacity : RING_DEFAULT_CAPACITY;
    if (capacity < RING_MIN_CAPACITY || capacity > RING_MAX_CAPACITY)
        return error_usage("a ring holds from %s to %s, not %s", units_size(RING_MIN_CAPACITY).text,
                           units_size(RING_MAX_CAPACITY).text, units_size(capacity).text);
    TRY(check_events(options));

    struct ring_writer *writer = ALLOC(struct ring_writer);
    struct ring_options filled_in = *options;
    filled_in.run.machine = options->run.machine ? options->run.machine : HOST_MACHINE;
    struct error *error = store_create(&writer->store, &filled_in);
    if (error) {
        ring_writer_abandon(writer);
        return error;
    }
    writer->previous_row.frames = alloc_resize(NULL, MSHOT_MAX_DEPTH, sizeof(uintptr_t));
    error = begin_run(writer, options);
    if (error)
        ring_writer_discard(writer);
    else
        *result = writer;
    return error;
}

struct error *ring_writer_copy(struct ring_writer *writer, FILE *out)
{
    TRY(flush_all(writer));
    return store_copy(&writer->store, writer->block.samples, UINT64_MAX, NULL, out);
}

struct error *ring_writer_snapshot(struct ring_writer *writer, const char *path, uint64_t max_bytes,
                                   struct ring_urgent_work *urgent)
{
    AUTO_OUTPUT_FILE struct output_file file = {0};
    TRY(output_file_open(&file, path, 0600));
    TRY(flush_all(writer));
    TRY(store_copy(&writer->store, writer->block.samples, max_bytes, urgent, file.stream));
    return output_file_commit(&file);
}

struct ring_statistics ring_writer_statistics(const struct ring_writer *writer)
{
    const struct store *store = &writer->store;
    uint64_t inherited_and_gone = MIN_OF(store->overwritten_samples, store->inherited_samples);
    return (struct ring_statistics){
        .samples = own_samples(writer) - store->destroyed_samples,
        .overwritten = store->overwritten_samples - inherited_and_gone,
        .truncated = store->truncated + writer->block.truncated,
        .repeats = store->repeats + writer->block.repeats,
        .truncated_repeats = store->truncated_repeats + writer->block.truncated_repeats,
        .bytes = store->file_bytes,
        .earlier = store->inherited_samples - inherited_and_gone,
    };
}

static struct error *seal_and_compact(struct ring_writer *writer)
{
    TRY(flush_all(writer));
    /* Sealing a block may overwrite older samples, after the block's own totals were written. If it
     * does, one more block follows with the new totals. */
    for (;;) {
        uint64_t overwritten = writer->store.overwritten_samples;
        TRY(store_seal_lane(&writer->store, writer->block));
        writer->block = (struct block_counts){0};
        if (writer->store.overwritten_samples == overwritten)
            break;
        TRY(begin_block(writer));
    }
    return store_compact(&writer->store);
}

struct error *ring_writer_finish(struct ring_writer *writer)
{
    struct error *error = seal_and_compact(writer);
    ring_writer_keep(writer);
    error_keep_first(&error, rescue_name(&writer->store));
    /* Closing would not unlock it while the child of a fork has the descriptor. */
    flock(writer->store.fd, LOCK_UN);
    return error;
}

uint32_t ring_writer_run_number(const struct ring_writer *writer)
{
    return writer->run.number;
}

const char *ring_writer_path(const struct ring_writer *writer)
{
    return writer->store.placement.name;
}

struct error *ring_writer_close(struct ring_writer *writer, struct ring_statistics *statistics)
{
    struct error *error = ring_writer_finish(writer);
    if (statistics)
        *statistics = ring_writer_statistics(writer);
    ring_writer_abandon(writer);
    return error;
}

void ring_writer_keep(struct ring_writer *writer)
{
    placement_keep(&writer->store.placement, samples_stored(writer));
}

void ring_writer_discard(struct ring_writer *writer)
{
    placement_undo(&writer->store.placement);
    ring_writer_abandon(writer);
}

void ring_writer_abandon(struct ring_writer *writer)
{
    store_deinit(&writer->store);
    definitions_deinit(&writer->definitions);
    arena_deinit(&writer->texts);
    buffer_deinit(&writer->scratch);
    VEC_FREE(&writer->events);
    VEC_FREE(&writer->frames);
    free(writer->previous_row.frames);
    free(writer);
}
