/* Valgrind's ordered set, for items that begin with a range of addresses and do not overlap. */
#ifndef SAMPLER_SIM_TOOL_RANGES_H
#define SAMPLER_SIM_TOOL_RANGES_H

#include "kernel-shim/sim/valgrind/valgrind.h"

struct address_range {
    uint64_t start, end;
};

/* Ranges that overlap are equal, so a range is the key of any item that it touches. */
static inline Word address_ranges_compare(const void *key, const void *item)
{
    struct address_range a, b;
    __builtin_memcpy(&a, key, sizeof(a));
    __builtin_memcpy(&b, item, sizeof(b));
    /* In this order, the key of the very last address, whose end wraps to 0, is above all. */
    return a.start >= b.end ? 1 : -(a.end <= b.start);
}

static inline OSet *address_ranges_new(size_t item_bytes)
{
    const size_t items_in_pool = 256;
    return VG_(OSetGen_Create_With_Pool)(0, address_ranges_compare, VG_(malloc), COST_CENTRE,
                                         VG_(free), items_in_pool, item_bytes);
}

static inline void *address_ranges_find(const OSet *set, uint64_t address)
{
    return VG_(OSetGen_Lookup)(set, &(struct address_range){address, address + 1});
}

#endif
