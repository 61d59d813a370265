/* A ring that loses its power numbers its blocks from 0 again, under the same ID. So two dumps are
 * joined only if the blocks that they share agree, or else if one's counts go on from the other's.
 */
#include "formats/dump/join.h"

#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "formats/ring/read/opener.h"
#include "formats/ring/read/survey.h"

/* A place in the life of the first CPU. */
struct progress {
    uint64_t sequence, run, sample, time;
};

struct block_copy {
    uint64_t key;
    struct buffer records;
};

/* What tells whether a dump belongs with others. */
struct print {
    VEC(struct block_copy) blocks;
    bool has_progress;
    struct progress first, last; /* at the start of its oldest block, and of its newest */
    struct buffer device;
};

struct history {
    struct print all;
    struct map by_key; /* 1 + the index in `all.blocks` */
};

struct candidate {
    const struct dump_ring *ring;
    uint32_t last_sequence;
};

static void print_deinit(struct print *print)
{
    VEC_FOREACH(block, &print->blocks)
        buffer_deinit(&block->records);
    VEC_FREE(&print->blocks);
    buffer_deinit(&print->device);
}

static void history_deinit(struct history *history)
{
    print_deinit(&history->all);
    map_deinit(&history->by_key);
}

static void add_block(struct print *print, const struct opened_block *block)
{
    struct block_copy copy = {.key =
                                  (uint64_t)block->stored->writer << 32 | block->stored->sequence};
    buffer_append(&copy.records, block->records, block->record_bytes);
    VEC_PUSH(&print->blocks, copy);
    struct cursor device = block->run.bytes[MSHOT_RUN_DEVICE_ID];
    if (!print->device.size && cursor_has_more(&device))
        buffer_append(&print->device, device.at, cursor_left(&device));
    if (block->stored->writer)
        return;
    print->last = (struct progress){block->stored->sequence, block->run.numbers[MSHOT_RUN_NUMBER],
                                    block->totals[MSHOT_TOTALS_FIRST_SAMPLE],
                                    block->totals[MSHOT_TOTALS_BASE_TIME]};
    if (!print->has_progress)
        print->first = print->last;
    print->has_progress = true;
}

static void read_print(struct print *print, const struct dump_ring *ring)
{
    CLEANUP(ring_scan_deinit) struct ring_scan scan;
    error_free(ring_scan_init(&scan, ring->bytes.data, ring->bytes.size));
    AUTO_FREE uint8_t *uses = alloc_zeroed(scan.blocks.count + 1, 1);
    for (size_t i = 0; i < scan.blocks.count; i++)
        uses[i] = block_is_annex(&scan.blocks.items[i]) ? BLOCK_UNUSED : BLOCK_RECORDS;
    AUTO_BLOCK_OPENER struct block_opener *opener = block_opener_new(&scan, uses);
    for (const struct opened_block *block; (block = block_opener_next(opener));)
        if (block->fate == BLOCK_INTACT)
            add_block(print, block);
}

static bool goes_on(const struct progress *earlier, const struct progress *later)
{
    return earlier->sequence < later->sequence &&
           (earlier->run < later->run ||
            (earlier->run == later->run && earlier->sample <= later->sample &&
             earlier->time <= later->time));
}

static bool begin_alike(const struct buffer *a, const struct buffer *b)
{
    size_t size = MIN_OF(a->size, b->size);
    return !size || memcmp(a->data, b->data, size) == 0;
}

enum verdict {
    APART,
    OVERLAPS,
    AFTER_A_GAP,
};

static enum verdict judge(const struct history *history, const struct print *print, bool is_later)
{
    const struct print *all = &history->all;
    if (all->device.size && print->device.size &&
        (all->device.size != print->device.size || !begin_alike(&all->device, &print->device)))
        return APART;
    bool overlaps = false;
    VEC_FOREACH(block, &print->blocks) {
        const struct map_entry *known = map_find(&history->by_key, block->key);
        if (known && !begin_alike(&block->records, &all->blocks.items[known->value - 1].records))
            return APART;
        overlaps |= known != NULL;
    }
    if (overlaps)
        return OVERLAPS;
    if (!all->has_progress || !print->has_progress)
        return APART;
    return (is_later ? goes_on(&all->last, &print->first) : goes_on(&print->last, &all->first))
               ? AFTER_A_GAP
               : APART;
}

