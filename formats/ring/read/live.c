/* Takes a consistent copy or scan of a recording that may be changing. */
#include "formats/ring/reader.h"

#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "formats/ring/freestanding/lane.h"
#include "formats/ring/read/live.h"
#include "formats/ring/writer.h"

enum {
    ATTEMPTS = 12,
    PAUSE_US = 20000
};

/* Whether the writer may have moved a block while `bytes` were read. Rows that it only appended
 * do no harm, unless the lane's header was caught between two of its stores. */
static bool was_disturbed(int fd, const struct buffer *bytes)
{
    struct live_head before, after;
    if (bytes->size < sizeof before || !ring_has_signature(bytes->data, bytes->size) ||
        pread(fd, &after, sizeof after, 0) != sizeof after)
        return false;
    memcpy(&before, bytes->data, sizeof before);
    if (memcmp(&before.ring, &after.ring, sizeof before.ring) != 0 ||
        before.ring.state == mshot_le32(MSHOT_RING_CLOSING))
        return true;
    if (before.lane.magic != mshot_le32(MSHOT_MAGIC_LANE) ||
        memcmp(&before.lane, &after.lane, sizeof before.lane) == 0)
        return false;
    size_t size = mshot_lane_committed_bytes(&before.lane);
    return before.lane.id.sequence != after.lane.id.sequence ||
           size > bytes->size - sizeof before ||
           mshot_checksum(MSHOT_CHECKSUM_START, bytes->data + offsetof(struct live_head, lane.id),
                          sizeof before.lane.id + size) !=
               mshot_le32(before.lane.checksums[mshot_le32(before.lane.commit) & 1]);
}

struct error *ring_read_fd(int fd, const char *name, struct buffer *bytes)
{
    for (int attempt = 1;; attempt++) {
        if (lseek(fd, 0, SEEK_SET) == 0)
            bytes->size = 0;
        TRY(file_read_fd(fd, name, RING_MAX_CAPACITY, bytes));
        if (attempt == ATTEMPTS || !was_disturbed(fd, bytes))
            return NULL;
        if (attempt > ATTEMPTS / 3)
            usleep(PAUSE_US);
    }
}

static int compare_blocks(const void *left, const void *right)
{
    const struct ring_block *a = left, *b = right;
    return a->writer != b->writer ? COMPARE(a->writer, b->writer)
                                  : COMPARE(a->sequence, b->sequence);
}

static const struct ring_block *find_block(const struct ring_scan *scan,
                                           const struct ring_block *like)
{
    return scan->blocks.count
               ? bsearch(like, scan->blocks.items, scan->blocks.count, sizeof *like, compare_blocks)
               : NULL;
}

/* A recorder that was killed while it closed the ring leaves it so for ever. */
static void wait_while_closing(int fd)
{
    enum {
        LONGEST_PAUSE_SECONDS = 2
    };
    struct mshot_ring_header header;
    struct stat status;
    while (pread(fd, &header, sizeof header, 0) == sizeof header &&
           header.state == mshot_le32(MSHOT_RING_CLOSING) && fstat(fd, &status) == 0 &&
           labs(time(NULL) - status.st_mtime) <= LONGEST_PAUSE_SECONDS)
        usleep(PAUSE_US);
}

static bool was_scan_disturbed(const struct ring_scan *scan, const struct live_head *before)
{
    struct live_head after;
    if (pread(scan->fd, &after, sizeof after, 0) != sizeof after)
        return false;
    if (memcmp(&before->ring, &after.ring, sizeof after.ring) != 0)
        return true;
    if (before->lane.magic != mshot_le32(MSHOT_MAGIC_LANE) ||
        memcmp(&before->lane, &after.lane, sizeof after.lane) == 0)
        return false;
    return before->lane.id.sequence != after.lane.id.sequence ||
           !find_block(scan, &(struct ring_block){.sequence = mshot_le32(after.lane.id.sequence)});
}

struct error *ring_scan_live_file(struct ring_scan *scan, int fd)
{
    for (int attempt = 1;; attempt++) {
        wait_while_closing(fd);
        struct live_head before;
        bool has_head = pread(fd, &before, sizeof before, 0) == sizeof before;
        TRY(ring_scan_file(scan, fd));
        if (attempt == ATTEMPTS || !has_head || !was_scan_disturbed(scan, &before))
            return NULL;
        ring_scan_deinit(scan);
    }
}

void live_file_init(struct live_file *file, const struct ring_scan *scan)
{
    *file = (struct live_file){.scan = scan, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void live_file_deinit(struct live_file *file)
{
    ring_scan_deinit(&file->later);
}

/* Whether blocks may have been overwritten or moved since that scan. */
static bool has_changed(const struct ring_scan *scan)
{
    struct mshot_ring_header header;
    return scan->has_header && !scan->closed &&
           pread(scan->fd, &header, sizeof header, 0) == sizeof header &&
           (header.state != mshot_le32(MSHOT_RING_OPEN) ||
            mshot_le32(header.overwritten_blocks) != scan->overwritten_blocks);
}

static bool fetch_again(struct live_file *file, const struct ring_block *block,
                        struct buffer *bytes, bool *was_overwritten)
{
    struct ring_scan *later = &file->later;
    for (int attempt = 0; attempt <= 2; attempt++) {
        const struct ring_block *moved = find_block(later, block);
        if (moved && moved->sealed && ring_scan_fetch(later, moved, bytes))
            return true;
        *was_overwritten = later->has_header && !moved &&
                           later->overwritten_blocks > file->scan->overwritten_blocks;
        if (*was_overwritten || !has_changed(later->has_header ? later : file->scan))
            break;
        ring_scan_deinit(later);
        error_free(ring_scan_live_file(later, file->scan->fd)); /* then it has no blocks */
    }
    return false;
}

bool live_file_fetch(struct live_file *file, const struct ring_block *block, struct buffer *bytes,
                     bool *was_overwritten)
{
    if (ring_scan_fetch(file->scan, block, bytes))
        return true;
    pthread_mutex_lock(&file->lock);
    bool found = fetch_again(file, block, bytes, was_overwritten);
    pthread_mutex_unlock(&file->lock);
    return found;
}
