/* Finds a ring's intact blocks in any bytes: a file, live or closed, or a dump of memory. */
#ifndef FORMATS_RING_SCAN_H
#define FORMATS_RING_SCAN_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/vec.h"
#include "formats/ring/codec/summary.h"
#include "formats/ring/freestanding/layout.h"

struct ring_block {
    uint32_t sequence;
    uint16_t writer;
    bool sealed;            /* else it is a lane */
    const uint8_t *payload; /* a zstd frame if sealed, else records; in the scanned bytes */
    size_t size;
    uint64_t offset;            /* of the payload, which is NULL if it is still in the file */
    struct block_summary label; /* it has no flags if there is none */
};

struct ring_scan {
    bool has_header; /* blocks stand alone, so it may be missing */
    uint32_t ring_id;
    unsigned version, word_bytes;
    bool big_endian, closed;
    uint64_t capacity, total_samples;
    uint32_t overwritten_blocks, total_blocks;
    uint32_t bad_blocks;           /* seen to fail their checksum, with no intact twin */
    bool has_other_rings;          /* intact blocks of another ring were passed over */
    VEC(struct ring_block) blocks; /* by writer, then sequence; no duplicates */
    int fd;                        /* that holds the payloads that are NULL; it is the caller's */
    struct arena lanes;            /* the copies of that file's */
};

/* Whether the bytes begin as a recording does, of any version. */
bool ring_has_signature(const void *bytes, size_t size);

/* Whether any header of a ring or a block may begin in the bytes, intact or not. */
bool ring_has_traces(const void *bytes, size_t size);

/* Takes the ring of the first valid header, or failing that of the first intact block. Fails if
 * there is neither, or if the version is newer than ours. Takes time in proportion to `size`. */
struct error *ring_scan_init(struct ring_scan *scan, const void *bytes, size_t size) MUST_USE;

/* The same for a regular file, whose sealed blocks stay in it. Those that have an intact label are
 * not even read, so they may yet prove damaged. */
struct error *ring_scan_file(struct ring_scan *scan, int fd) MUST_USE;

/* Reads such a block, with its header, into `bytes`. False unless it is there and intact. */
bool ring_scan_fetch(const struct ring_scan *scan, const struct ring_block *block,
                     struct buffer *bytes);

void ring_scan_deinit(struct ring_scan *scan);

/* Appends a recording of just those blocks, which `zstd -t` accepts. It still tells what was
 * damaged or overwritten, and counts as closed cleanly if `scan->closed`. */
void ring_scan_write(const struct ring_scan *scan, struct buffer *out);

/* Appends a block of `records`, numbered `sequence` of `writer`, to such a recording. */
void ring_append_block(struct buffer *out, uint32_t ring_id, uint16_t writer, uint32_t sequence,
                       const void *records, size_t size);

/* Writers from this number up hold what was added to a recording afterwards, such as names. */
#define RING_FIRST_ANNEX_WRITER 0xff00

#endif
