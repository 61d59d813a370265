/* Growing arrays. A zeroed one is empty; growth moves the items. */
#ifndef BASE_VEC_H
#define BASE_VEC_H

#include <stdlib.h>

#include "base/macros.h"

#define VEC(type)                                                                                  \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

/* Returns `items` with room for at least `wanted`, and updates `capacity`. */
void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

/* Each macro takes a pointer to the array, and evaluates it more than once. */
#define VEC_RESERVE(v, wanted)                                                                     \
    ((wanted) > (v)->capacity ? (void)((v)->items = vec_grow((v)->items, &(v)->capacity, (wanted), \
                                                             sizeof(*(v)->items)))                 \
                              : (void)0)

/* The value may be computed from the array itself. */
#define VEC_PUSH(v, ...)                                                                           \
    do {                                                                                           \
        __typeof__(*(v)->items) pushed_ = (__VA_ARGS__);                                           \
        VEC_RESERVE(v, (v)->count + 1);                                                            \
        (v)->items[(v)->count++] = pushed_;                                                        \
    } while (0)

#define VEC_LAST(v) ((v)->items[(v)->count - 1])

#define VEC_FOREACH(item, v)                                                                       \
    for (__auto_type item = (v)->items; item && item < (v)->items + (v)->count; item++)

#define VEC_SORT(v, compare)                                                                       \
    ((v)->count ? qsort((v)->items, (v)->count, sizeof(*(v)->items), compare) : (void)0)

#define VEC_FREE(v) (free((v)->items), (v)->items = NULL, (void)((v)->count = (v)->capacity = 0))

/* For a local array: AUTO_VEC VEC(int) numbers = {0}; */
void vec_cleanup(void *vec);
#define AUTO_VEC CLEANUP(vec_cleanup)

#endif
