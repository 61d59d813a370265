/* The file of a ring. Every step leaves a file that opens, wherever SIGKILL lands. */
#include "formats/ring/write/store.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"
#include "base/units.h"

enum {
    MAX_LANE_BYTES = 512 * 1024,
    BLOCKS_PER_RING = 8,
    BYTES_BETWEEN_URGENT_WORK = 256 * 1024, /* while the ring is being copied */
};

static size_t mapped_bytes(const struct store *store)
{
    return sizeof *store->header + store->lane_bytes + SEAL_OVERHEAD;
}

static struct error *write_error(int errnum, const char *path)
{
    bool full = errnum == ENOSPC || errnum == EDQUOT || errnum == EFBIG;
    return error_hint(
        error_from_errno(errnum, "cannot write %s", path),
        full ? "free some space, choose another output with -o, or bound the file with --ring"
             : "choose another output with -o");
}

/* A store to a mapped page for which the disk has no room would be a SIGBUS, so write it first. */
static int map_head(struct store *store)
{
    size_t size = mapped_bytes(store);
    AUTO_FREE void *zeros = alloc_zeroed(1, size);
    int errnum = file_write_at(store->fd, zeros, size, 0);
    if (errnum)
        return errnum;
    void *head = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, store->fd, 0);
    if (head == MAP_FAILED)
        return errno;
    store->header = head;
    store->lane = (struct mshot_lane_header *)(store->header + 1);
    store->next_offset = store->file_bytes = size;
    uint64_t ring_id = hash_u64(units_now_ns() ^ (uint64_t)getpid() << 40);
    mshot_ring_header_init(store->header, (uint32_t)ring_id, store->capacity);
    return 0;
}

static struct error *move_into_place(struct store *store, const char *temporary)
{
    AUTO_FREE char *old = alloc_format("%s.old", store->path);
    struct stat status;
    if (lstat(store->path, &status) == 0) {
        AUTO_FREE char *older_backup = alloc_format("%s.old", temporary);
        if (lstat(old, &status) == 0 && !S_ISDIR(status.st_mode) && rename(old, older_backup) == 0)
            store->older_backup = TAKE(older_backup);
        store->made_backup = rename(store->path, old) == 0;
        if (!store->made_backup) {
            int errnum = errno;
            if (store->older_backup)
                rename(store->older_backup, old);
            return error_hint(
                error_from_errno(errnum, "cannot keep the earlier %s as %s", store->path, old),
                "move it away, or choose another output with -o");
        }
    }
    return rename(temporary, store->path) == 0 ? NULL : write_error(errno, store->path);
}

