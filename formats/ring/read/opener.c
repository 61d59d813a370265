/* Opens blocks ahead of the reader, which joins in whenever its next block is not ready. */
#include "formats/ring/read/opener.h"

#include <sched.h>
#include <zstd.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/thread.h"
#include "formats/ring/read/live.h"

enum {
    /* The reader adds blocks to the profile alone, and cannot keep up with more. */
    MOST_HELPERS = 3,
    SLOTS_PER_THREAD = 2,
    FEWEST_BLOCKS_FOR_HELP = 8,
};

/* Job N is done in slot N modulo their number. */
struct slot {
    struct opened_block block;
    struct buffer payload;
    uint8_t *records;
    ZSTD_DCtx *decompressor;
    bool is_ready;
};

struct block_opener {
    const struct ring_scan *scan;
    const uint8_t *uses;
    VEC(size_t) jobs; /* indexes of blocks */
    struct live_file file;
    struct slot slots[SLOTS_PER_THREAD * (MOST_HELPERS + 1)];
    size_t slot_count;
    VEC(pthread_t) helpers;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t begun, given, released; /* counts of jobs */
    bool is_ending;
};

static void read_head(struct opened_block *block)
{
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
}

static enum block_fate open_block(struct block_opener *opener, struct slot *slot,
                                  enum block_use use)
{
    struct opened_block *block = &slot->block;
    const void *records = block->stored->payload;
    size_t size = block->stored->size;
    if (!records) {
        bool was_overwritten;
        if (!live_file_fetch(&opener->file, block->stored, &slot->payload, &was_overwritten))
            return was_overwritten ? BLOCK_OVERWRITTEN : BLOCK_DAMAGED;
        records = slot->payload.data + sizeof(struct mshot_block_header);
    }
    if (block->stored->sealed) {
        if (!slot->records) {
            slot->records = alloc_bytes(MSHOT_MAX_BLOCK_BYTES);
            slot->decompressor = ZSTD_createDCtx();
        }
        size = slot->decompressor ? ZSTD_decompressDCtx(slot->decompressor, slot->records,
                                                        MSHOT_MAX_BLOCK_BYTES, records, size)
                                  : SIZE_MAX;
        records = slot->records;
    }
    if (size > MSHOT_MAX_BLOCK_BYTES ||
        !(use == BLOCK_RECORDS ? content_parse_records : content_parse)(&block->content, records,
                                                                        size))
        return BLOCK_DAMAGED;
    block->records = records;
    block->record_bytes = size;
    read_head(block);
    if (use == BLOCK_SUMMARY)
        block->summary = block_summarize(&block->content);
    return BLOCK_INTACT;
}

/* Does a job if there is one with a free slot, and otherwise waits. The lock is held. */
static void work_or_wait(struct block_opener *opener)
{
    if (opener->begun == MIN_OF(opener->jobs.count, opener->released + opener->slot_count)) {
        pthread_cond_wait(&opener->changed, &opener->lock);
        return;
    }
    struct slot *slot = &opener->slots[opener->begun % opener->slot_count];
    size_t index = opener->jobs.items[opener->begun++];
    pthread_mutex_unlock(&opener->lock);
    slot->block = (struct opened_block){.stored = &opener->scan->blocks.items[index],
                                        .content = slot->block.content};
    slot->block.fate = open_block(opener, slot, opener->uses[index]);
    pthread_mutex_lock(&opener->lock);
    slot->is_ready = true;
    pthread_cond_broadcast(&opener->changed);
}

static void *help(void *untyped)
{
    struct block_opener *opener = untyped;
    pthread_mutex_lock(&opener->lock);
    while (!opener->is_ending)
        work_or_wait(opener);
    pthread_mutex_unlock(&opener->lock);
    return NULL;
}

static size_t count_helpers(size_t jobs)
{
    cpu_set_t cpus;
    if (jobs < FEWEST_BLOCKS_FOR_HELP)
        return 0;
    /* The call fails only if the machine has more CPUs than the set holds. */
    return sched_getaffinity(0, sizeof cpus, &cpus)
               ? MOST_HELPERS
               : MIN_OF((size_t)CPU_COUNT(&cpus) - 1, MOST_HELPERS);
}

struct block_opener *block_opener_new(const struct ring_scan *scan, const uint8_t *uses)
{
    struct block_opener *opener = ALLOC(struct block_opener);
    opener->scan = scan;
    opener->uses = uses;
    pthread_mutex_init(&opener->lock, NULL);
    pthread_cond_init(&opener->changed, NULL);
    live_file_init(&opener->file, scan);
    for (size_t i = 0; i < scan->blocks.count; i++)
        if (uses[i])
            VEC_PUSH(&opener->jobs, i);
    size_t helpers = count_helpers(opener->jobs.count);
    opener->slot_count = helpers ? SLOTS_PER_THREAD * (helpers + 1) : 1;
    for (pthread_t thread; helpers--;) {
        struct error *error = thread_start(&thread, help, opener);
        if (!error)
            VEC_PUSH(&opener->helpers, thread);
        error_free(error); /* the reader then does that work too */
    }
    return opener;
}

const struct opened_block *block_opener_next(struct block_opener *opener)
{
    if (opener->given == opener->jobs.count)
        return NULL;
    struct slot *slot = &opener->slots[opener->given % opener->slot_count];
    pthread_mutex_lock(&opener->lock);
    opener->released = opener->given++;
    pthread_cond_broadcast(&opener->changed);
    while (!slot->is_ready)
        work_or_wait(opener);
    slot->is_ready = false;
    pthread_mutex_unlock(&opener->lock);
    return &slot->block;
}

size_t block_opener_count(const struct block_opener *opener)
{
    return opener->jobs.count;
}

void block_opener_free(struct block_opener **variable)
{
    AUTO_FREE struct block_opener *opener = TAKE(*variable);
    if (!opener)
        return;
    pthread_mutex_lock(&opener->lock);
    opener->is_ending = true;
    pthread_cond_broadcast(&opener->changed);
    pthread_mutex_unlock(&opener->lock);
    VEC_FOREACH(helper, &opener->helpers)
        pthread_join(*helper, NULL);
    for (struct slot *slot = opener->slots; slot < opener->slots + opener->slot_count; slot++) {
        content_deinit(&slot->block.content);
        buffer_deinit(&slot->payload);
        free(slot->records);
        ZSTD_freeDCtx(slot->decompressor);
    }
    live_file_deinit(&opener->file);
    VEC_FREE(&opener->helpers);
    VEC_FREE(&opener->jobs);
}
