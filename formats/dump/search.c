/* Picks the rings out of a dump's memory, a window at a time. */
#include "formats/dump/search.h"

#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "formats/ring/freestanding/block.h"
#include "formats/ring/scan.h"

enum {
    WINDOW_BYTES = 256 << 10,
    MAX_RINGS = 256,
    /* Bytes that only look like blocks may cost this much checking before the search ends. */
    MAX_WASTED_BYTES = 1 << 30,
    LEAST_WASTE_BYTES = 4096,
    /* Flipped bits are repaired only in the small rings of boards, whose RAM may have faded. */
    MAX_REPAIRED_BYTES = 16 << 10,
    MAX_REPAIRED_RING_BYTES = 1 << 20,
};

union any_header {
    uint32_t magic;
    struct mshot_ring_header ring;
    struct mshot_block_header block;
    struct mshot_lane_header lane;
};

/* What the header of a block or a lane says of it. Either header ends in the block's ID. */
struct layout {
    size_t header_bytes, payload_bytes, summed_from;
    uint32_t checksum;
};

struct searcher {
    struct dump_search *search;
    struct dump_memory *memory;
    struct buffer block;
    uint64_t wasted_bytes;
};

static void count_wasted_work(struct searcher *searcher, size_t bytes)
{
    searcher->wasted_bytes += MAX_OF(bytes, LEAST_WASTE_BYTES);
    if (searcher->wasted_bytes > MAX_WASTED_BYTES)
        searcher->search->gave_up = true;
}

/* Damaged headers have random IDs, which could fill the list of rings. So half of it is kept for
 * rings of which something is intact. */
static struct dump_ring *ring_of(struct dump_search *search, uint32_t ring_id, bool intact)
{
    VEC_FOREACH(ring, &search->rings) {
        if (ring->ring_id == ring_id)
            return ring;
    }
    if (search->rings.count >= (intact ? MAX_RINGS : MAX_RINGS / 2)) {
        search->gave_up |= intact;
        return NULL;
    }
    VEC_PUSH(&search->rings, (struct dump_ring){.ring_id = ring_id});
    return &VEC_LAST(&search->rings);
}

static void take_header(struct searcher *searcher, uint64_t address,
                        const struct mshot_ring_header *header)
{
    if (!ring_has_signature(header, sizeof *header))
        return;
    if (!mshot_ring_header_is_valid(header)) {
        if (header->version > MSHOT_FORMAT_VERSION)
            searcher->search->newer_version = header->version;
        return;
    }
    struct dump_ring *ring = ring_of(searcher->search, mshot_le32(header->ring_id), true);
    if (!ring || ring->place.size)
        return;
    ring->place.address = address;
    ring->place.size =
        (uint64_t)mshot_le32(header->capacity_high) << 32 | mshot_le32(header->capacity_low);
    ring->missing_bytes = dump_memory_missing(searcher->memory, ring->place);
    buffer_append(&ring->bytes, header, sizeof *header);
}

static bool read_layout(const union any_header *header, struct layout *layout)
{
    if (mshot_le32(header->magic) == MSHOT_MAGIC_BLOCK) {
        const struct mshot_block_header *block = &header->block;
        *layout = (struct layout){sizeof *block, mshot_le32(block->payload_bytes),
                                  offsetof(struct mshot_block_header, payload_bytes),
                                  mshot_le32(block->checksum)};
    } else if (mshot_le32(header->magic) == MSHOT_MAGIC_LANE) {
        const struct mshot_lane_header *lane = &header->lane;
        *layout = (struct layout){sizeof *lane, mshot_lane_committed_bytes(lane),
                                  offsetof(struct mshot_lane_header, id),
                                  mshot_le32(lane->checksums[mshot_le32(lane->commit) & 1])};
    } else {
        return false;
    }
    return layout->payload_bytes != 0;
}

static bool checksum_matches(struct searcher *searcher, const struct layout *layout)
{
    size_t size = layout->header_bytes + layout->payload_bytes - layout->summed_from;
    bool matches = mshot_checksum(MSHOT_CHECKSUM_START, searcher->block.data + layout->summed_from,
                                  size) == layout->checksum;
    if (!matches)
        count_wasted_work(searcher, size);
    return matches;
}

/* A flipped bit in a block's ID would make it pass for another ring's, or for a spare copy of
 * another block, and its loss would go unnoticed. The checksum tells which bit it was. */
static bool repair_id(struct searcher *searcher, const struct layout *layout, char *id)
{
    if (layout->payload_bytes > MAX_REPAIRED_BYTES ||
        searcher->wasted_bytes > MAX_WASTED_BYTES / 16)
        return false;
    for (size_t bit = 0; bit < 8 * sizeof(struct mshot_block_id); bit++) {
        id[bit / 8] ^= (char)(1 << bit % 8);
        if (checksum_matches(searcher, layout))
            return true;
        id[bit / 8] ^= (char)(1 << bit % 8);
    }
    return false;
}

