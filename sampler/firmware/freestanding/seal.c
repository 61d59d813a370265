/* Compresses full lanes into the sealed area, over its oldest blocks. */
#include "formats/ring/freestanding/block.h"
#include "sampler/firmware/freestanding/encoder.h"
#include "sampler/firmware/freestanding/ring.h"

#if MSHOT_COMPRESS

enum {
    MAX_RECORD_BYTES = MSHOT_LANE_BYTES - sizeof(struct mshot_lane_header),
    MAX_BLOCK_BYTES =
        (sizeof(struct mshot_block_header) + MSHOT_RAW_FRAME_BYTES(MAX_RECORD_BYTES) + 3) & ~3,
};

static struct mshot_encoder encoder;

/* The oldest lane that is full and not yet sealed. Its number goes to `sequence`. */
static const struct mshot_lane_header *lane_to_seal(unsigned cpu, uint32_t *sequence)
{
    volatile struct mshot_cpu_progress *progress = &mshot_ring.progress.cpus[cpu];
    const struct mshot_lane_header *oldest = NULL;
    *sequence = progress->next_sequence - 1; /* that of the open lane */
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    for (unsigned i = 0; i < MSHOT_LANES; i++) {
        const struct mshot_lane_header *lane = &mshot_ring.lanes[cpu][i].header;
        uint32_t number = mshot_le32(*(const volatile uint32_t *)&lane->id.sequence);
        if (lane->commit && number >= progress->first_unsealed && number < *sequence) {
            oldest = lane;
            *sequence = number;
        }
    }
    return oldest;
}

/* Drops the blocks that begin in the range. They are found by their magic numbers, because a list
 * of them could be left half written by a reset. */
static void evict(size_t start, size_t end)
{
    for (size_t at = start; at < end; at += 4) {
        struct mshot_block_header *block = (void *)(mshot_ring.rest + at);
        if (block->magic == mshot_le32(MSHOT_MAGIC_BLOCK) &&
            block->id.ring_id == mshot_ring.header.ring_id) {
            mshot_ring.progress.evicted++;
            mshot_count_overwritten();
            mshot_store_word(&block->magic, 0);
        }
    }
}

/* Returns the offset of room for the largest block. */
static size_t make_room(void)
{
    const size_t last_header = MSHOT_SEALED_BYTES - sizeof(struct mshot_block_header);
    size_t head = mshot_ring.progress.sealed_head & ~3u;
    if (head > MSHOT_SEALED_BYTES - MAX_BLOCK_BYTES) {
        evict(head, last_header);
        head = 0;
    }
    evict(head, head + MAX_BLOCK_BYTES < last_header ? head + MAX_BLOCK_BYTES : last_header);
    return head;
}

static void seal(unsigned cpu, const struct mshot_lane_header *lane, uint32_t sequence)
{
    size_t head = make_room();
    struct mshot_block_header *block = (void *)(mshot_ring.rest + head);
    uint32_t commit = mshot_le32(*(const volatile uint32_t *)&lane->commit);
    size_t size = commit >> 1 < MAX_RECORD_BYTES ? commit >> 1 : MAX_RECORD_BYTES;
    size_t payload_bytes =
        mshot_encode(&encoder, (uint8_t *)(block + 1), mshot_lane_records(lane), size);

    /* The interrupt may have reused this lane meanwhile, or a stray write may have hit it. The
     * lane's checksum shows that, and such bytes must not be published under a fresh checksum. */
    const struct mshot_block_id id = {
        mshot_ring.header.ring_id, mshot_le32(sequence), MSHOT_FORMAT_VERSION, 0, (uint8_t)cpu, 0};
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    uint32_t checksum = mshot_checksum(MSHOT_CHECKSUM_START, &id, sizeof id);
    checksum = mshot_checksum(checksum, mshot_lane_records(lane), size);
    if (mshot_le32(checksum) == lane->checksums[commit & 1]) {
        mshot_block_publish(block, &id, payload_bytes);
        mshot_ring.progress.sealed_head = (uint32_t)(head + sizeof *block + payload_bytes + 3);
    }
    mshot_ring.progress.cpus[cpu].first_unsealed = sequence + 1;
}

void mshot_idle(void)
{
    for (unsigned cpu = 0; cpu < MSHOT_CPUS; cpu++) {
        /* The loop is bounded, because the interrupt may fill lanes as fast as they are sealed. */
        for (unsigned i = 0; i < MSHOT_LANES && mshot_run.sampling && !mshot_has_crash(); i++) {
            uint32_t sequence;
            const struct mshot_lane_header *lane = lane_to_seal(cpu, &sequence);
            if (!lane)
                break;
            seal(cpu, lane, sequence);
        }
    }
}

#else

void mshot_idle(void)
{
}

#endif
