/* Follows a ring that a host is writing.
 *
 * The writer seals each block right after the one before it, or wraps to the place of the first,
 * so there are only two places to look for the next block. The writer never waits for us. Checksums
 * and sequence numbers show when it has changed what we were reading. */
#include "formats/ring/follower.h"

#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "formats/ring/freestanding/block.h"
#include "formats/ring/freestanding/lane.h"
#include "formats/ring/read/live.h"
#include "formats/ring/reader.h"
#include "formats/ring/write/seal.h"
#include "formats/ring/writer.h"

#define RING_NAME "the live recording"

enum {
    ATTEMPTS = 8
};

struct position {
    uint32_t sequence; /* of the first block that has not been read to its end */
    uint64_t offset;   /* where that block will be sealed, unless the ring wraps */
};

struct ring_follower {
    int fd;
    struct position next;
    uint64_t samples; /* how many were given or missed so far */
    struct waits_progress waits;

    /* What has been read of the lane. A row depends on those before it, so all are kept. */
    struct buffer lane;
    uint32_t lane_sequence, lane_checksum;
};

/* One attempt to read what is new. */
struct update {
    struct live_head head;
    struct buffer bytes; /* the ring's header, then sealed blocks */
    struct ring_scan scan;
    struct position next;
};

static void update_deinit(struct update *update)
{
    buffer_deinit(&update->bytes);
    ring_scan_deinit(&update->scan);
}

