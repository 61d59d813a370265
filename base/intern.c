/* Numbers distinct values from 0 up. */
#include "base/intern.h"

#include <string.h>

#include "base/alloc.h"
#include "base/hash.h"

/* Empties and doubles the index if one more item would crowd it. */
static bool make_room(struct intern_index *index, size_t count)
{
    if (count * 2 < index->capacity)
        return false;
    free(index->slots);
    for (index->capacity = 64; count * 2 >= index->capacity;)
        index->capacity *= 2;
    index->slots = alloc_zeroed(index->capacity, sizeof *index->slots);
    return true;
}

static void place(struct intern_index *index, uint64_t hash, size_t number)
{
    size_t mask = index->capacity - 1, slot = hash & mask;
    while (index->slots[slot])
        slot = (slot + 1) & mask;
    index->slots[slot] = (uint32_t)number + 1;
}

void intern_index_grow(struct intern_index *index, const void *items, size_t count,
                       size_t item_size, size_t key_size)
{
    if (make_room(index, count))
        for (size_t i = 0; i < count; i++)
            place(index, hash_bytes((const char *)items + i * item_size, key_size), i);
}

void intern_index_deinit(struct intern_index *index)
{
    free(index->slots);
    *index = (struct intern_index){0};
}

uint32_t string_set_number(struct string_set *set, const char *text, size_t length)
{
    struct intern_index *index = &set->index;
    if (make_room(index, set->entries.count))
        for (size_t i = 0; i < set->entries.count; i++)
            place(index, set->entries.items[i].hash, i);

    uint32_t hash = (uint32_t)hash_bytes(text, length);
    size_t mask = index->capacity - 1, slot = hash & mask;
    for (; index->slots[slot]; slot = (slot + 1) & mask) {
        const struct string_entry *entry = &set->entries.items[index->slots[slot] - 1];
        if (entry->hash == hash && entry->length == length &&
            (!length || memcmp(entry->text, text, length) == 0))
            return index->slots[slot] - 1;
    }
    VEC_PUSH(&set->entries,
             (struct string_entry){arena_copy(&set->arena, text, length), (uint32_t)length, hash});
    index->slots[slot] = (uint32_t)set->entries.count;
    return index->slots[slot] - 1;
}

const char *string_set_add(struct string_set *set, const char *text, size_t length)
{
    uint32_t number = string_set_number(set, text, length);
    return set->entries.items[number].text;
}

void string_set_deinit(struct string_set *set)
{
    VEC_FREE(&set->entries);
    intern_index_deinit(&set->index);
    arena_deinit(&set->arena);
}
