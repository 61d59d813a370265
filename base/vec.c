/* Growing arrays. */
#include "base/vec.h"

#include <string.h>

#include "base/alloc.h"

void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    size_t grown = *capacity + *capacity / 2 + 8;
    *capacity = MAX_OF(wanted, grown);
    return alloc_resize(items, *capacity, item_size);
}

void vec_cleanup(void *vec)
{
    void *items; /* the first member of every VEC */
    memcpy(&items, vec, sizeof items);
    free(items);
}