static bool read_at(int fd, void *bytes, size_t size, uint64_t offset)
{
    return pread(fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

/* False if the writer was changing the lane's header, or has begun another block there. */
static bool read_new_rows(struct ring_follower *follower, const struct mshot_lane_header *header)
{
    struct buffer *lane = &follower->lane;
    if (!lane->size || follower->lane_sequence != mshot_le32(header->id.sequence)) {
        lane->size = 0;
        follower->lane_sequence = mshot_le32(header->id.sequence);
        follower->lane_checksum =
            mshot_checksum(MSHOT_CHECKSUM_START, &header->id, sizeof header->id);
    }
    size_t size = mshot_lane_committed_bytes(header);
    if (!size || size < lane->size || size > MSHOT_MAX_BLOCK_BYTES)
        return false;
    size_t more = size - lane->size;
    char *rows = buffer_reserve(lane, more);
    if (!read_at(follower->fd, rows, more, sizeof(struct live_head) + lane->size))
        return false;
    uint32_t checksum = mshot_checksum(follower->lane_checksum, rows, more);
    if (checksum != mshot_le32(header->checksums[mshot_le32(header->commit) & 1]))
        return false;
    follower->lane_checksum = checksum;
    lane->size = size;
    return true;
}

/* The size of the sealed block at `offset`, with its header, or 0 if none begins there. */
static size_t block_at(int fd, uint64_t offset, uint32_t *sequence)
{
    struct mshot_block_header header;
    if (!read_at(fd, &header, sizeof header, offset) ||
        header.magic != mshot_le32(MSHOT_MAGIC_BLOCK) ||
        mshot_le32(header.payload_bytes) > MSHOT_RAW_FRAME_BYTES(MSHOT_MAX_BLOCK_BYTES))
        return 0;
    *sequence = mshot_le32(header.id.sequence);
    return sizeof header + mshot_le32(header.payload_bytes);
}

static bool append_bytes(int fd, uint64_t offset, size_t size, struct buffer *out)
{
    bool whole = read_at(fd, buffer_reserve(out, size), size, offset);
    out->size += whole ? size : 0;
    return whole;
}

/* Appends the next block if it lies at `offset`. */
static bool take_block(int fd, uint64_t offset, struct update *update)
{
    uint32_t sequence;
    size_t size = block_at(fd, offset, &sequence);
    if (!size || sequence != update->next.sequence ||
        !append_bytes(fd, offset, size, &update->bytes))
        return false;
    update->next = (struct position){sequence + 1, offset + size};
    return true;
}

/* The writer has overwritten the next block, and so also every block that we have seen. All that
 * the file holds is new, and only a scan can tell where its oldest block begins. */
static struct error *catch_up(const struct ring_follower *follower, struct update *update)
{
    update->bytes.size = 0;
    lseek(follower->fd, 0, SEEK_SET);
    TRY(file_read_fd(follower->fd, RING_NAME, RING_MAX_CAPACITY, &update->bytes));
    TRY(ring_scan_init(&update->scan, update->bytes.data, update->bytes.size));
    size_t kept = 0;
    VEC_FOREACH(block, &update->scan.blocks) {
        if (!block->sealed || block->sequence < follower->next.sequence ||
            block->sequence >= follower->lane_sequence)
            continue;
        update->next.offset =
            (uint64_t)((const char *)block->payload - update->bytes.data) + block->size;
        update->scan.blocks.items[kept++] = *block;
    }
    update->scan.blocks.count = kept;
    update->next.sequence = follower->lane_sequence;
    return NULL;
}

static struct error *read_open_ring(const struct ring_follower *follower, struct update *update)
{
    size_t lane_bytes = mshot_le32(update->head.lane.frame_bytes) + 2 * sizeof(uint32_t);
    uint64_t first_offset = sizeof update->head.ring + lane_bytes + SEAL_OVERHEAD;
    while (update->next.sequence < follower->lane_sequence &&
           (take_block(follower->fd, update->next.offset, update) ||
            take_block(follower->fd, first_offset, update)))
        continue;
    if (update->next.sequence < follower->lane_sequence)
        TRY(catch_up(follower, update));
    else
        TRY(ring_scan_init(&update->scan, update->bytes.data, update->bytes.size));
    VEC_PUSH(&update->scan.blocks,
             (struct ring_block){.sequence = follower->lane_sequence,
                                 .payload = (const uint8_t *)follower->lane.data,
                                 .size = follower->lane.size});
    return NULL;
}

/* Closing moves the blocks together, so we hop from header to header to find the new ones. */
static struct error *read_closed_ring(const struct ring_follower *follower, struct update *update)
{
    uint32_t sequence;
    for (uint64_t offset = sizeof update->head.ring, size;
         (size = block_at(follower->fd, offset, &sequence)); offset += size) {
        if (sequence >= follower->next.sequence &&
            append_bytes(follower->fd, offset, size, &update->bytes))
            update->next.sequence = MAX_OF(update->next.sequence, sequence + 1);
    }
    return ring_scan_init(&update->scan, update->bytes.data, update->bytes.size);
}

/* `sound` stays false if the writer got in the way. */
static struct error *try_update(struct ring_follower *follower, struct update *update, bool *sound)
{
    struct live_head *head = &update->head, after;
    if (!read_at(follower->fd, head, sizeof *head, 0) || !mshot_ring_header_is_valid(&head->ring))
        return error_new("cannot read " RING_NAME ": its file was cut or overwritten");
    buffer_append(&update->bytes, &head->ring, sizeof head->ring);
    uint32_t state = mshot_le32(head->ring.state);
    if (state == MSHOT_RING_CLOSED)
        TRY(read_closed_ring(follower, update));
    else if (state == MSHOT_RING_OPEN && read_new_rows(follower, &head->lane))
        TRY(read_open_ring(follower, update));
    else
        return NULL;
    *sound = read_at(follower->fd, &after, sizeof after, 0) && after.ring.state == head->ring.state;
    if (*sound)
        update->scan.overwritten_blocks = mshot_le32(after.ring.overwritten_blocks);
    return NULL;
}

struct error *ring_follower_read(struct ring_follower *follower, struct profile *profile,
                                 uint64_t *missed)
{
    CLEANUP(update_deinit) struct update update = {.next = follower->next};
    bool sound = false;
    for (int attempt = 0; attempt < ATTEMPTS && !sound; attempt++) {
        TRY(try_update(follower, &update, &sound));
        if (!sound) {
            update_deinit(&update);
            update = (struct update){.next = follower->next, .scan.version = MSHOT_FORMAT_VERSION};
        }
    }
    TRY(ring_read(profile, &update.scan,
                  &(struct ring_read_options){.name = RING_NAME,
                                              .first_sequence = follower->next.sequence,
                                              .first_sample = follower->samples,
                                              .waits = follower->waits}));
    const struct profile_source *source = &VEC_LAST(&profile->sources);
    *missed = source->received - follower->samples - source->samples;
    follower->samples = source->received;
    if (update.scan.blocks.count)
        follower->waits = source->waits;
    follower->next = update.next;
    return NULL;
}

struct error *ring_follower_skip_earlier_runs(struct ring_follower *follower)
{
    struct live_head head;
    if (!read_at(follower->fd, &head, sizeof head, 0))
        return error_new("cannot read " RING_NAME ": its file was cut or overwritten");
    follower->next = (struct position){mshot_le32(head.lane.id.sequence),
                                       (uint64_t)lseek(follower->fd, 0, SEEK_END)};
    AUTO_PROFILE struct profile profile;
    profile_init(&profile);
    uint64_t missed;
    return ring_follower_read(follower, &profile, &missed);
}

struct error *ring_follower_open(const char *path, struct ring_follower **result)
{
    int fd;
    TRY(file_open_regular(path, &fd));
    *result = ALLOC(struct ring_follower);
    (*result)->fd = fd;
    return NULL;
}

void ring_follower_free(struct ring_follower *follower)
{
    if (!follower)
        return;
    close(follower->fd);
    buffer_deinit(&follower->lane);
    free(follower);
}
