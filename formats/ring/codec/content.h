/* The content of one block, taken apart: the same whether it was stored as rows or as columns. */
#ifndef FORMATS_RING_CONTENT_H
#define FORMATS_RING_CONTENT_H

#include "base/vec.h"
#include "formats/ring/codec/field.h"
#include "formats/ring/freestanding/layout.h"
#include "formats/ring/freestanding/records.h"

/* A stack is its innermost node. Node 0 is the empty stack. */
struct content_node {
    uint64_t frame;
    uint32_t parent, depth;
};

struct content_sample {
    uint64_t time; /* in ticks since the block's base time */
    uint64_t thread, weight;
    uint32_t node, flags;
    uint16_t event;
    uint16_t extra_mask; /* bit N: extras[N] is there */
    uint64_t extras[MSHOT_EXTRA_END];
};

/* Any record but a row or columns. */
struct content_record {
    enum mshot_record_type type;
    size_t samples_before;
    const uint8_t *bytes; /* from its type to its closing zero, in the parsed bytes */
    size_t size;
};

struct content {
    VEC(struct content_node) nodes;
    VEC(struct content_sample) samples;
    VEC(struct content_record) records;
};

/* Replaces what `content` held, which may be zeroed. False if the bytes break the format. */
bool content_parse(struct content *content, const void *bytes, size_t size);

/* The same with no samples, which is much quicker. */
bool content_parse_records(struct content *content, const void *bytes, size_t size);
void content_deinit(struct content *content);

/* For the two decoders. Each marks `cursor` failed if the step is impossible or past a limit. */
uint32_t content_pop(const struct content *content, uint32_t node, uint64_t count,
                     struct cursor *cursor);
uint32_t content_push(struct content *content, uint32_t node, uint64_t frame,
                      struct cursor *cursor);

enum {
    RECORD_KNOWN_FIELDS = 16
};

/* A record's fields by number: the last of each, and zeros for those absent. */
struct record_fields {
    uint64_t numbers[RECORD_KNOWN_FIELDS];
    struct cursor bytes[RECORD_KNOWN_FIELDS];
    uint32_t present; /* bit N: field N */
};

void record_read_fields(const struct content_record *record, struct record_fields *fields);

static inline struct cursor record_cursor(const struct content_record *record)
{
    return cursor_over(record->bytes + 1, record->size - 1);
}

#endif
