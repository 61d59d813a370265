/* Writes the samples of a block as columns. */
#include "formats/ring/codec/columns.h"

#include "formats/ring/codec/callees.h"
#include "formats/ring/codec/history.h"

/* How far apart frames may be for a varint of so many bytes. */
enum {
    ONE_BYTE = 1 << 7,
    TWO_BYTES = 1 << 14,
    FOUR_BYTES = 1 << 28
};

struct encoder {
    const struct content *content;
    struct buffer columns[COLUMN_END];
    struct callees callees;
    struct history history;
    VEC(uint64_t) frames, earlier_frames; /* outermost first */
};

static int compare_steps(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* The median time between a thread's samples, judged by the first few hundred. */
static uint64_t usual_time_step(const struct content *content)
{
    CLEANUP(history_deinit) struct history history = {0};
    AUTO_VEC VEC(uint64_t) steps = {0};
    for (size_t i = 0; i < MIN_OF(content->samples.count, 512); i++) {
        const struct content_sample *sample = &content->samples.items[i];
        struct history_entry *entry = history_of(&history, sample, i ? sample - 1 : NULL);
        VEC_PUSH(&steps, sample->time - entry->time);
        entry->time = sample->time;
    }
    VEC_SORT(&steps, compare_steps);
    return steps.count ? steps.items[steps.count / 2] : 0;
}

static void put(struct encoder *encoder, enum column column, uint64_t value)
{
    buffer_append_varint(&encoder->columns[column], value);
}

/* Spells out a frame that has not followed this caller yet, in the shortest way. */
static enum column_step put_new_follower(struct encoder *encoder, uint32_t caller, uint32_t site,
                                         bool known)
{
    const struct site *sites = encoder->callees.sites.items;
    uint64_t frame = sites[site].frame;
    uint32_t latest = sites[caller].latest;
    uint64_t near = zigzag_of(frame - sites[latest].frame),
             far = zigzag_of(frame - sites[caller].frame);
    if (latest && near < (known ? ONE_BYTE : TWO_BYTES)) {
        put(encoder, COLUMN_NEAR, near);
        return STEP_NEAR;
    }
    if (known) {
        put(encoder, COLUMN_KNOWN, site);
        return STEP_KNOWN;
    }
    if (far < FOUR_BYTES) {
        put(encoder, COLUMN_FAR, far);
        return STEP_FAR;
    }
    put(encoder, COLUMN_FAR, frame >> COLUMNS_OFFSET_BITS);
    put(encoder, COLUMN_FAR, frame & ((UINT64_C(1) << COLUMNS_OFFSET_BITS) - 1));
    return STEP_ABSOLUTE;
}

static uint32_t put_frame(struct encoder *encoder, uint32_t caller, uint64_t frame, bool leaf)
{
    size_t known_sites = encoder->callees.sites.count;
    uint32_t site = callees_site(&encoder->callees, frame), rank = 0;
    const struct callee_list *list = callees_of(&encoder->callees, caller, leaf);
    while (rank < list->count && list->items[rank].site != site)
        rank++;
    unsigned step = rank < list->count
                        ? STEP_RANK + rank
                        : put_new_follower(encoder, caller, site, site < known_sites);
    buffer_append_byte(&encoder->columns[leaf ? COLUMN_LEAVES : COLUMN_CALLS], (int)step);
    callees_learn(&encoder->callees, caller, leaf, rank, site);
    return site;
}

static uint64_t *unfold(const struct content *content, uint32_t node, uint64_t *frames)
{
    for (; node; node = content->nodes.items[node].parent)
        frames[content->nodes.items[node].depth - 1] = content->nodes.items[node].frame;
    return frames;
}

static void put_stack(struct encoder *encoder, struct history_entry *entry, uint32_t node)
{
    const struct content *content = encoder->content;
    const struct content_node *leaf = &content->nodes.items[node];
    size_t calls = content->nodes.items[leaf->parent].depth;
    size_t earlier_calls = content->nodes.items[entry->caller_node].depth;
    VEC_RESERVE(&encoder->frames, calls);
    VEC_RESERVE(&encoder->earlier_frames, earlier_calls);
    const uint64_t *frames = unfold(content, leaf->parent, encoder->frames.items);
    const uint64_t *earlier = unfold(content, entry->caller_node, encoder->earlier_frames.items);

    size_t level = 0;
    while (level < calls && level < earlier_calls && frames[level] == earlier[level])
        level++;
    put(encoder, COLUMN_DROPS, earlier_calls - level);
    uint32_t site = level ? callees_site(&encoder->callees, frames[level - 1]) : 0;
    for (; level < calls; level++)
        site = put_frame(encoder, site, frames[level], false);
    put(encoder, COLUMN_CALLS, STEP_END);
    if (node)
        put_frame(encoder, site, leaf->frame, true);
    else
        put(encoder, COLUMN_LEAVES, STEP_END);
    entry->caller_node = leaf->parent;
}

static void put_sample(struct encoder *encoder, const struct content_sample *sample,
                       const struct content_sample *previous, uint64_t time_step)
{
    struct history_entry *entry = history_of(&encoder->history, sample, previous);
    put(encoder, COLUMN_THREADS, zigzag_of(sample->thread - (previous ? previous->thread : 0)));
    put(encoder, COLUMN_KINDS,
        (uint64_t)sample->flags << COLUMNS_FLAGS_SHIFT |
            (uint64_t)sample->extra_mask << COLUMNS_EVENT_BITS | sample->event);
    put(encoder, COLUMN_TIMES, zigzag_of(sample->time - entry->time - time_step));
    put(encoder, COLUMN_WEIGHTS, zigzag_of(sample->weight - entry->weight));
    entry->time = sample->time;
    entry->weight = sample->weight;
    put_stack(encoder, entry, sample->node);

    uint64_t innermost = encoder->content->nodes.items[sample->node].frame;
    for (unsigned kind = 1; kind < MSHOT_EXTRA_END; kind++) {
        if (sample->extra_mask & 1u << kind) {
            put(encoder, COLUMN_EXTRAS,
                zigzag_of(sample->extras[kind] - history_extra_base(entry, kind, innermost)));
            entry->extras[kind] = sample->extras[kind];
        }
    }
}

void columns_encode(const struct content *content, struct buffer *out, struct column_ends *ends)
{
    struct encoder encoder = {.content = content};
    callees_init(&encoder.callees);
    uint64_t time_step = usual_time_step(content);
    for (size_t i = 0; i < content->samples.count; i++)
        put_sample(&encoder, &content->samples.items[i], i ? &content->samples.items[i - 1] : NULL,
                   time_step);

    buffer_append_byte(out, MSHOT_RECORD_COLUMNS);
    buffer_append_varint(out, COLUMNS_SAMPLE_COUNT << 1);
    buffer_append_varint(out, content->samples.count);
    buffer_append_varint(out, COLUMNS_TIME_STEP << 1);
    buffer_append_varint(out, time_step);
    for (unsigned column = COLUMN_FIRST; column < COLUMN_END; column++) {
        buffer_append_varint(out, column << 1 | 1);
        buffer_append_varint(out, encoder.columns[column].size);
        ends->offsets[column - 1] = out->size;
        buffer_append(out, encoder.columns[column].data, encoder.columns[column].size);
        buffer_deinit(&encoder.columns[column]);
    }
    buffer_append_byte(out, 0);
    ends->offsets[COLUMN_END - 1] = out->size;

    callees_deinit(&encoder.callees);
    history_deinit(&encoder.history);
    VEC_FREE(&encoder.frames);
    VEC_FREE(&encoder.earlier_frames);
}
