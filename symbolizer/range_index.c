/* Finds the address ranges that hold an address. */
#include "symbolizer/range_index.h"

#include "base/search.h"

void range_index_add(struct range_index *index, uint64_t start, uint64_t end, uint64_t value)
{
    if (start < end)
        VEC_PUSH(&index->ranges, (struct indexed_range){start, end, 0, value});
}

static int worst_first(const void *left, const void *right)
{
    const struct indexed_range *a = left, *b = right;
    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    return a->end != b->end ? COMPARE(b->end, a->end) : COMPARE(b->value, a->value);
}

void range_index_sort(struct range_index *index)
{
    uint64_t reach = 0;
    VEC_SORT(&index->ranges, worst_first);
    VEC_FOREACH(range, &index->ranges)
        range->reach = reach = MAX_OF(reach, range->end);
}

const struct indexed_range *range_index_find(const struct range_index *index, uint64_t address,
                                             const struct indexed_range *previous)
{
    const struct indexed_range *ranges = index->ranges.items;
    size_t left =
        previous ? (size_t)(previous - ranges) : SEARCH_COUNT_UP_TO(&index->ranges, start, address);
    while (left-- && ranges[left].reach > address)
        if (ranges[left].end > address)
            return &ranges[left];
    return NULL;
}

uint64_t range_index_reach(const struct range_index *index, uint64_t address)
{
    const struct indexed_range *last = SEARCH_LAST_UP_TO(&index->ranges, start, address);
    return last ? last->reach : 0;
}

void range_index_deinit(struct range_index *index)
{
    VEC_FREE(&index->ranges);
}
