/* Reads the samples of a block from columns. */
#include "formats/ring/codec/columns.h"

#include "formats/ring/codec/callees.h"
#include "formats/ring/codec/history.h"

enum {
    SAMPLES_BETWEEN_CHECKS = 64 /* a column that has failed gives zeros, which do no harm */
};

struct decoder {
    struct content *content;
    struct cursor *columns;
    struct callees callees;
    struct history history;
    VEC(uint32_t) node_sites;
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

static uint32_t add_node(struct decoder *decoder, uint32_t parent, uint32_t site,
                         struct cursor *steps)
{
    uint32_t node =
        content_push(decoder->content, parent, decoder->callees.sites.items[site].frame, steps);
    VEC_RESERVE(&decoder->node_sites, (size_t)node + 1);
    decoder->node_sites.items[node] = site;
    return node;
}

/* Moves `site` and `node` one frame inwards; false at the end of the calls or the leaf. A step that
 * was taken from the same node before leads to the same node, so stacks that recur add none. */
__attribute__((always_inline)) static inline bool
take_frame(struct decoder *decoder, uint32_t *site, uint32_t *node, bool leaf)
{
    struct cursor *steps = &decoder->columns[leaf ? COLUMN_LEAVES : COLUMN_CALLS];
    uint32_t step = cursor_byte(steps), caller = *site;
    if (step == STEP_END)
        return false;
    const struct callee_list *list = callees_of(&decoder->callees, caller, leaf);
    if (step >= STEP_RANK + list->count) {
        steps->failed = true;
        return false;
    }

    uint32_t rank = step >= STEP_RANK ? step - STEP_RANK : list->count;
    *site = step >= STEP_RANK ? list->items[rank].site : take_new_follower(decoder, caller, step);
    struct callee *callee = callees_learn(&decoder->callees, caller, leaf, rank, *site);
    if (!callee->node || callee->parent != *node) {
        callee->parent = *node;
        callee->node = add_node(decoder, *node, *site, steps);
    }
    *node = callee->node;
    return true;
}

static uint32_t take_stack(struct decoder *decoder, struct history_entry *entry)
{
    struct cursor *drops = &decoder->columns[COLUMN_DROPS];
    uint32_t node = content_pop(decoder->content, entry->caller_node, cursor_varint(drops), drops);
    uint32_t site = node ? decoder->node_sites.items[node] : 0;
    while (take_frame(decoder, &site, &node, false))
        continue;
    entry->caller_node = node;
    take_frame(decoder, &site, &node, true);
    return node;
}

static void take_sample(struct decoder *decoder, struct content_sample *sample,
                        const struct content_sample *previous, uint64_t time_step)
{
    struct cursor *columns = decoder->columns;
    uint64_t kind = cursor_varint(&columns[COLUMN_KINDS]);
    sample->thread = (previous ? previous->thread : 0) + cursor_zigzag(&columns[COLUMN_THREADS]);
    sample->event = (uint8_t)kind;
    sample->extra_mask = (uint8_t)(kind >> COLUMNS_EVENT_BITS);
    sample->flags = (uint32_t)(kind >> COLUMNS_FLAGS_SHIFT);
    struct history_entry *entry = history_of(&decoder->history, sample, previous);
    sample->time = entry->time += time_step + cursor_zigzag(&columns[COLUMN_TIMES]);
    sample->weight = entry->weight += cursor_zigzag(&columns[COLUMN_WEIGHTS]);
    sample->node = take_stack(decoder, entry);

    for (unsigned mask = sample->extra_mask & ~1u; mask; mask &= mask - 1) {
        unsigned extra = (unsigned)__builtin_ctz(mask);
        uint64_t difference = cursor_zigzag(&columns[COLUMN_EXTRAS]);
        uint64_t innermost = decoder->content->nodes.items[sample->node].frame;
        if (extra < MSHOT_EXTRA_END)
            sample->extras[extra] = entry->extras[extra] =
                history_extra_base(entry, extra, innermost) + difference;
    }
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
    for (uint64_t i = 0; i < count && (i % SAMPLES_BETWEEN_CHECKS || !any_failed(fields.bytes));
         i++) {
        VEC_RESERVE(&content->samples, content->samples.count + 1);
        struct content_sample *sample = &content->samples.items[content->samples.count++];
        take_sample(&decoder, sample, i ? sample - 1 : NULL, fields.numbers[COLUMNS_TIME_STEP]);
    }
    VEC_FREE(&decoder.node_sites);
    callees_deinit(&decoder.callees);
    history_deinit(&decoder.history);
    return !any_failed(fields.bytes);
}
