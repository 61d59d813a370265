/* Takes a block's records apart, and decodes its rows. */
#include "formats/ring/codec/content.h"

#include "formats/ring/codec/columns.h"

struct row_decoder {
    struct content_sample previous;
    uint64_t time_step;
};

uint32_t content_pop(const struct content *content, uint32_t node, uint64_t count,
                     struct cursor *cursor)
{
    if (count > content->nodes.items[node].depth) {
        cursor->failed = true;
        return 0;
    }
    while (count--)
        node = content->nodes.items[node].parent;
    return node;
}

uint32_t content_push(struct content *content, uint32_t node, uint64_t frame, struct cursor *cursor)
{
    uint32_t depth = content->nodes.items[node].depth + 1;
    cursor->failed |= depth > MSHOT_MAX_DEPTH;
    VEC_PUSH(&content->nodes, (struct content_node){frame, node, depth});
    return (uint32_t)content->nodes.count - 1;
}

static void parse_extras(struct content_sample *sample, struct cursor *cursor)
{
    for (uint64_t count = cursor_varint(cursor); count && !cursor->failed; count--) {
        uint64_t kind = cursor_varint(cursor), value = cursor_varint(cursor);
        if (kind && kind < MSHOT_EXTRA_END) {
            sample->extra_mask |= 1u << kind;
            sample->extras[kind] = value;
        }
    }
}

static void parse_row(struct content *content, struct row_decoder *decoder, unsigned parts,
                      struct cursor *cursor)
{
    struct content_sample *sample = &decoder->previous;
    if (parts & MSHOT_ROW_TIME_STEP)
        decoder->time_step = cursor_zigzag(cursor);
    sample->time += decoder->time_step;
    if (parts & MSHOT_ROW_THREAD)
        sample->thread = cursor_varint(cursor);
    if (parts & MSHOT_ROW_EVENT) {
        uint64_t event = cursor_varint(cursor);
        cursor->failed |= event >= MSHOT_MAX_EVENTS;
        sample->event = (uint16_t)event;
    }
    if (parts & MSHOT_ROW_WEIGHT)
        sample->weight = cursor_varint(cursor);
    if (parts & MSHOT_ROW_FLAGS)
        sample->flags = (uint32_t)cursor_varint(cursor);
    sample->extra_mask = 0;
    if (parts & MSHOT_ROW_EXTRAS)
        parse_extras(sample, cursor);
    if (!(parts & MSHOT_ROW_SAME_STACK)) {
        uint32_t node = content_pop(content, sample->node, cursor_varint(cursor), cursor);
        for (uint64_t count = cursor_varint(cursor); count && !cursor->failed; count--)
            node = content_push(content, node,
                                content->nodes.items[node].frame + cursor_zigzag(cursor), cursor);
        sample->node = node;
    }
    VEC_PUSH(&content->samples, *sample);
}

static void parse_record(struct content *content, struct cursor *cursor, bool with_columns)
{
    struct content_record record = {.bytes = cursor->at, .samples_before = content->samples.count};
    record.type = cursor_byte(cursor);
    for (struct field field; cursor_field(cursor, &field);)
        continue;
    record.size = (size_t)(cursor->at - record.bytes);
    if (cursor->failed)
        return;
    if (record.type == MSHOT_RECORD_COLUMNS)
        cursor->failed = with_columns && !columns_decode(content, &record);
    else
        VEC_PUSH(&content->records, record);
}

static bool parse(struct content *content, const void *bytes, size_t size, bool with_columns)
{
    content->nodes.count = content->samples.count = content->records.count = 0;
    VEC_PUSH(&content->nodes, (struct content_node){0});

    struct cursor cursor = cursor_over(bytes, size);
    struct row_decoder decoder = {0};
    while (cursor_has_more(&cursor)) {
        if (*cursor.at & MSHOT_RECORD_ROW)
            parse_row(content, &decoder, cursor_byte(&cursor), &cursor);
        else
            parse_record(content, &cursor, with_columns);
        cursor.failed |= content->samples.count > MSHOT_MAX_BLOCK_SAMPLES ||
                         content->records.count > MSHOT_MAX_BLOCK_SAMPLES;
    }
    return !cursor.failed;
}

bool content_parse(struct content *content, const void *bytes, size_t size)
{
    return parse(content, bytes, size, true);
}

bool content_parse_records(struct content *content, const void *bytes, size_t size)
{
    if (!parse(content, bytes, size, false))
        return false;
    content->samples.count = 0;
    content->nodes.count = 1;
    VEC_FOREACH(record, &content->records)
        record->samples_before = 0;
    return true;
}

void content_deinit(struct content *content)
{
    VEC_FREE(&content->nodes);
    VEC_FREE(&content->samples);
    VEC_FREE(&content->records);
}

void record_read_fields(const struct content_record *record, struct record_fields *fields)
{
    *fields = (struct record_fields){0};
    struct cursor cursor = record_cursor(record);
    for (struct field field; cursor_field(&cursor, &field);) {
        if (field.number >= RECORD_KNOWN_FIELDS)
            continue;
        fields->present |= 1u << field.number;
        if (field.bytes)
            fields->bytes[field.number] = cursor_over(field.bytes, field.value);
        else
            fields->numbers[field.number] = field.value;
    }
}
