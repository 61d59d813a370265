/* Reads a ring's blocks in order, chooses a run, and accounts for every sample that is missing. */
#include "formats/ring/reader.h"

#include <inttypes.h>
#include <zstd.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "formats/ring/read/loader.h"

/* The block that was opened last. */
struct opened_block {
    const struct ring_block *stored; /* NULL if it broke the format */
    struct content content;
    bool has_run;
    struct record_fields run;
    uint64_t totals[MSHOT_TOTALS_END];
};

/* What a writer's next block should begin with, going by its blocks so far. */
struct writer_account {
    uint32_t next_sequence;
    uint64_t next_sample; /* firmware counts within a run, and a host on across runs */
    uint64_t passed_over; /* samples of a host's runs that were not chosen */
    bool in_chosen_run;   /* its last block was */
    uint64_t unexplained; /* samples of gaps that hold both overwritten and damaged blocks */
    uint64_t totals[MSHOT_TOTALS_END];
};

struct reader {
    const struct ring_scan *scan;
    const struct ring_read_options *options;
    struct profile_source *source;
    struct loader loader;
    bool has_host_runs;    /* several of them */
    uint64_t zero_unix_ns; /* the profile's time 0, if all its times are on one calendar; else 0 */
    ZSTD_DCtx *decompressor;
    uint8_t *records;
    struct opened_block block;
    uint64_t overwritten_blocks; /* not yet matched with a gap */
};

static void reader_deinit(struct reader *reader)
{
    loader_finish(&reader->loader);
    ZSTD_freeDCtx(reader->decompressor);
    content_deinit(&reader->block.content);
    free(reader->records);
}

static bool is_annex(const struct ring_block *block)
{
    return block->writer >= RING_FIRST_ANNEX_WRITER;
}

/* False if the block breaks the format, though its checksum holds. */
static bool open_block(struct reader *reader, const struct ring_block *stored)
{
    struct opened_block *block = &reader->block;
    if (block->stored == stored)
        return true;
    block->stored = NULL;
    const void *records = stored->payload;
    size_t size = stored->size;
    if (stored->sealed) {
        records = reader->records;
        size = ZSTD_decompressDCtx(reader->decompressor, reader->records, MSHOT_MAX_BLOCK_BYTES,
                                   stored->payload, stored->size);
    }
    if (size > MSHOT_MAX_BLOCK_BYTES || !content_parse(&block->content, records, size))
        return false;

    *block = (struct opened_block){.stored = stored, .content = block->content};
    VEC_FOREACH(record, &block->content.records) {
        struct record_fields fields;
        if (record->type == MSHOT_RECORD_RUN) {
            record_read_fields(record, &block->run);
            block->has_run = true;
        } else if (record->type == MSHOT_RECORD_TOTALS) {
            record_read_fields(record, &fields);
            for (size_t i = 0; i < MSHOT_TOTALS_END; i++)
                block->totals[i] = MAX_OF(block->totals[i], fields.numbers[i]);
        }
    }
    return true;
}

/* A host's only run has no number, and is the first once others are appended. */
static uint32_t run_of(const struct reader *reader)
{
    uint32_t number = (uint32_t)reader->block.run.numbers[MSHOT_RUN_NUMBER];
    return reader->has_host_runs ? MAX_OF(number, 1) : number;
}

/* When the run's clock read 0, by the calendar as it was set during this block. */
static uint64_t zero_of(const struct opened_block *block)
{
    uint64_t shift = block->run.numbers[MSHOT_RUN_CALENDAR_SHIFT_NS];
    return block->run.numbers[MSHOT_RUN_START_UNIX_NS] + (shift >> 1 ^ -(shift & 1));
}

static int compare_runs(const void *a, const void *b)
{
    return COMPARE(((const struct profile_run *)a)->number,
                   ((const struct profile_run *)b)->number);
}

/* Whether the ring is a host's with only one run, as most are, which need not be read twice. */
static bool has_lone_run(struct reader *reader)
{
    for (size_t i = reader->scan->blocks.count; i--;) {
        const struct ring_block *stored = &reader->scan->blocks.items[i];
        if (is_annex(stored) || !open_block(reader, stored) || !reader->block.has_run)
            continue;
        const uint64_t *run = reader->block.run.numbers;
        if (run[MSHOT_RUN_ROUTE] == MSHOT_ROUTE_FIRMWARE)
            return false;
        reader->has_host_runs = run[MSHOT_RUN_NUMBER];
        reader->source->is_on_calendar = run[MSHOT_RUN_FLAGS] & MSHOT_RUN_ON_CALENDAR;
        if (!reader->has_host_runs)
            reader->zero_unix_ns = MIN_OF(run[MSHOT_RUN_START_UNIX_NS], zero_of(&reader->block));
        return !reader->has_host_runs;
    }
    return true;
}

