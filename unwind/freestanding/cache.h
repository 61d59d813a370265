/* A fixed table of compiled rules. Any number of threads and signal handlers may use it at once:
 * nobody waits, and an entry that is half written reads as a miss. */
#ifndef UNWIND_FREESTANDING_CACHE_H
#define UNWIND_FREESTANDING_CACHE_H

#include <stdbool.h>
#include <stddef.h>

#include "unwind/freestanding/rule.h"

/* Holds 65,536 rules. The busiest compilers use about a third of that. */
#define UNWIND_CACHE_DEFAULT_BYTES ((size_t)1 << 20)

#define UNWIND_CACHE_WAYS 2

struct unwind_cache_entry {
    uint64_t seal; /* the key, mixed with the rule so that the two only match as a pair */
    uint64_t rule;
};

struct unwind_cache {
    struct unwind_cache_entry *entries;
    size_t set_mask;
};

/* `memory` is zeroed, aligned to 8 bytes, at least 32 bytes long, and stays the caller's. */
static inline void unwind_cache_init(struct unwind_cache *cache, void *memory, size_t size)
{
    size_t sets = 1;
    while (2 * sets * UNWIND_CACHE_WAYS * sizeof(*cache->entries) <= size)
        sets *= 2;
    cache->entries = memory;
    cache->set_mask = sets - 1;
}

static inline uint64_t unwind_cache_seal(uint64_t key, uint64_t rule)
{
    return key ^ rule * 0x9e3779b97f4a7c15;
}

static inline struct unwind_cache_entry *unwind_cache_set(const struct unwind_cache *cache,
                                                          uint64_t key)
{
    return cache->entries + (key & cache->set_mask) * UNWIND_CACHE_WAYS;
}

/* `key` is the module's cache_key plus the ELF's own address. */
static inline bool unwind_cache_find(const struct unwind_cache *cache, uint64_t key,
                                     struct unwind_rule *rule)
{
    const struct unwind_cache_entry *set = unwind_cache_set(cache, key);
    for (int way = 0; way < UNWIND_CACHE_WAYS; way++) {
        uint64_t bits = __atomic_load_n(&set[way].rule, __ATOMIC_RELAXED);
        uint64_t seal = __atomic_load_n(&set[way].seal, __ATOMIC_RELAXED);
        if (__builtin_expect(seal == unwind_cache_seal(key, bits) && bits, 1)) {
            __builtin_memcpy(rule, &bits, sizeof(bits));
            return true;
        }
    }
    return false;
}

static inline void unwind_cache_add(const struct unwind_cache *cache, uint64_t key,
                                    struct unwind_rule rule)
{
    struct unwind_cache_entry *set = unwind_cache_set(cache, key);
    for (int way = UNWIND_CACHE_WAYS - 1; way > 0; way--) {
        uint64_t older = __atomic_load_n(&set[way - 1].rule, __ATOMIC_RELAXED);
        uint64_t seal = __atomic_load_n(&set[way - 1].seal, __ATOMIC_RELAXED);
        __atomic_store_n(&set[way].rule, older, __ATOMIC_RELAXED);
        __atomic_store_n(&set[way].seal, seal, __ATOMIC_RELAXED);
    }
    uint64_t bits;
    __builtin_memcpy(&bits, &rule, sizeof(bits));
    __atomic_store_n(&set->rule, bits, __ATOMIC_RELAXED);
    __atomic_store_n(&set->seal, unwind_cache_seal(key, bits), __ATOMIC_RELAXED);
}

#endif
