/* Follows a firmware's ring through copies of it. */
#include "sampler/gdb/watch.h"

#include "base/alloc.h"
#include "base/cleanup.h"
#include "formats/elf/freestanding/note.h"
#include "formats/ring/read/opener.h"
#include "formats/ring/reader.h"

/* The newest block that was seen of one CPU, or of the crashes, and how much it held then. */
struct watched_writer {
    uint32_t sequence;
    uint64_t run, next_sample;
    size_t samples, moments;
};

struct listed_block {
    struct ring_block block;
    uint64_t run, first_sample;
    size_t samples;
    bool has_crash;
};

typedef VEC(struct listed_block) block_list;

static int compare_blocks(const void *left, const void *right)
{
    const struct listed_block *a = left, *b = right;
    return a->run != b->run                     ? COMPARE(a->run, b->run)
           : a->block.writer != b->block.writer ? COMPARE(a->block.writer, b->block.writer)
                                                : COMPARE(a->block.sequence, b->block.sequence);
}

static void list_blocks(const struct ring_scan *scan, block_list *list)
{
    AUTO_FREE uint8_t *uses = alloc_bytes(scan->blocks.count + 1);
    for (size_t i = 0; i < scan->blocks.count; i++)
        uses[i] = BLOCK_WHOLE;
    AUTO_BLOCK_OPENER struct block_opener *opener = block_opener_new(scan, uses);
    for (const struct opened_block *block; (block = block_opener_next(opener));) {
        if (block->fate != BLOCK_INTACT)
            continue;
        struct listed_block listed = {*block->stored, block->run.numbers[MSHOT_RUN_NUMBER],
                                      block->totals[MSHOT_TOTALS_FIRST_SAMPLE],
                                      .samples = block->content.samples.count};
        VEC_FOREACH(record, &block->content.records)
            listed.has_crash |= record->type == MSHOT_RECORD_CRASH;
        VEC_PUSH(list, listed);
    }
    VEC_SORT(list, compare_blocks);
}

/* The first CPU's open lane is always there, unless it is being opened again as the next. */
static bool has_begun_again(const struct ring_watch *watch, const block_list *list)
{
    const struct watched_writer *first = map_pointer(&watch->writers, 0);
    bool has_any = false, has_known = false;
    VEC_FOREACH(listed, list) {
        has_any |= !listed->block.writer;
        has_known |= first && !listed->block.writer && listed->block.sequence >= first->sequence &&
                     listed->run >= first->run;
    }
    return first && has_any && !has_known;
}

static void keep_new(struct profile *profile, struct watched_writer *writer)
{
    size_t samples = MIN_OF(writer->samples, profile->samples.count);
    size_t moments = MIN_OF(writer->moments, profile->moments.count);
    writer->samples = MAX_OF(writer->samples, profile->samples.count);
    writer->moments = MAX_OF(writer->moments, profile->moments.count);
    profile->samples.count -= samples;
    for (size_t i = 0; i < profile->samples.count; i++)
        profile->samples.items[i] = profile->samples.items[i + samples];
    for (size_t i = 0; i < moments; i++)
        profile_moment_deinit(&profile->moments.items[i]);
    profile->moments.count -= moments;
    for (size_t i = 0; i < profile->moments.count; i++)
        profile->moments.items[i] = profile->moments.items[i + moments];
}

static struct watched_writer *advance(struct ring_watch *watch, const struct listed_block *listed)
{
    struct map_entry *entry = map_insert(&watch->writers, listed->block.writer);
    struct watched_writer *writer = entry->pointer;
    if (!writer) {
        writer = entry->pointer = ALLOC(struct watched_writer);
    } else if (listed->block.sequence > writer->sequence) {
        uint64_t expected = listed->run == writer->run ? writer->next_sample : 0;
        watch->lost += MAX_OF(listed->first_sample, expected) - expected;
        writer->samples = writer->moments = 0;
    }
    writer->sequence = listed->block.sequence;
    writer->run = listed->run;
    writer->next_sample = listed->first_sample + listed->samples;
    return writer;
}

static struct error *take_block(struct ring_watch *watch, const struct ring_scan *scan,
                                struct listed_block *listed, const struct build_id *build,
                                struct watch_receiver *receiver)
{
    const struct watched_writer *known = map_pointer(&watch->writers, listed->block.writer);
    if (known && listed->block.sequence < known->sequence)
        return NULL;
    struct ring_scan one = *scan;
    one.blocks.items = &listed->block;
    one.blocks.count = 1;
    AUTO_PROFILE struct profile profile;
    profile_init(&profile);
    TRY(ring_read(&profile, &one, &(struct ring_read_options){.name = "the board's ring"}));
    const struct profile_module *module =
        &profile.modules.items[profile.sources.items->first_module];
    if (!build_id_equal(&module->description.build_id, build))
        return NULL;
    keep_new(&profile, advance(watch, listed));
    watch->fresh += profile.samples.count;
    return receiver->take(receiver, &profile);
}

static void forget_writers(struct ring_watch *watch)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&watch->writers, entry));)
        free(entry->pointer);
    map_deinit(&watch->writers);
}

struct error *ring_watch_update(struct ring_watch *watch, const void *bytes, size_t size,
                                const struct build_id *build, bool is_last,
                                struct watch_receiver *receiver)
{
    CLEANUP(ring_scan_deinit) struct ring_scan scan;
    error_free(ring_scan_init(&scan, bytes, size));
    AUTO_VEC block_list list = {0};
    if (scan.has_header)
        list_blocks(&scan, &list);
    if (has_begun_again(watch, &list)) {
        forget_writers(watch);
        watch->power_losses++;
    }
    watch->fresh = watch->held = 0;
    VEC_FOREACH(listed, &list) {
        watch->held += listed->run == VEC_LAST(&list).run ? listed->samples : 0;
        /* A crash is stored twice and then grows, so one of the present run must first be still. */
        if (listed->has_crash && listed->block.writer && listed->run == VEC_LAST(&list).run &&
            listed->block.size != watch->waiting_crash_bytes && !is_last)
            watch->waiting_crash_bytes = listed->block.size;
        else
            TRY(take_block(watch, &scan, listed, build, receiver));
    }
    return NULL;
}

void ring_watch_deinit(struct ring_watch *watch)
{
    forget_writers(watch);
}
