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

uint32_t callees_extend(struct callees *callees, struct callee_list *list)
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
