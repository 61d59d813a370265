/* Finds a ring's intact blocks in any bytes. */
#include "formats/ring/scan.h"

#include <string.h>

#include "formats/ring/freestanding/block.h"
#include "formats/ring/write/seal.h"

/* Crafted input can look like many long blocks. So we checksum at most this many times its size. */
enum {
    CHECKING_EFFORT = 16
};

struct scanner {
    const uint8_t *begin, *end;
    uint64_t bytes_left_to_check;
};

struct candidate {
    struct ring_block block;
    uint32_t ring_id;
    unsigned version;
    bool intact;
};

/* The next header of any kind: their magic numbers differ only in the first byte. */
static const uint8_t *next_magic(const struct scanner *scanner, const uint8_t *from)
{
    static const uint8_t shared[] = {0x2a, 0x4d, 0x18};
    size_t left = (size_t)(scanner->end - from);
    const uint8_t *found =
        left > sizeof shared ? memmem(from + 1, left - 1, shared, sizeof shared) : NULL;
    return found ? found - 1 : NULL;
}

/* Copies out a header that may be unaligned, if it is all there and has that magic number. */
static bool load(const struct scanner *scanner, const uint8_t *at, uint32_t magic, void *header,
                 size_t size)
{
    if ((size_t)(scanner->end - at) < size || *at != (uint8_t)magic)
        return false;
    memcpy(header, at, size);
    return true;
}

static bool sum_matches(struct scanner *scanner, const uint8_t *from,
                        const struct ring_block *block, uint32_t expected)
{
    if (block->size > MSHOT_RAW_FRAME_BYTES(MSHOT_MAX_BLOCK_BYTES) ||
        block->size > (size_t)(scanner->end - block->payload) ||
        block->size > scanner->bytes_left_to_check)
        return false;
    scanner->bytes_left_to_check -= block->size;
    size_t size = (size_t)(block->payload - from) + block->size;
    return mshot_checksum(MSHOT_CHECKSUM_START, from, size) == mshot_le32(expected);
}

/* False if no block begins here, not even a damaged one. */
static bool examine(struct scanner *scanner, const uint8_t *at, struct candidate *candidate)
{
    struct mshot_block_header sealed;
    struct mshot_lane_header lane;
    const struct mshot_block_id *id;
    struct ring_block *block = &candidate->block;
    if (load(scanner, at, MSHOT_MAGIC_BLOCK, &sealed, sizeof sealed)) {
        *block = (struct ring_block){.sealed = true,
                                     .payload = at + sizeof sealed,
                                     .size = mshot_le32(sealed.payload_bytes)};
        candidate->intact =
            sum_matches(scanner, at + offsetof(struct mshot_block_header, payload_bytes), block,
                        sealed.checksum);
        id = &sealed.id;
    } else if (load(scanner, at, MSHOT_MAGIC_LANE, &lane, sizeof lane) &&
               mshot_lane_committed_bytes(&lane)) {
        *block = (struct ring_block){.payload = at + sizeof lane,
                                     .size = mshot_lane_committed_bytes(&lane)};
        candidate->intact = sum_matches(scanner, at + offsetof(struct mshot_lane_header, id), block,
                                        lane.checksums[mshot_le32(lane.commit) & 1]);
        id = &lane.id;
    } else {
        return false;
    }
    block->sequence = mshot_le32(id->sequence);
    block->writer = (uint16_t)(id->writer_high << 8 | id->writer_low);
    candidate->ring_id = mshot_le32(id->ring_id);
    candidate->version = id->version;
    return true;
}

bool ring_has_signature(const void *bytes, size_t size)
{
    uint32_t words[3];
    if (size < sizeof words)
        return false;
    memcpy(words, bytes, sizeof words);
    return words[0] == mshot_le32(MSHOT_MAGIC_RING) && words[2] == mshot_le32(MSHOT_SIGNATURE);
}

bool ring_has_traces(const void *bytes, size_t size)
{
    const struct scanner scanner = {.begin = bytes, .end = (const uint8_t *)bytes + size};
    for (const uint8_t *at = bytes; (at = next_magic(&scanner, at)); at++)
        if (*at >= (uint8_t)MSHOT_MAGIC_RING && *at <= (uint8_t)MSHOT_MAGIC_LANE)
            return true;
    return false;
}

