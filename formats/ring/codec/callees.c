/* Which frames have followed each frame, commonest first. */
#include "formats/ring/codec/callees.h"

#include <string.h>

void callees_init(struct callees *callees)
{
    *callees = (struct callees){0};
    callees_site(callees, 0);
}

void callees_deinit(struct callees *callees)
{
    VEC_FREE(&callees->sites);
    intern_index_deinit(&callees->index);
    arena_deinit(&callees->arena);
}

uint32_t callees_site(struct callees *callees, uint64_t frame)
{
    struct site site = {.frame = frame};
    return INTERN(&callees->index, &callees->sites, &site, sizeof frame);
}

/* Adds an entry at the end. If the list is full, its last entry is replaced. */
static uint32_t extend(struct callees *callees, struct callee_list *list)
{
    if (list->count == CALLEES_MAX_RANKS)
        return list->count - 1;
    bool at_power_of_two = (list->count & (list->count - 1)) == 0;
    if (at_power_of_two) {
        struct callee *items =
            arena_alloc(&callees->arena, MAX_OF(1, list->count * 2) * sizeof *items);
        if (list->count)
            memcpy(items, list->items, list->count * sizeof *items);
        list->items = items;
    }
    return list->count++;
}

void callees_learn(struct callees *callees, uint32_t caller, bool leaf, uint32_t rank,
                   uint32_t site)
{
    struct callee_list *list = callees_of(callees, caller, leaf);
    struct callee callee = {site, 1};
    if (rank < list->count)
        callee.uses += list->items[rank].uses;
    else
        rank = extend(callees, list);
    for (; rank && list->items[rank - 1].uses <= callee.uses; rank--)
        list->items[rank] = list->items[rank - 1];
    list->items[rank] = callee;
    callees->sites.items[caller].latest = site;
}
