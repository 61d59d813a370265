/* What both sides of the column encoding remember of each thread's last sample of each event. */
#ifndef FORMATS_RING_HISTORY_H
#define FORMATS_RING_HISTORY_H

#include "base/intern.h"
#include "formats/ring/codec/content.h"

struct history_entry {
    uint64_t thread, event; /* the key */
    uint64_t time, weight;
    uint64_t extras[MSHOT_EXTRA_END];
    uint32_t caller_node; /* its stack without the innermost frame */
};

struct history {
    VEC(struct history_entry) entries;
    struct intern_index index;
    uint32_t recent[256]; /* by a few bits of the key: the entry that was last found with them */
};

/* A new entry is a copy of the one added before it, but for its time, which is that of the
 * `previous` sample (or NULL), and its stack, which is empty. */
static inline struct history_entry *history_of(struct history *history,
                                               const struct content_sample *sample,
                                               const struct content_sample *previous)
{
    uint32_t *recent =
        &history
             ->recent[(sample->thread + sample->event * UINT64_C(97)) % COUNT_OF(history->recent)];
    if (history->entries.count && history->entries.items[*recent].thread == sample->thread &&
        history->entries.items[*recent].event == sample->event)
        return &history->entries.items[*recent];
    struct history_entry entry =
        history->entries.count ? VEC_LAST(&history->entries) : (struct history_entry){0};
    entry.thread = sample->thread;
    entry.event = sample->event;
    entry.time = previous ? previous->time : 0;
    entry.caller_node = 0;
    *recent =
        INTERN(&history->index, &history->entries, &entry, offsetof(struct history_entry, time));
    return &history->entries.items[*recent];
}

/* What an extra is stored as a difference from. A precise PC lies close to the innermost frame. */
static inline uint64_t history_extra_base(const struct history_entry *entry, unsigned kind,
                                          uint64_t innermost)
{
    return kind == MSHOT_EXTRA_PRECISE_PC ? innermost : entry->extras[kind];
}

static inline void history_deinit(struct history *history)
{
    VEC_FREE(&history->entries);
    intern_index_deinit(&history->index);
}

#endif