static void take_header(struct ring_scan *scan, const struct mshot_ring_header *header)
{
    scan->has_header = true;
    scan->version = header->version;
    scan->ring_id = mshot_le32(header->ring_id);
    scan->word_bytes = header->word_bytes;
    scan->big_endian = header->big_endian;
    scan->capacity =
        (uint64_t)mshot_le32(header->capacity_high) << 32 | mshot_le32(header->capacity_low);
    if (header->summary_checksum == seal_summary_checksum(header)) {
        scan->closed = mshot_le32(header->state) == MSHOT_RING_CLOSED;
        scan->total_blocks = mshot_le32(header->total_blocks);
        scan->total_samples = (uint64_t)mshot_le32(header->total_samples_high) << 32 |
                              mshot_le32(header->total_samples_low);
        scan->bad_blocks = mshot_le32(header->damaged_blocks);
    } else if (header->summary_checksum) {
        return;
    }
    scan->overwritten_blocks = mshot_le32(header->overwritten_blocks);
}

/* Sets the ring's ID and version, or leaves the version 0. */
static void choose_ring(struct ring_scan *scan, struct scanner *scanner)
{
    for (const uint8_t *at = scanner->begin; (at = next_magic(scanner, at)); at++) {
        struct mshot_ring_header header;
        if (!load(scanner, at, MSHOT_MAGIC_RING, &header, sizeof header) ||
            !ring_has_signature(at, sizeof header))
            continue;
        if (mshot_ring_header_is_valid(&header)) {
            take_header(scan, &header);
            return;
        }
        /* A later version may sum its header in another way. */
        if (at == scanner->begin && header.version > MSHOT_FORMAT_VERSION) {
            scan->version = header.version;
            return;
        }
    }
    for (const uint8_t *at = scanner->begin; (at = next_magic(scanner, at)); at++) {
        struct candidate candidate;
        if (examine(scanner, at, &candidate) && candidate.intact) {
            scan->version = candidate.version;
            scan->ring_id = candidate.ring_id;
            return;
        }
    }
}

/* Of one block's copies the best comes first: intact, then sealed, then longest. */
static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    if (a->block.writer != b->block.writer)
        return COMPARE(a->block.writer, b->block.writer);
    if (a->block.sequence != b->block.sequence)
        return COMPARE(a->block.sequence, b->block.sequence);
    if (a->intact != b->intact)
        return COMPARE(b->intact, a->intact);
    if (a->block.sealed != b->block.sealed)
        return COMPARE(b->block.sealed, a->block.sealed);
    return COMPARE(b->block.size, a->block.size);
}

static void collect_blocks(struct ring_scan *scan, struct scanner *scanner)
{
    AUTO_VEC VEC(struct candidate) candidates = {0};
    for (const uint8_t *at = scanner->begin; (at = next_magic(scanner, at));) {
        struct candidate candidate;
        bool found = examine(scanner, at, &candidate);
        bool ours = found && candidate.ring_id == scan->ring_id;
        scan->has_other_rings |= found && !ours && candidate.intact;
        if (ours)
            VEC_PUSH(&candidates, candidate);
        at = ours && candidate.intact ? candidate.block.payload + candidate.block.size : at + 1;
    }
    VEC_SORT(&candidates, compare_candidates);
    uint32_t bad_blocks = 0;
    VEC_FOREACH(candidate, &candidates) {
        const struct ring_block *block = &candidate->block;
        if (candidate > candidates.items && candidate[-1].block.writer == block->writer &&
            candidate[-1].block.sequence == block->sequence)
            continue;
        if (candidate->intact)
            VEC_PUSH(&scan->blocks, *block);
        else
            bad_blocks++;
    }
    scan->bad_blocks += bad_blocks;
}

struct error *ring_scan_init(struct ring_scan *scan, const void *bytes, size_t size)
{
    *scan = (struct ring_scan){0};
    struct scanner scanner = {bytes, (const uint8_t *)bytes + size,
                              (uint64_t)size * CHECKING_EFFORT};
    if (size)
        choose_ring(scan, &scanner);
    if (!scan->version && size >= 4 && next_magic(&scanner, bytes) == bytes)
        return error_hint(
            error_new("the recording is cut or damaged, and no block of it is intact"),
            "copy it again, or record again");
    if (!scan->version)
        return error_new("there is no microshot recording in it");
    if (scan->version > MSHOT_FORMAT_VERSION)
        return error_hint(
            error_new("it is in format version %u, and this microshot reads up to version %d",
                      scan->version, MSHOT_FORMAT_VERSION),
            "read it with a newer microshot");
    scanner.bytes_left_to_check =
        (uint64_t)size * CHECKING_EFFORT + (uint64_t)MSHOT_MAX_BLOCK_BYTES * CHECKING_EFFORT;
    collect_blocks(scan, &scanner);
    return NULL;
}

void ring_scan_deinit(struct ring_scan *scan)
{
    VEC_FREE(&scan->blocks);
}