static void swap_buffers(struct buffer *a, struct buffer *b)
{
    struct buffer other = *a;
    *a = *b;
    *b = other;
}

static void absorb(struct history *history, struct print *print)
{
    struct print *all = &history->all;
    VEC_FOREACH(block, &print->blocks) {
        struct map_entry *entry = map_insert(&history->by_key, block->key);
        if (!entry->value) {
            VEC_PUSH(&all->blocks, (struct block_copy){.key = block->key});
            entry->value = all->blocks.count;
        }
        struct buffer *kept = &all->blocks.items[entry->value - 1].records;
        if (block->records.size > kept->size)
            swap_buffers(kept, &block->records);
    }
    if (!all->device.size)
        swap_buffers(&all->device, &print->device);
    if (print->has_progress && (!all->has_progress || print->first.sequence < all->first.sequence))
        all->first = print->first;
    if (print->has_progress && (!all->has_progress || print->last.sequence > all->last.sequence))
        all->last = print->last;
    all->has_progress |= print->has_progress;
}

static bool try_to_join(struct dump_join *join, struct history *history,
                        const struct dump_ring *ring, bool is_later)
{
    CLEANUP(print_deinit) struct print print = {0};
    read_print(&print, ring);
    enum verdict verdict = join->joined ? judge(history, &print, is_later) : OVERLAPS;
    if (verdict == APART)
        return false;
    if (is_later && (!join->joined || print.last.sequence >= history->all.last.sequence))
        join->newest = ring;
    absorb(history, &print);
    buffer_append(&join->bytes, ring->bytes.data, ring->bytes.size);
    join->joined++;
    join->gaps += verdict == AFTER_A_GAP;
    return true;
}

static uint32_t last_sequence(const struct dump_ring *ring)
{
    CLEANUP(ring_scan_deinit) struct ring_scan scan;
    error_free(ring_scan_init(&scan, ring->bytes.data, ring->bytes.size));
    uint32_t last = 0;
    VEC_FOREACH(block, &scan.blocks)
        last = block->writer ? last : block->sequence;
    return last;
}

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return a->last_sequence != b->last_sequence ? COMPARE(a->last_sequence, b->last_sequence)
                                                : COMPARE(a->ring, b->ring);
}

/* A scan believes the first header, and only the newest has the true count of what is gone. */
static void put_newest_first(struct dump_join *join)
{
    AUTO_BUFFER struct buffer bytes = {0};
    buffer_append(&bytes, join->newest->bytes.data, join->newest->bytes.size);
    if (join->joined > 1)
        buffer_append(&bytes, join->bytes.data, join->bytes.size);
    swap_buffers(&bytes, &join->bytes);
}

void dump_join(struct dump_join *join, const struct dump *dump, const struct dump_ring *chosen)
{
    /* One log is in the order of time, so nothing beyond a loss of power belongs to this life.
     * Several files come in any order. */
    bool is_in_order = dump->files <= 1;
    AUTO_VEC VEC(struct candidate) candidates = {0};
    VEC_FOREACH(ring, &dump->rings)
        if (ring == chosen || (ring->ring_id == chosen->ring_id && !ring->is_made_up))
            VEC_PUSH(&candidates, (struct candidate){ring, is_in_order ? 0 : last_sequence(ring)});
    VEC_SORT(&candidates, compare_candidates);
    size_t start = 0;
    while (candidates.items[start].ring != chosen)
        start++;

    *join = (struct dump_join){0};
    CLEANUP(history_deinit) struct history history = {0};
    for (size_t i = start; i < candidates.count; i++)
        if (!try_to_join(join, &history, candidates.items[i].ring, true) && is_in_order)
            break;
    for (size_t i = start; i--;)
        if (!try_to_join(join, &history, candidates.items[i].ring, false) && is_in_order)
            break;
    put_newest_first(join);
}
