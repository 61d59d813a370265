/* The file of a ring. Every step leaves a file that opens, wherever SIGKILL lands. */
#include "formats/ring/write/store.h"

#include <errno.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/units.h"
#include "formats/ring/write/earlier.h"
#include "formats/ring/write/rescue.h"

enum {
    COPIED_LANES = 2, /* memory for copies of the newest blocks, in sizes of the lane */
    BLOCKS_PER_RING = 8,
    BYTES_BETWEEN_URGENT_WORK = 256 * 1024, /* while the ring is being copied */
};

static struct error *write_at(const struct store *store, const void *bytes, size_t size,
                              uint64_t offset)
{
    int errnum = file_write_at(store->fd, bytes, size, (off_t)offset);
    return errnum ? placement_write_error(errnum, store->placement.name) : NULL;
}

/* Writes a part of the header or the lane to its place in the file. */
static struct error *write_part(const struct store *store, const void *part, size_t size)
{
    return write_at(store, part, size, (uint64_t)((const char *)part - (char *)store->header));
}

static void lay_out(struct store *store, const struct ring_options *options, uint64_t capacity,
                    uint32_t ring_id)
{
    store->capacity = capacity;
    size_t limit = MIN_OF(options->block_bytes ? options->block_bytes : SIZE_MAX,
                          (size_t)STORE_MAX_LANE_BYTES);
    store->lane_bytes = (MIN_OF(capacity / BLOCKS_PER_RING, limit) - SEAL_OVERHEAD) & ~(size_t)3;
    size_t size = store_head_bytes(store);
    store->header = alloc_zeroed(1, size);
    store->lane = (struct mshot_lane_header *)(store->header + 1);
    store->next_offset = store->file_bytes = size;
    mshot_ring_header_init(store->header, ring_id, store->capacity);
}

/* The first of the newest blocks that fit behind the lane. */
static const struct earlier_block *oldest_that_fits(const struct store *store,
                                                    const struct earlier_ring *earlier)
{
    const struct earlier_block *block = &VEC_LAST(&earlier->blocks);
    for (uint64_t end = store_head_bytes(store) + block->size;
         block > earlier->blocks.items && end + block[-1].size <= store->capacity;)
        end += (--block)->size;
    return block;
}

/* Copies the blocks in their order, so the oldest is the first that will be overwritten. */
static struct error *inherit_blocks(struct store *store, const struct earlier_ring *earlier)
{
    const struct earlier_block *oldest = oldest_that_fits(store, earlier), *next = oldest;
    uint32_t first =
        oldest == earlier->blocks.items ? earlier->overwritten_blocks : oldest->sequence;
    store->header->overwritten_blocks = mshot_le32(first);
    TRY(write_at(store, store->header, store_head_bytes(store), 0));
    AUTO_BUFFER struct buffer bytes = {0};
    for (uint32_t sequence = first; sequence != earlier->total_blocks; sequence++) {
        bytes.size = 0;
        if (next <= &VEC_LAST(&earlier->blocks) && next->sequence == sequence)
            TRY(earlier_ring_read(earlier, next++, &bytes));
        if (bytes.size > store->lane_bytes + SEAL_OVERHEAD)
            return error_new("cannot append to %s: its blocks are too long for its ring",
                             earlier->name);
        if (first && sequence == oldest->sequence)
            store->overwritten_samples = sealed_block_samples(&bytes).first;
        TRY(write_at(store, bytes.data, bytes.size, store->next_offset));
        VEC_PUSH(&store->blocks, (struct stored_block){.offset = store->next_offset,
                                                       .size = (uint32_t)bytes.size,
                                                       .is_destroyed = !bytes.size,
                                                       .is_inherited = true});
        store->file_bytes = store->next_offset += bytes.size;
    }
    /* A power cut after the rename must not leave an empty file in place of the earlier runs. */
    return fdatasync(store->fd) == 0 || errno == EINVAL
               ? NULL
               : placement_write_error(errno, store->placement.name);
}

/* Leaves `fd` at -1 if there is nothing to append to. */
static struct error *resume(struct store *store, const struct ring_options *options)
{
    CLEANUP(earlier_ring_deinit) struct earlier_ring earlier = {0};
    TRY(placement_hold_earlier(&store->placement, options->path));
    if (store->placement.holds_earlier)
        TRY(earlier_ring_init(&earlier, store->placement.earlier_fd, options->path));
    if (!earlier.blocks.count) {
        placement_deinit(&store->placement);
        return NULL;
    }
    TRY(earlier_ring_check(&earlier, options));
    lay_out(store, options, MAX_OF(options->capacity, earlier.capacity), earlier.ring_id);
    store->total_blocks = earlier.total_blocks;
    store->total_samples = store->inherited_samples = earlier.total_samples;
    store->inherited_runs = earlier.run.number;
    store->was_unclosed = !earlier.was_closed;
    TRY(placement_create_successor(&store->placement, &store->fd));
    struct error *error = inherit_blocks(store, &earlier);
    if (error)
        placement_undo(&store->placement);
    return error;
}