/* Returns the size of the block at `address` if it is intact, else 0. */
static size_t take_block(struct searcher *searcher, uint64_t address,
                         const union any_header *header)
{
    struct layout layout;
    if (!read_layout(header, &layout))
        return 0;
    bool possible = layout.payload_bytes <= MSHOT_RAW_FRAME_BYTES(MSHOT_MAX_BLOCK_BYTES);
    size_t size = layout.header_bytes + (possible ? layout.payload_bytes : 0);
    char *bytes = buffer_reserve(&searcher->block, size);
    memcpy(bytes, header, layout.header_bytes);
    dump_memory_read(searcher->memory, address + layout.header_bytes, bytes + layout.header_bytes,
                     size - layout.header_bytes);
    struct mshot_block_id *id = (void *)(bytes + layout.header_bytes - sizeof *id);
    if (!possible)
        count_wasted_work(searcher, size);
    bool intact = possible &&
                  (checksum_matches(searcher, &layout) || repair_id(searcher, &layout, (char *)id));

    struct dump_ring *ring = ring_of(searcher->search, mshot_le32(id->ring_id), intact);
    if (ring) {
        buffer_append(&ring->bytes, bytes, intact ? size : layout.header_bytes);
        ring->intact_blocks += intact;
    }
    return intact ? size : 0;
}

/* A flipped bit in its magic number hides a block from the search, though its checksum holds. */
static void repair_magic_numbers(struct searcher *searcher, struct dump_range place)
{
    static const uint32_t magics[] = {MSHOT_MAGIC_BLOCK, MSHOT_MAGIC_LANE};
    if (place.size > MAX_REPAIRED_RING_BYTES)
        return;
    AUTO_FREE uint8_t *bytes = alloc_bytes(place.size + sizeof(union any_header));
    dump_memory_read(searcher->memory, place.address, bytes, place.size + sizeof(union any_header));
    for (size_t at = sizeof(struct mshot_ring_header); at < place.size; at += sizeof *magics) {
        for (size_t i = 0; i < COUNT_OF(magics) && !searcher->search->gave_up; i++) {
            union any_header header;
            memcpy(&header, bytes + at, sizeof header);
            if (__builtin_popcount(mshot_le32(header.magic) ^ magics[i]) != 1 ||
                ring_has_signature(&header, sizeof header)) /* a stream repeats its header */
                continue;
            header.magic = mshot_le32(magics[i]);
            take_block(searcher, place.address + at, &header);
        }
    }
}

/* Looks at headers that begin in the first `size` bytes, and returns where to go on. */
static size_t search_window(struct searcher *searcher, uint64_t address, const uint8_t *window,
                            size_t size)
{
    /* The magic numbers differ only in their first byte. */
    const uint32_t magic = mshot_le32(MSHOT_MAGIC_RING);
    const uint8_t *shared = (const uint8_t *)&magic + 1;
    size_t at = 0;
    while (at < size && !searcher->search->gave_up) {
        const uint8_t *found = memchr(window + at + 1, shared[0], size - at);
        if (!found)
            return size;
        at = (size_t)(found - window) - 1;
        size_t skip = 0;
        if (found[1] == shared[1] && found[2] == shared[2]) {
            union any_header header;
            memcpy(&header, window + at, sizeof header);
            if (header.magic == magic)
                take_header(searcher, address + at, &header.ring);
            else
                skip = take_block(searcher, address + at, &header);
        }
        at += MAX_OF(skip, 1);
    }
    return at;
}

void dump_search_memory(struct dump_search *search, struct dump_memory *memory,
                        struct dump_range bounds)
{
    struct searcher searcher = {.search = search, .memory = memory};
    AUTO_FREE uint8_t *window = alloc_bytes(WINDOW_BYTES + sizeof(union any_header));
    AUTO_VEC dump_ranges ranges = {0};
    dump_memory_ranges(memory, bounds, &ranges);
    VEC_FOREACH(range, &ranges) {
        for (uint64_t done = 0; done < range->size && !search->gave_up && !memory->errnum;) {
            size_t size = MIN_OF(range->size - done, WINDOW_BYTES);
            dump_memory_read(memory, range->address + done, window,
                             size + sizeof(union any_header));
            done += search_window(&searcher, range->address + done, window, size);
        }
    }
    for (size_t i = 0; i < search->rings.count; i++)
        repair_magic_numbers(&searcher, search->rings.items[i].place);
    buffer_deinit(&searcher.block);
}

void dump_search_deinit(struct dump_search *search)
{
    VEC_FOREACH(ring, &search->rings) {
        buffer_deinit(&ring->bytes);
    }
    VEC_FREE(&search->rings);
    *search = (struct dump_search){0};
}
