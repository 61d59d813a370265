/* Finds a ring's intact blocks in any bytes. */
#include "formats/ring/scan.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/ring/freestanding/block.h"
#include "formats/ring/write/seal.h"

/* Crafted input can look like many long blocks. So we checksum at most this many times its size. */
enum {
    CHECKING_EFFORT = 16
};

enum {
    MAGIC_BYTES = sizeof(uint32_t),
    SEARCHED_BYTES = 64 << 10, /* of a file at a time */
    LEAST_READ = 256,          /* enough for a label and the header after it */
};

#define NOWHERE UINT64_MAX

/* Looks at `bytes`, or if those are NULL at a file. */
struct scanner {
    const uint8_t *bytes;
    uint64_t size, bytes_left_to_check;
    int fd;
    struct buffer window;
    uint64_t window_offset;
    struct arena *lanes;
};

struct candidate {
    struct ring_block block;
    uint32_t ring_id;
    unsigned version;
    bool intact; /* or, in a file, it looks so by its label */
};

static void scanner_deinit(struct scanner *scanner)
{
    buffer_deinit(&scanner->window);
}

/* NULL unless all the bytes are there. Those of a file are valid until the next call. */
static const uint8_t *peek(struct scanner *scanner, uint64_t offset, size_t size)
{
    if (offset > scanner->size || size > scanner->size - offset)
        return NULL;
    if (scanner->bytes)
        return scanner->bytes + offset;
    struct buffer *window = &scanner->window;
    if (offset < scanner->window_offset || offset + size > scanner->window_offset + window->size) {
        size_t wanted = MAX_OF(size, LEAST_READ);
        window->size = 0;
        ssize_t got = pread(scanner->fd, buffer_reserve(window, wanted), wanted, (off_t)offset);
        window->size = (size_t)MAX_OF(got, 0);
        scanner->window_offset = offset;
    }
    return offset + size <= scanner->window_offset + window->size
               ? (const uint8_t *)window->data + (offset - scanner->window_offset)
               : NULL;
}

/* The next header of any kind: their magic numbers differ only in the first byte. */
static uint64_t next_magic(struct scanner *scanner, uint64_t from)
{
    static const uint8_t shared[] = {0x2a, 0x4d, 0x18};
    for (size_t size = MAGIC_BYTES; from + MAGIC_BYTES <= scanner->size;
         size = MIN_OF(4 * size, SEARCHED_BYTES)) {
        size = MIN_OF(size, scanner->size - from);
        const uint8_t *bytes = peek(scanner, from, size);
        const uint8_t *found = bytes ? memmem(bytes + 1, size - 1, shared, sizeof shared) : NULL;
        if (found)
            return from + (uint64_t)(found - 1 - bytes);
        from += size - sizeof shared;
    }
    return NOWHERE;
}

/* Copies out a header that may be unaligned, if it is all there and has that magic number. */
static bool load(struct scanner *scanner, uint64_t at, uint32_t magic, void *header, size_t size)
{
    const uint8_t *bytes = peek(scanner, at, size);
    if (!bytes || memcmp(bytes, &(uint32_t){mshot_le32(magic)}, MAGIC_BYTES) != 0)
        return false;
    memcpy(header, bytes, size);
    return true;
}

/* The checksum also covers the `head` bytes before the payload. */
static bool sum_matches(struct scanner *scanner, const struct ring_block *block, size_t head,
                        uint32_t expected)
{
    if (block->size > MSHOT_RAW_FRAME_BYTES(MSHOT_MAX_BLOCK_BYTES) ||
        block->size > scanner->bytes_left_to_check)
        return false;
    const uint8_t *bytes = peek(scanner, block->offset - head, head + block->size);
    if (!bytes)
        return false;
    scanner->bytes_left_to_check -= block->size;
    return mshot_checksum(MSHOT_CHECKSUM_START, bytes, head + block->size) == mshot_le32(expected);
}

static bool is_intact(struct scanner *scanner, const struct ring_block *sealed)
{
    struct mshot_block_header header;
    return load(scanner, sealed->offset - sizeof header, MSHOT_MAGIC_BLOCK, &header,
                sizeof header) &&
           sum_matches(scanner, sealed,
                       sizeof header - offsetof(struct mshot_block_header, payload_bytes),
                       header.checksum);
}

static void examine_sealed(struct scanner *scanner, const struct mshot_block_header *header,
                           struct candidate *candidate)
{
    struct ring_block *block = &candidate->block;
    const uint8_t *label =
        block->size < BLOCK_LABEL_BYTES || block->size > MSHOT_MAX_BLOCK_BYTES
            ? NULL
            : peek(scanner, block->offset + block->size - BLOCK_LABEL_BYTES, BLOCK_LABEL_BYTES);
    bool has_label = label && block_label_read(label, &header->id, block->size, &block->label);
    candidate->intact = (has_label && !scanner->bytes) || is_intact(scanner, block);
}