struct error *store_create(struct store *store, const struct ring_options *options)
{
    *store = (struct store){
        .notifier = options->notifier, .is_disposable = options->is_disposable, .fd = -1};
    if (options->appends)
        TRY(resume(store, options));
    if (store->fd >= 0)
        return NULL;
    lay_out(store, options, options->capacity ? options->capacity : RING_DEFAULT_CAPACITY,
            (uint32_t)hash_u64(units_now_ns() ^ (uint64_t)getpid() << 40));
    return placement_create(&store->placement, options->path, store->header,
                            store_head_bytes(store), &store->fd);
}

struct error *store_publish(struct store *store)
{
    size_t committed = mshot_lane_committed_bytes(store->lane);
    if (committed == store->published_bytes)
        return NULL;
    TRY(rescue_contents(store));
    /* The lane's header comes last, since it makes the records count. */
    TRY(write_part(store, mshot_lane_records(store->lane) + store->published_bytes,
                   committed - store->published_bytes));
    TRY(write_part(store, store->lane, sizeof *store->lane));
    store->published_bytes = committed;
    return NULL;
}

struct error *store_free_lane(struct store *store)
{
    store->lane->commit = 0;
    store->published_bytes = 0;
    return write_part(store, &store->lane->commit, sizeof store->lane->commit);
}

static size_t live_blocks(const struct store *store)
{
    return store->blocks.count - store->oldest;
}

static void forget_oldest_copy(struct store *store)
{
    struct stored_block *block = &store->blocks.items[store->blocks.count - store->copies--];
    free(TAKE(block->copy));
    store->copied_bytes -= block->size;
}

static void add_block(struct store *store, const struct buffer *bytes, struct block_counts counts)
{
    VEC_PUSH(&store->blocks, (struct stored_block){.offset = store->next_offset,
                                                   .size = (uint32_t)bytes->size,
                                                   .counts = counts,
                                                   .copy = alloc_copy(bytes->data, bytes->size)});
    store->copies++;
    store->copied_bytes += bytes->size;
    while (store->copied_bytes > COPIED_LANES * store->lane_bytes)
        forget_oldest_copy(store);
}

static struct error *read_block(const struct store *store, const struct stored_block *block,
                                struct buffer *out)
{
    out->size = 0;
    if (block->is_destroyed)
        return NULL;
    if (block->copy) {
        buffer_append(out, block->copy, block->size);
        return NULL;
    }
    ssize_t got =
        pread(store->fd, buffer_reserve(out, block->size), block->size, (off_t)block->offset);
    if (got != (ssize_t)block->size)
        return error_from_errno(got < 0 ? errno : EIO, "cannot read %s back",
                                store->placement.name);
    out->size = block->size;
    return NULL;
}

static struct error *count_overwritten(struct store *store, const struct stored_block *block)
{
    if (!block->is_inherited) {
        /* The last inherited blocks may have been missing, and so not counted. */
        store->overwritten_samples =
            MAX_OF(store->overwritten_samples, store->inherited_samples) + block->counts.samples;
        return NULL;
    }
    AUTO_BUFFER struct buffer bytes = {0};
    TRY(read_block(store, block, &bytes));
    store->overwritten_samples =
        MAX_OF(store->overwritten_samples, sealed_block_samples(&bytes).end);
    return NULL;
}

/* Gives up the oldest blocks for as long as they begin between the next offset and `end`. */
static struct error *drop_blocks(struct store *store, uint64_t end)
{
    for (; store->oldest < store->blocks.count; store->oldest++) {
        const struct stored_block *block = &store->blocks.items[store->oldest];
        if (block->offset < store->next_offset || block->offset >= end)
            break;
        TRY(count_overwritten(store, block));
        uint32_t *overwritten = &store->header->overwritten_blocks;
        *overwritten = mshot_le32(mshot_le32(*overwritten) + 1);
        TRY(write_part(store, overwritten, sizeof *overwritten));
        if (block->size)
            TRY(write_at(store, &(uint32_t){0}, sizeof(uint32_t), block->offset));
        if (block->is_destroyed)
            store->destroyed_samples -= block->counts.samples;
        else
            store_discount(store, &block->counts);
        if (block->copy)
            forget_oldest_copy(store);
    }
    if (store->oldest > store->blocks.count / 2) {
        store->blocks.count -= store->oldest;
        memmove(store->blocks.items, store->blocks.items + store->oldest,
                store->blocks.count * sizeof *store->blocks.items);
        store->oldest = 0;
    }
    return NULL;
}

