/* Numbers distinct values from 0 up, in the order of their first appearance. */
#ifndef BASE_INTERN_H
#define BASE_INTERN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/arena.h"
#include "base/hash.h"
#include "base/vec.h"

/* Finds the items of an array that the caller keeps. A zeroed one is empty. */
struct intern_index {
    uint32_t *slots; /* an item's number plus one, or 0 */
    size_t capacity;
};

void intern_index_grow(struct intern_index *index, const void *items, size_t count,
                       size_t item_size, size_t key_size);
void intern_index_deinit(struct intern_index *index);

/* Returns the number of the item among the first `count` whose first `key_size` bytes are those
 * of `key`, so a key has no padding. If there is none it returns `count`, and the caller must
 * append the item. Inlined, since constant sizes halve its cost. */
__attribute__((always_inline)) static inline uint32_t
intern_index_find(struct intern_index *index, const void *items, size_t count, size_t item_size,
                  const void *key, size_t key_size)
{
    if (count * 2 >= index->capacity)
        intern_index_grow(index, items, count, item_size, key_size);
    size_t mask = index->capacity - 1, slot = hash_bytes(key, key_size) & mask;
    for (; index->slots[slot]; slot = (slot + 1) & mask) {
        uint32_t number = index->slots[slot] - 1;
        if (memcmp((const char *)items + number * item_size, key, key_size) == 0)
            return number;
    }
    index->slots[slot] = (uint32_t)count + 1;
    return (uint32_t)count;
}

/* The number of `*item` in the VEC `v`, to which it is added if new. */
#define INTERN(index, v, item, key_size)                                                           \
    ({                                                                                             \
        uint32_t number_ =                                                                         \
            intern_index_find(index, (v)->items, (v)->count, sizeof(*(v)->items), item, key_size); \
        if (number_ == (v)->count)                                                                 \
            VEC_PUSH(v, *(item));                                                                  \
        number_;                                                                                   \
    })

struct string_entry {
    const char *text;
    uint32_t length, hash;
};

/* Strings, each kept once at an address that stays: equal strings are the same pointer. */
struct string_set {
    VEC(struct string_entry) entries;
    struct intern_index index;
    struct arena arena;
};

uint32_t string_set_number(struct string_set *set, const char *text, size_t length);
const char *string_set_add(struct string_set *set, const char *text, size_t length);
void string_set_deinit(struct string_set *set);

#endif
