/* A hash table with linear probing. */
#include "base/map.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/hash.h"

/* The slot that holds `key`, or the free one where it belongs. */
static size_t probe(const struct map *map, uint64_t key)
{
    size_t mask = map->capacity - 1, slot = hash_u64(key) & mask;
    while (map->used[slot] && map->entries[slot].key != key)
        slot = (slot + 1) & mask;
    return slot;
}

static void grow(struct map *map)
{
    struct map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 16;
    map->entries = alloc_resize(NULL, map->capacity, sizeof *map->entries);
    map->used = alloc_zeroed(map->capacity, sizeof *map->used);
    for (struct map_entry *entry = NULL; (entry = map_next(&old, entry));) {
        size_t slot = probe(map, entry->key);
        map->entries[slot] = *entry;
        map->used[slot] = true;
    }
    map_deinit(&old);
}

struct map_entry *map_find(const struct map *map, uint64_t key)
{
    if (!map->count)
        return NULL;
    size_t slot = probe(map, key);
    return map->used[slot] ? &map->entries[slot] : NULL;
}

void *map_pointer(const struct map *map, uint64_t key)
{
    struct map_entry *entry = map_find(map, key);
    return entry ? entry->pointer : NULL;
}

struct map_entry *map_insert(struct map *map, uint64_t key)
{
    if (map->count * 3 >= map->capacity * 2)
        grow(map);
    size_t slot = probe(map, key);
    if (!map->used[slot]) {
        map->entries[slot] = (struct map_entry){.key = key};
        map->used[slot] = true;
        map->count++;
    }
    return &map->entries[slot];
}

bool map_remove(struct map *map, uint64_t key)
{
    struct map_entry *entry = map_find(map, key);
    if (!entry)
        return false;
    /* Pull back each later entry that the hole would cut off from its first slot. */
    size_t mask = map->capacity - 1, hole = (size_t)(entry - map->entries);
    for (size_t slot = (hole + 1) & mask; map->used[slot]; slot = (slot + 1) & mask) {
        size_t first = hash_u64(map->entries[slot].key) & mask;
        if (((slot - first) & mask) >= ((slot - hole) & mask)) {
            map->entries[hole] = map->entries[slot];
            hole = slot;
        }
    }
    map->used[hole] = false;
    map->count--;
    return true;
}

struct map_entry *map_next(const struct map *map, const struct map_entry *previous)
{
    size_t slot = previous ? (size_t)(previous - map->entries) + 1 : 0;
    for (; slot < map->capacity; slot++)
        if (map->used[slot])
            return &map->entries[slot];
    return NULL;
}

void map_clear(struct map *map)
{
    if (map->count)
        memset(map->used, 0, map->capacity * sizeof *map->used);
    map->count = 0;
}

void map_deinit(struct map *map)
{
    free(map->entries);
    free(map->used);
    *map = (struct map){0};
}