struct error *store_seal_lane(struct store *store, struct block_counts counts)
{
    /* If there is no room for the block, its samples are still in the lane. */
    TRY(store_publish(store));
    TRY(rescue_contents(store));
    AUTO_BUFFER struct buffer block = {0};
    seal_lane(&block, store->lane);
    if (store->next_offset + block.size > store->capacity) {
        TRY(drop_blocks(store, store->capacity));
        store->next_offset = store_head_bytes(store);
    }
    TRY(drop_blocks(store, store->next_offset + block.size));
    TRY(write_at(store, block.data, block.size, store->next_offset));

    add_block(store, &block, counts);
    store->next_offset += block.size;
    store->file_bytes = MAX_OF(store->file_bytes, store->next_offset);
    store->total_blocks++;
    store->total_samples += counts.samples;
    store->truncated += counts.truncated;
    store->repeats += counts.repeats;
    store->truncated_repeats += counts.truncated_repeats;
    return NULL;
}

static struct ring_summary summary_of(const struct store *store)
{
    return (struct ring_summary){
        .state = MSHOT_RING_CLOSED,
        .overwritten_blocks = mshot_le32(store->header->overwritten_blocks),
        .total_blocks = store->total_blocks,
        .total_samples = store->total_samples,
    };
}

struct error *store_copy(const struct store *store, uint32_t lane_samples, uint64_t max_bytes,
                         struct ring_urgent_work *urgent, FILE *out)
{
    size_t wanted = 0;
    for (uint64_t bytes = 0; wanted < live_blocks(store); wanted++)
        if ((bytes += store->blocks.items[store->blocks.count - 1 - wanted].size) > max_bytes)
            break;
    struct mshot_ring_header header = *store->header;
    struct ring_summary summary = summary_of(store);
    summary.overwritten_blocks += (uint32_t)(live_blocks(store) - wanted);
    summary.total_blocks++;
    summary.total_samples += lane_samples;
    seal_summary(&header, &summary);
    fwrite(&header, sizeof header, 1, out);

    AUTO_BUFFER struct buffer lane = {0};
    seal_lane(&lane, store->lane);

    /* Urgent work may add and drop blocks, so they are found by their sequence numbers. */
    AUTO_BUFFER struct buffer block = {0};
    uint32_t end = store->total_blocks;
    size_t bytes_since_urgent_work = 0;
    for (uint32_t sequence = end - (uint32_t)wanted; sequence != end; sequence++) {
        size_t age = store->total_blocks - sequence;
        if (age > live_blocks(store))
            return error_new("the ring wrapped faster than it could be copied");
        TRY(read_block(store, &store->blocks.items[store->blocks.count - age], &block));
        fwrite(block.data, 1, block.size, out);
        bytes_since_urgent_work += block.size;
        if (urgent && bytes_since_urgent_work >= BYTES_BETWEEN_URGENT_WORK) {
            urgent->run(urgent);
            bytes_since_urgent_work = 0;
        }
    }
    fwrite(lane.data, 1, lane.size, out);
    return NULL;
}

static int compare_offsets(const void *a, const void *b)
{
    return COMPARE(((const struct stored_block *)a)->offset,
                   ((const struct stored_block *)b)->offset);
}

struct error *store_compact(struct store *store)
{
    store->header->state = mshot_le32(MSHOT_RING_CLOSING);
    TRY(write_part(store, &store->header->state, sizeof store->header->state));
    TRY(store_free_lane(store));
    struct stored_block *blocks = store->blocks.items + store->oldest;
    size_t count = live_blocks(store);
    qsort(blocks, count, sizeof *blocks, compare_offsets);

    /* A block moves down by at least the size of the lane, and no block is larger than that. So a
     * move never overwrites the block that is being moved. */
    AUTO_BUFFER struct buffer block = {0};
    uint64_t end = sizeof *store->header;
    for (size_t i = 0; i < count; i++) {
        TRY(read_block(store, &blocks[i], &block));
        TRY(write_at(store, block.data, block.size, end));
        end += block.size;
    }
    if (ftruncate(store->fd, (off_t)end) != 0)
        return placement_write_error(errno, store->placement.name);
    store->file_bytes = end;
    struct ring_summary summary = summary_of(store);
    seal_summary(store->header, &summary);
    return write_part(store, store->header, sizeof *store->header);
}

void store_deinit(struct store *store)
{
    cleanup_close(&store->fd);
    for (size_t i = store->oldest; i < store->blocks.count; i++)
        free(store->blocks.items[i].copy);
    VEC_FREE(&store->blocks);
    free(store->header);
    placement_deinit(&store->placement);
}