/* False if no block begins here, not even a damaged one. */
static bool examine(struct scanner *scanner, uint64_t at, struct candidate *candidate)
{
    struct mshot_block_header sealed;
    struct mshot_lane_header lane;
    const struct mshot_block_id *id;
    struct ring_block *block = &candidate->block;
    if (load(scanner, at, MSHOT_MAGIC_BLOCK, &sealed, sizeof sealed)) {
        *block = (struct ring_block){
            .sealed = true, .offset = at + sizeof sealed, .size = mshot_le32(sealed.payload_bytes)};
        examine_sealed(scanner, &sealed, candidate);
        id = &sealed.id;
    } else if (load(scanner, at, MSHOT_MAGIC_LANE, &lane, sizeof lane) &&
               mshot_lane_committed_bytes(&lane)) {
        *block = (struct ring_block){.offset = at + sizeof lane,
                                     .size = mshot_lane_committed_bytes(&lane)};
        candidate->intact = sum_matches(scanner, block, sizeof lane.id,
                                        lane.checksums[mshot_le32(lane.commit) & 1]);
        if (candidate->intact && !scanner->bytes)
            block->payload =
                arena_copy(scanner->lanes, peek(scanner, block->offset, block->size), block->size);
        id = &lane.id;
    } else {
        return false;
    }
    if (scanner->bytes)
        block->payload = scanner->bytes + block->offset;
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
    struct scanner scanner = {.bytes = bytes, .size = size};
    for (uint64_t at = 0; (at = next_magic(&scanner, at)) != NOWHERE; at++) {
        if (scanner.bytes[at] >= (uint8_t)MSHOT_MAGIC_RING &&
            scanner.bytes[at] <= (uint8_t)MSHOT_MAGIC_LANE)
            return true;
    }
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
    for (uint64_t at = 0; (at = next_magic(scanner, at)) != NOWHERE; at++) {
        struct mshot_ring_header header;
        if (!load(scanner, at, MSHOT_MAGIC_RING, &header, sizeof header) ||
            !ring_has_signature(&header, sizeof header))
            continue;
        if (mshot_ring_header_is_valid(&header)) {
            take_header(scan, &header);
            return;
        }
        /* A later version may sum its header in another way. */
        if (!at && header.version > MSHOT_FORMAT_VERSION) {
            scan->version = header.version;
            return;
        }
    }
    for (uint64_t at = 0; (at = next_magic(scanner, at)) != NOWHERE; at++) {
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

static bool are_twins(const struct candidate *a, const struct candidate *b)
{
    return a->block.writer == b->block.writer && a->block.sequence == b->block.sequence;
}

static void collect_blocks(struct ring_scan *scan, struct scanner *scanner)
{
    AUTO_VEC VEC(struct candidate) candidates = {0};
    for (uint64_t at = 0; (at = next_magic(scanner, at)) != NOWHERE;) {
        struct candidate candidate;
        bool found = examine(scanner, at, &candidate);
        bool ours = found && candidate.ring_id == scan->ring_id;
        scan->has_other_rings |= found && !ours && candidate.intact;
        if (ours)
            VEC_PUSH(&candidates, candidate);
        at = ours && candidate.intact ? candidate.block.offset + candidate.block.size : at + 1;
    }
    VEC_SORT(&candidates, compare_candidates);
    /* Where there is a choice, a label is not enough. */
    for (size_t i = 0; !scanner->bytes && i + 1 < candidates.count; i++) {
        struct candidate *first = &candidates.items[i];
        if (first->intact && first->block.label.flags && are_twins(first, first + 1))
            first->intact = is_intact(scanner, &first->block);
    }
    VEC_SORT(&candidates, compare_candidates);
    uint32_t bad_blocks = 0;
    VEC_FOREACH(candidate, &candidates) {
        const struct ring_block *block = &candidate->block;
        if (candidate > candidates.items && are_twins(candidate - 1, candidate))
            continue;
        if (candidate->intact)
            VEC_PUSH(&scan->blocks, *block);
        else
            bad_blocks++;
    }
    scan->bad_blocks += bad_blocks;
}

static struct error *scan_all(struct ring_scan *scan, struct scanner *scanner)
{
    scanner->bytes_left_to_check = scanner->size * CHECKING_EFFORT;
    choose_ring(scan, scanner);
    if (!scan->version && next_magic(scanner, 0) == 0)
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
    scanner->bytes_left_to_check = (scanner->size + MSHOT_MAX_BLOCK_BYTES) * CHECKING_EFFORT;
    collect_blocks(scan, scanner);
    return NULL;
}

struct error *ring_scan_init(struct ring_scan *scan, const void *bytes, size_t size)
{
    *scan = (struct ring_scan){.fd = -1};
    return scan_all(scan, &(struct scanner){.bytes = size ? bytes : "", .size = size});
}

struct error *ring_scan_file(struct ring_scan *scan, int fd)
{
    *scan = (struct ring_scan){.fd = fd};
    struct stat status;
    if (fstat(fd, &status) != 0)
        return error_from_errno(errno, "its size is not known");
    CLEANUP(scanner_deinit)
    struct scanner scanner = {.fd = fd, .size = (uint64_t)status.st_size, .lanes = &scan->lanes};
    return scan_all(scan, &scanner);
}

bool ring_scan_fetch(const struct ring_scan *scan, const struct ring_block *block,
                     struct buffer *bytes)
{
    struct mshot_block_header header;
    size_t size = sizeof header + block->size;
    bytes->size = 0;
    if (pread(scan->fd, buffer_reserve(bytes, size), size,
              (off_t)(block->offset - sizeof header)) != (ssize_t)size)
        return false;
    bytes->size = size;
    struct scanner scanner = {
        .bytes = (const uint8_t *)bytes->data, .size = size, .bytes_left_to_check = size};
    struct candidate found;
    return examine(&scanner, 0, &found) && found.intact && found.block.sealed &&
           found.ring_id == scan->ring_id && found.block.size == block->size &&
           are_twins(&found, &(struct candidate){.block = *block});
}

void ring_scan_deinit(struct ring_scan *scan)
{
    VEC_FREE(&scan->blocks);
    arena_deinit(&scan->lanes);
}
