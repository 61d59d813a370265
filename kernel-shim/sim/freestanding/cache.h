/* A set-associative cache that drops its least recently used entry. It serves as the TLB too. */
#ifndef KERNEL_SHIM_SIM_FREESTANDING_CACHE_H
#define KERNEL_SHIM_SIM_FREESTANDING_CACHE_H

#include <stdbool.h>
#include <stddef.h>

#include "kernel-shim/sim/freestanding/model.h"

/* A tag is the first address of its entry, and each set lists its tags from the most recently
 * used. So an access within the first of them changes nothing, and need not be reported. Zeroed
 * tags are empty, since no program can use the first page. */
struct sim_cache {
    uint64_t *tags;
    uint32_t sets, ways;
    uint8_t entry_bits;  /* an entry has 2^this bytes */
    uint8_t stride_bits; /* a set takes 2^this tags */
};

static inline struct sim_cache sim_cache_layout(struct sim_cache_shape shape, unsigned entry_bits)
{
    struct sim_cache cache = {.sets = shape.sets, .ways = shape.ways, .entry_bits = entry_bits};
    while (1u << cache.stride_bits < shape.ways)
        cache.stride_bits++;
    return cache;
}

/* The caller points `tags` at this many zeroed bytes. */
static inline size_t sim_cache_bytes(const struct sim_cache *cache)
{
    return ((size_t)cache->sets << cache->stride_bits) * sizeof(*cache->tags);
}

static inline uint64_t *sim_cache_set(const struct sim_cache *cache, uint64_t address)
{
    uint64_t entry = address >> cache->entry_bits, mask = cache->sets - 1;
    return cache->tags +
           ((cache->sets & mask ? entry % cache->sets : entry & mask) << cache->stride_bits);
}

static inline bool sim_cache_entry_misses(const struct sim_cache *cache, uint64_t tag)
{
    uint64_t *way = sim_cache_set(cache, tag), *end = way + cache->ways, newer = tag;
    do {
        uint64_t older = *way;
        *way = newer;
        if (older == tag)
            return false;
        newer = older;
    } while (++way < end);
    return true;
}

/* Makes an access that is no longer than an entry. True if any of its bytes was absent. */
static inline bool sim_cache_misses(const struct sim_cache *cache, uint64_t address, unsigned size)
{
    uint64_t mask = UINT64_MAX << cache->entry_bits;
    uint64_t first = address & mask, last = (address + size - 1) & mask;
    bool missed = sim_cache_entry_misses(cache, first);
    if (__builtin_expect(last != first, 0))
        missed |= sim_cache_entry_misses(cache, last);
    return missed;
}

#endif
