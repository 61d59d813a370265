/* The samples of a block as columns, which compress to a third of what rows do. */
#ifndef FORMATS_RING_COLUMNS_H
#define FORMATS_RING_COLUMNS_H

#include "base/buffer.h"
#include "formats/ring/codec/content.h"

/* The fields of the record. docs/format.md says what each holds. */
enum column {
    COLUMNS_SAMPLE_COUNT = 1,
    COLUMNS_TIME_STEP = 2,
    COLUMN_THREADS = 3,
    COLUMN_KINDS = 4,
    COLUMN_TIMES = 5,
    COLUMN_WEIGHTS = 6,
    COLUMN_EXTRAS = 7,
    COLUMN_DROPS = 8,
    COLUMN_CALLS = 9,
    COLUMN_LEAVES = 10,
    COLUMN_NEAR = 11,
    COLUMN_KNOWN = 12,
    COLUMN_FAR = 13,
    COLUMN_END,
    COLUMN_FIRST = COLUMN_THREADS,
};

/* A byte of the calls or the leaves column. */
enum column_step {
    STEP_END,      /* no more calls; as a leaf, an empty stack */
    STEP_NEAR,     /* a difference from the caller's latest callee */
    STEP_KNOWN,    /* a site by its number */
    STEP_FAR,      /* a difference from the caller */
    STEP_ABSOLUTE, /* the frame's top 16 bits, and the rest */
    STEP_RANK,     /* and up: a rank among the caller's callees */
};

enum {
    COLUMNS_EVENT_BITS = 8, /* a kind is flags << 16 | extra mask << 8 | event */
    COLUMNS_FLAGS_SHIFT = 16,
    COLUMNS_OFFSET_BITS = 48,
};

/* Where each column of an encoded record ends. A compressor does best to begin afresh there. */
struct column_ends {
    size_t offsets[COLUMN_END];
};

/* Appends one record that holds all the samples of `content`. */
void columns_encode(const struct content *content, struct buffer *out, struct column_ends *ends);

/* Appends the record's samples to `content`. False if it breaks the format. */
bool columns_decode(struct content *content, const struct content_record *record);

#endif