struct error *store_create(struct store *store, const char *path, uint64_t capacity,
                           size_t block_bytes)
{
    *store = (struct store){.fd = -1, .capacity = capacity};
    size_t limit = block_bytes ? MIN_OF(block_bytes, MAX_LANE_BYTES) : MAX_LANE_BYTES;
    store->lane_bytes = (MIN_OF(capacity / BLOCKS_PER_RING, limit) - SEAL_OVERHEAD) & ~(size_t)3;
    TRY(file_resolve_output(path, &store->path));
    struct stat status;
    if (strcmp(path, "-") == 0 || text_starts_with(store->path, "/proc/") ||
        (stat(store->path, &status) == 0 && !S_ISREG(status.st_mode)))
        return error_hint(error_new("cannot write %s: a recording must be a regular file", path),
                          "choose another output with -o");

    AUTO_FREE char *temporary = file_temporary_name(store->path);
    store->fd = open(temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (store->fd < 0)
        return write_error(errno, path);
    int errnum = map_head(store);
    struct error *error = errnum ? write_error(errnum, path) : move_into_place(store, temporary);
    if (error)
        unlink(temporary);
    return error;
}

/* Gives up the oldest blocks for as long as they begin between the next offset and `end`. */
static int drop_blocks(struct store *store, uint64_t end)
{
    for (; store->oldest < store->blocks.count; store->oldest++) {
        const struct stored_block *block = &store->blocks.items[store->oldest];
        if (block->offset < store->next_offset || block->offset >= end)
            break;
        mshot_store_word(&store->header->overwritten_blocks,
                         mshot_le32(store->header->overwritten_blocks) + 1);
        store->overwritten_samples += block->counts.samples;
        store->truncated -= block->counts.truncated;
        int errnum =
            file_write_at(store->fd, &(uint32_t){0}, sizeof(uint32_t), (off_t)block->offset);
        if (errnum)
            return errnum;
    }
    if (store->oldest > store->blocks.count / 2) {
        store->blocks.count -= store->oldest;
        memmove(store->blocks.items, store->blocks.items + store->oldest,
                store->blocks.count * sizeof *store->blocks.items);
        store->oldest = 0;
    }
    return 0;
}

struct error *store_seal_lane(struct store *store, struct block_counts counts)
{
    AUTO_BUFFER struct buffer block = {0};
    seal_lane(&block, store->lane);
    int errnum = 0;
    if (store->next_offset + block.size > store->capacity) {
        errnum = drop_blocks(store, store->capacity);
        store->next_offset = mapped_bytes(store);
    }
    if (!errnum)
        errnum = drop_blocks(store, store->next_offset + block.size);
    if (!errnum)
        errnum = file_write_at(store->fd, block.data, block.size, (off_t)store->next_offset);
    if (errnum)
        return write_error(errnum, store->path);

    VEC_PUSH(&store->blocks,
             (struct stored_block){store->next_offset, (uint32_t)block.size, counts});
    store->next_offset += block.size;
    store->file_bytes = MAX_OF(store->file_bytes, store->next_offset);
    store->total_blocks++;
    store->total_samples += counts.samples;
    store->truncated += counts.truncated;
    return NULL;
}

static struct error *read_block(const struct store *store, const struct stored_block *block,
                                struct buffer *out)
{
    out->size = 0;
    ssize_t got =
        pread(store->fd, buffer_reserve(out, block->size), block->size, (off_t)block->offset);
    if (got != (ssize_t)block->size)
        return error_from_errno(got < 0 ? errno : EIO, "cannot read %s back", store->path);
    out->size = block->size;
    return NULL;
}

static size_t live_blocks(const struct store *store)
{
    return store->blocks.count - store->oldest;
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

struct error *store_copy(const struct store *store, uint32_t lane_samples,
                         struct ring_urgent_work *urgent, FILE *out)
{
    struct mshot_ring_header header = *store->header;
    struct ring_summary summary = summary_of(store);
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
    for (uint32_t sequence = end - (uint32_t)live_blocks(store); sequence != end; sequence++) {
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
    mshot_store_word(&store->header->state, MSHOT_RING_CLOSING);
    mshot_store_word(&store->lane->commit, 0);
    struct stored_block *blocks = store->blocks.items + store->oldest;
    size_t count = live_blocks(store);
    qsort(blocks, count, sizeof *blocks, compare_offsets);

    /* A block moves down by at least the size of the lane, and no block is larger than that. So a
     * move never overwrites the block that is being moved. */
    AUTO_BUFFER struct buffer block = {0};
    uint64_t end = sizeof *store->header;
    for (size_t i = 0; i < count; end += blocks[i++].size) {
        TRY(read_block(store, &blocks[i], &block));
        int errnum = file_write_at(store->fd, block.data, block.size, (off_t)end);
        if (errnum)
            return write_error(errnum, store->path);
    }
    if (ftruncate(store->fd, (off_t)end) != 0)
        return write_error(errno, store->path);
    store->file_bytes = end;
    struct ring_summary summary = summary_of(store);
    seal_summary(store->header, &summary);
    return NULL;
}

void store_keep(struct store *store)
{
    if (store->older_backup)
        unlink(store->older_backup);
    free(TAKE(store->older_backup));
}

void store_undo(struct store *store)
{
    AUTO_FREE char *old = alloc_format("%s.old", store->path);
    if (!store->made_backup)
        unlink(store->path);
    else if (rename(old, store->path) == 0 && store->older_backup)
        rename(store->older_backup, old);
}

void store_deinit(struct store *store)
{
    if (store->header)
        munmap(store->header, mapped_bytes(store));
    if (store->fd >= 0)
        close(store->fd);
    VEC_FREE(&store->blocks);
    free(store->older_backup);
    free(store->path);
}