static void survey_runs(struct reader *reader)
{
    const struct opened_block *block = &reader->block;
    CLEANUP(intern_index_deinit) struct intern_index index = {0};
    VEC_FOREACH(stored, &reader->scan->blocks) {
        if (is_annex(stored) || !open_block(reader, stored) || !block->has_run)
            continue;
        struct profile_run key = {.number = run_of(reader), .start_unix_ns = zero_of(block)};
        uint32_t place = INTERN(&index, &reader->source->runs, &key, sizeof key.number);
        struct profile_run *run = &reader->source->runs.items[place];
        run->samples += block->content.samples.count;
        run->start_unix_ns = MIN_OF(run->start_unix_ns, zero_of(block));
        run->wall_ns = MAX_OF(run->wall_ns, block->totals[MSHOT_TOTALS_WALL_NS]);
        run->command = loader_text(&reader->loader, block->run.bytes[MSHOT_RUN_COMMAND]);
        if (place && run[-1].number + 1 == run->number)
            run[-1].was_cut_off = block->run.numbers[MSHOT_RUN_FLAGS] & MSHOT_RUN_AFTER_UNCLOSED;
        if (!run->reset_reason)
            run->reset_reason =
                loader_name(&reader->loader, block->run.bytes[MSHOT_RUN_RESET_REASON]);
        VEC_FOREACH(record, &block->content.records)
            run->crashed |= record->type == MSHOT_RECORD_CRASH;
    }
    VEC_SORT(&reader->source->runs, compare_runs);
}

static struct error *choose_run(struct reader *reader)
{
    struct profile_source *source = reader->source;
    const struct ring_read_options *options = reader->options;
    if (!has_lone_run(reader))
        survey_runs(reader);
    if (!source->runs.count)
        return options->has_run && options->run != 1
                   ? error_usage("--run chooses among several runs, and %s holds only one",
                                 source->name)
                   : NULL;
    if (reader->has_host_runs && !options->has_run) {
        source->run_number = source->runs.items[0].number;
        return NULL;
    }

    VEC_FOREACH(run, &source->runs) {
        source->run_number = run->number;
        if (options->has_run ? run->number == options->run : run->crashed)
            return NULL;
    }
    if (options->has_run)
        return error_hint(error_new("%s holds no run %" PRIu32, source->name, options->run),
                          "microshot info lists its runs");
    size_t ended = source->runs.count - 1;
    while (ended && !source->runs.items[ended - 1].samples)
        ended--;
    if (ended)
        source->run_number = source->runs.items[ended - 1].number;
    return NULL;
}

static bool is_chosen(const struct reader *reader, uint32_t run)
{
    return run == reader->source->run_number ||
           (reader->has_host_runs && !reader->options->has_run);
}

/* Books the blocks and samples that are missing before the open block. */
static void account_for_gap(struct reader *reader, struct writer_account *account,
                            uint32_t sequence, bool chosen)
{
    struct profile_source *source = reader->source;
    uint64_t blocks = sequence - account->next_sequence;
    uint64_t overwritten = MIN_OF(blocks, reader->overwritten_blocks);
    reader->overwritten_blocks -= overwritten;
    source->damaged_blocks += blocks - overwritten;
    account->next_sequence = sequence + 1;

    uint64_t first = reader->block.totals[MSHOT_TOTALS_FIRST_SAMPLE];
    if (!chosen || first <= account->next_sample)
        return;
    uint64_t *column = !overwritten            ? &source->damaged_samples
                       : overwritten == blocks ? &source->overwritten
                                               : &account->unexplained;
    *column += first - account->next_sample;
    account->next_sample = first;
}

/* A host's totals begin again with each run, but for those that count the whole ring's blocks. */
static void book_totals(struct reader *reader, struct writer_account *account)
{
    for (size_t i = 0; i < MSHOT_TOTALS_END; i++) {
        if (i != MSHOT_TOTALS_FIRST_SAMPLE && i != MSHOT_TOTALS_OVERWRITTEN_BLOCKS &&
            i != MSHOT_TOTALS_OVERWRITTEN_SAMPLES) {
            reader->source->totals[i] += account->totals[i];
            account->totals[i] = 0;
        }
    }
}

static void pass_over(struct writer_account *account, uint64_t next_sample)
{
    account->passed_over += MAX_OF(next_sample, account->next_sample) - account->next_sample;
    account->next_sample = MAX_OF(next_sample, account->next_sample);
}

static void read_block(struct reader *reader, struct writer_account *account,
                       const struct ring_block *stored)
{
    const struct opened_block *block = &reader->block;
    bool chosen = !block->has_run || is_chosen(reader, run_of(reader));
    bool is_of_host_run = reader->has_host_runs && !is_annex(stored);
    /* What is missing between two of a host's runs may be of either. */
    if (!is_annex(stored))
        account_for_gap(reader, account, stored->sequence,
                        chosen || (is_of_host_run && account->in_chosen_run));
    account->in_chosen_run = chosen;
    if (!chosen && is_of_host_run)
        pass_over(account, block->totals[MSHOT_TOTALS_FIRST_SAMPLE] + block->content.samples.count);
    if (!chosen)
        return;
    if (is_of_host_run && block->has_run && run_of(reader) != reader->loader.run) {
        book_totals(reader, account);
        loader_begin_run(&reader->loader, run_of(reader));
    }
    uint64_t first = block->totals[MSHOT_TOTALS_FIRST_SAMPLE], skip = reader->options->first_sample;
    if (reader->zero_unix_ns && block->has_run)
        reader->loader.shift_ns = (int64_t)(zero_of(block) - reader->zero_unix_ns);
    loader_add_block(&reader->loader, &block->content, skip > first ? skip - first : 0);
    account->next_sample = MAX_OF(account->next_sample, first + block->content.samples.count);
    for (size_t i = 0; i < MSHOT_TOTALS_END; i++)
        account->totals[i] = MAX_OF(account->totals[i], block->totals[i]);
}

