/* A hash table from any 64-bit key to a 64-bit value or a pointer. A zeroed one is empty. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map_entry {
    uint64_t key;
    union {
        uint64_t value;
        void *pointer;
    };
};

struct map {
    struct map_entry *entries;
    bool *used;
    size_t count, capacity;
};

/* Entries move at the next insertion or removal. */
struct map_entry *map_find(const struct map *map, uint64_t key); /* NULL if absent */
struct map_entry *map_insert(struct map *map, uint64_t key);     /* a new entry's value is 0 */
void *map_pointer(const struct map *map, uint64_t key);          /* NULL if absent */
bool map_remove(struct map *map, uint64_t key);

/* for (struct map_entry *e = NULL; (e = map_next(map, e));), in no order. */
struct map_entry *map_next(const struct map *map, const struct map_entry *previous);

void map_clear(struct map *map);
void map_deinit(struct map *map);

#endif
