/* Prints each block once, as one dump that never ends. */
#include "formats/dump/freestanding/device.h"
#include "sampler/firmware/freestanding/export.h"
#include "sampler/firmware/freestanding/ring.h"

enum {
    BLOCKS_PER_HEADER = 32 /* the ring's header is repeated, for a capture that begins late */
};

static struct {
    uint32_t offset, blocks;
    uint32_t crashes; /* 1 + the sequence number of the last one that was sent */
    uint32_t next_sequence[MSHOT_CPUS];
} sent;

struct found {
    const void *bytes;
    size_t size;
    uint32_t sequence;
};

static void send(const void *block, size_t size, void (*put)(char))
{
    if (sent.offset > MSHOT_STREAM_BYTES - 2 * MSHOT_RING_BYTES)
        sent.offset = sent.blocks = 0;
    struct mshot_print print = {put, mshot_ring.header.ring_id + mshot_ring.progress.run,
                                sent.offset, MSHOT_STREAM_BYTES};
    if (sent.blocks++ % BLOCKS_PER_HEADER == 0)
        mshot_print_lines(&print, &mshot_ring.header, sizeof mshot_ring.header);
    mshot_print_lines(&print, block, size);
    sent.offset = print.offset;
}

static void consider(struct found *oldest, unsigned cpu, const volatile struct mshot_block_id *id,
                     const void *bytes, size_t size)
{
    uint32_t sequence = mshot_le32(id->sequence);
    if (id->ring_id == mshot_ring.header.ring_id && id->writer_low == cpu &&
        sequence >= sent.next_sequence[cpu] && sequence < oldest->sequence) {
        oldest->bytes = bytes;
        oldest->size = size;
        oldest->sequence = sequence;
    }
}

/* The oldest unsent block before number `end`. A sealed one is taken before its lane, since it is
 * smaller and the interrupt never changes it. */
static bool find(struct found *oldest, unsigned cpu, uint32_t end)
{
    oldest->bytes = NULL;
    oldest->size = 0;
    oldest->sequence = end;
    if (sent.next_sequence[cpu] >= end)
        return false;
    const size_t header_bytes = sizeof(struct mshot_block_header);
    for (size_t at = 0; at + header_bytes < MSHOT_SEALED_BYTES; at += 4) {
        const struct mshot_block_header *block = (const void *)(mshot_ring.rest + at);
        if (block->magic == mshot_le32(MSHOT_MAGIC_BLOCK) &&
            mshot_le32(block->payload_bytes) <= MSHOT_SEALED_BYTES - at - header_bytes)
            consider(oldest, cpu, &block->id, block,
                     header_bytes + mshot_le32(block->payload_bytes));
    }
    for (unsigned i = 0; i < MSHOT_LANES; i++) {
        const struct mshot_lane_header *lane = &mshot_ring.lanes[cpu][i].header;
        size_t size = sizeof *lane + mshot_lane_committed_bytes(lane);
        if (size > sizeof *lane && size <= MSHOT_LANE_BYTES)
            consider(oldest, cpu, &lane->id, lane, size);
    }
    return oldest->bytes;
}

void mshot_print_new(void (*put_character)(char character))
{
    if (!mshot_run.reset_reason)
        return;
    for (unsigned cpu = 0; cpu < MSHOT_CPUS; cpu++) {
        /* The open lane waits until it is full. Those that fill meanwhile wait for the next call,
         * but are sealed between blocks, or the interrupt would reuse them. */
        uint32_t open = mshot_ring.progress.cpus[cpu].next_sequence - 1;
        struct found block;
        for (mshot_idle(); find(&block, cpu, open); mshot_idle()) {
            send(block.bytes, block.size, put_character);
            sent.next_sequence[cpu] = block.sequence + 1;
        }
    }
    const struct mshot_lane_header *crash = &mshot_ring.crash.header;
    size_t size = sizeof *crash + mshot_lane_committed_bytes(crash);
    if (mshot_has_crash() && size <= MSHOT_CRASH_BYTES &&
        sent.crashes != mshot_ring.progress.cleared_crashes + 1) {
        sent.crashes = mshot_ring.progress.cleared_crashes + 1;
        send(crash, size, put_character);
    }
}