static void close_account(struct reader *reader, struct writer_account *account, uint16_t writer)
{
    struct profile_source *source = reader->source;
    const struct ring_scan *scan = reader->scan;
    /* Only the summary of a closed file knows of blocks after the last one found. */
    if (writer == 0 && scan->total_blocks > account->next_sequence)
        source->damaged_blocks += scan->total_blocks - account->next_sequence;
    if (writer == 0 && scan->total_samples > account->next_sample) {
        source->damaged_samples += scan->total_samples - account->next_sample;
        account->next_sample = scan->total_samples;
    }
    /* Firmware does not count its overwritten samples. We cannot show that any of its missing ones
     * were damaged, so they all count as overwritten. */
    uint64_t counted = account->totals[MSHOT_TOTALS_OVERWRITTEN_SAMPLES];
    bool is_firmware = source->run.route == MSHOT_ROUTE_FIRMWARE;
    uint64_t overwritten = MIN_OF(account->unexplained, is_firmware ? UINT64_MAX : counted);
    source->overwritten += overwritten;
    source->damaged_samples += account->unexplained - overwritten;
    source->received += account->next_sample - account->passed_over;
    for (size_t i = 0; i < MSHOT_TOTALS_END; i++)
        source->totals[i] += account->totals[i];
}

/* The header may be gone, so each writer's newest block is asked too. */
static uint64_t count_overwritten_blocks(struct reader *reader)
{
    const struct ring_scan *scan = reader->scan;
    uint64_t count = scan->overwritten_blocks;
    VEC_FOREACH(stored, &scan->blocks) {
        bool newest = stored == &VEC_LAST(&scan->blocks) || stored[1].writer != stored->writer;
        if (newest && open_block(reader, stored))
            count = MAX_OF(count, reader->block.totals[MSHOT_TOTALS_OVERWRITTEN_BLOCKS]);
    }
    return count;
}

static void read_blocks(struct reader *reader)
{
    const struct ring_scan *scan = reader->scan;
    reader->overwritten_blocks = count_overwritten_blocks(reader);
    struct writer_account account = {.next_sequence = reader->options->first_sequence,
                                     .next_sample = reader->options->first_sample};
    uint16_t writer = 0;
    uint64_t bad_blocks = scan->bad_blocks;
    for (size_t i = 0; i < scan->blocks.count; i++) {
        const struct ring_block *stored = &scan->blocks.items[i];
        if (stored->writer != writer) {
            close_account(reader, &account, writer);
            account = (struct writer_account){0};
            writer = stored->writer;
        }
        if (open_block(reader, stored))
            read_block(reader, &account, stored);
        else
            bad_blocks++;
    }
    close_account(reader, &account, writer);
    /* A bad block was already counted as a gap in the sequence, unless it was its writer's last. */
    reader->source->damaged_blocks = MAX_OF(reader->source->damaged_blocks, bad_blocks);
}

struct error *ring_read(struct profile *profile, const struct ring_scan *scan,
                        const struct ring_read_options *options)
{
    VEC_PUSH(&profile->sources,
             (struct profile_source){
                 .name = profile_text(profile, options->name ? options->name : "the recording"),
                 .format_version = scan->version,
                 .word_bytes = scan->word_bytes,
                 .big_endian = scan->big_endian,
                 .closed_cleanly = scan->closed,
                 .capacity = scan->capacity,
             });
    CLEANUP(reader_deinit)
    struct reader reader = {
        .scan = scan,
        .options = options,
        .source = &VEC_LAST(&profile->sources),
        .loader = {.profile = profile, .waits.given = options->waits},
        .decompressor = ZSTD_createDCtx(),
        .records = alloc_bytes(MSHOT_MAX_BLOCK_BYTES),
    };
    if (!reader.decompressor)
        return error_new("out of memory");
    TRY(choose_run(&reader));
    VEC_FOREACH(run, &reader.source->runs) {
        run->was_read = is_chosen(&reader, run->number);
        if (run->was_read && reader.source->is_on_calendar &&
            (!reader.zero_unix_ns || run->start_unix_ns < reader.zero_unix_ns))
            reader.zero_unix_ns = run->start_unix_ns;
    }
    VEC_FOREACH(stored, &scan->blocks) {
        if (is_annex(stored) && open_block(&reader, stored))
            loader_find_firmware(&reader.loader, &reader.block.content);
    }
    read_blocks(&reader);
    if (reader.zero_unix_ns)
        reader.source->run.start_unix_ns = reader.zero_unix_ns;
    return NULL;
}
