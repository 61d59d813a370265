/* Finds the address ranges that hold an address. They may overlap. A zeroed index is empty. */
#ifndef SYMBOLIZER_RANGE_INDEX_H
#define SYMBOLIZER_RANGE_INDEX_H

#include <stdint.h>

#include "base/vec.h"

struct indexed_range {
    uint64_t start, end;
    uint64_t reach; /* the greatest end of this and all before it */
    uint64_t value;
};

struct range_index {
    VEC(struct indexed_range) ranges;
};

/* An empty range is dropped. Sort after adding and before finding. */
void range_index_add(struct range_index *index, uint64_t start, uint64_t end, uint64_t value);
void range_index_sort(struct range_index *index);

/* The best range that holds `address`, or with `previous` the next best; NULL if there is none.
 * Best is the one that starts last, then the shortest, then that of the lowest value. */
const struct indexed_range *range_index_find(const struct range_index *index, uint64_t address,
                                             const struct indexed_range *previous);

/* The greatest end of the ranges that start at or before `address`, or 0. */
uint64_t range_index_reach(const struct range_index *index, uint64_t address);

void range_index_deinit(struct range_index *index);

#endif
