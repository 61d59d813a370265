/* Reads the samples of a block from columns. */
#include "formats/ring/codec/columns.h"

#include "formats/ring/codec/callees.h"
#include "formats/ring/codec/history.h"

enum {
    EXTRA_MASK_BITS = COLUMNS_FLAGS_SHIFT - COLUMNS_EVENT_BITS
};

struct decoder {
    struct content *content;
    struct cursor *columns;
    struct callees callees;
    struct history history;
};

static uint32_t take_new_follower(struct decoder *decoder, uint32_t caller, enum column_step step)
{
    struct cursor *columns = decoder->columns;
    const struct site *sites = decoder->callees.sites.items;
    uint64_t frame;
    if (step == STEP_KNOWN) {
        uint64_t site = cursor_varint(&columns[COLUMN_KNOWN]);
        if (site < decoder->callees.sites.count)
            return (uint32_t)site;
        columns[COLUMN_KNOWN].failed = true;
        return 0;
    }
    if (step == STEP_NEAR) {
        frame = sites[sites[caller].latest].frame + cursor_zigzag(&columns[COLUMN_NEAR]);
    } else if (step == STEP_FAR) {
        frame = sites[caller].frame + cursor_zigzag(&columns[COLUMN_FAR]);
    } else {
        frame = cursor_varint(&columns[COLUMN_FAR]) << COLUMNS_OFFSET_BITS;
        frame |= cursor_varint(&columns[COLUMN_FAR]);
    }
    return callees_site(&decoder->callees, frame);
}

/* Moves `site` and `node` one frame inwards; false at the end of the calls or the leaf. */
static bool take_frame(struct decoder *decoder, uint32_t *site, uint32_t *node, bool leaf)
{
    struct cursor *steps = &decoder->columns[leaf ? COLUMN_LEAVES : COLUMN_CALLS];
    uint32_t step = cursor_byte(steps), caller = *site;
    const struct callee_list *list = callees_of(&decoder->callees, caller, leaf);
    steps->failed |= step >= STEP_RANK + list->count;
    if (step == STEP_END || steps->failed)
        return false;

    uint32_t rank = step >= STEP_RANK ? step - STEP_RANK : list->count;
    *site = step >= STEP_RANK ? list->items[rank].site : take_new_follower(decoder, caller, step);
    callees_learn(&decoder->callees, caller, leaf, rank, *site);
    *node = content_push(decoder->content, *node, decoder->callees.sites.items[*site].frame, steps);
    return true;
}

static uint32_t take_stack(struct decoder *decoder, struct history_entry *entry)
{
    struct cursor *drops = &decoder->columns[COLUMN_DROPS];
    uint32_t node = content_pop(decoder->content, entry->caller_node, cursor_varint(drops), drops);
    uint32_t site = callees_site(&decoder->callees, decoder->content->nodes.items[node].frame);
    while (take_frame(decoder, &site, &node, false))
        continue;
    entry->caller_node = node;
    take_frame(decoder, &site, &node, true);
    return node;
}

static struct content_sample take_sample(struct decoder *decoder,
                                         const struct content_sample *previous, uint64_t time_step)
{
    struct cursor *columns = decoder->columns;
    uint64_t kind = cursor_varint(&columns[COLUMN_KINDS]);
    struct content_sample sample = {
        .thread = (previous ? previous->thread : 0) + cursor_zigzag(&columns[COLUMN_THREADS]),
        .event = (uint8_t)kind,
        .extra_mask = (uint8_t)(kind >> COLUMNS_EVENT_BITS),
        .flags = (uint32_t)(kind >> COLUMNS_FLAGS_SHIFT),
    };
    struct history_entry *entry = history_of(&decoder->history, &sample, previous);
    sample.time = entry->time += time_step + cursor_zigzag(&columns[COLUMN_TIMES]);
    sample.weight = entry->weight += cursor_zigzag(&columns[COLUMN_WEIGHTS]);
    sample.node = take_stack(decoder, entry);

    uint64_t innermost = decoder->content->nodes.items[sample.node].frame;
    for (unsigned extra = 1; sample.extra_mask && extra < EXTRA_MASK_BITS; extra++) {
        uint64_t difference =
            sample.extra_mask & 1u << extra ? cursor_zigzag(&columns[COLUMN_EXTRAS]) : 0;
        if (sample.extra_mask & 1u << extra && extra < MSHOT_EXTRA_END)
            sample.extras[extra] = entry->extras[extra] =
                history_extra_base(entry, extra, innermost) + difference;
    }
    return sample;
}

static bool any_failed(const struct cursor *columns)
{
    bool failed = false;
    for (unsigned column = COLUMN_FIRST; column < COLUMN_END; column++)
        failed |= columns[column].failed;
    return failed;
}

bool columns_decode(struct content *content, const struct content_record *record)
{
    struct record_fields fields;
    record_read_fields(record, &fields);
    uint64_t count = fields.numbers[COLUMNS_SAMPLE_COUNT];
    if (count > MSHOT_MAX_BLOCK_SAMPLES)
        return false;

    struct decoder decoder = {.content = content, .columns = fields.bytes};
    callees_init(&decoder.callees);
    for (uint64_t i = 0; i < count && !any_failed(fields.bytes); i++)
        VEC_PUSH(&content->samples, take_sample(&decoder, i ? &VEC_LAST(&content->samples) : NULL,
                                                fields.numbers[COLUMNS_TIME_STEP]));
    callees_deinit(&decoder.callees);
    history_deinit(&decoder.history);
    return !any_failed(fields.bytes);
}
