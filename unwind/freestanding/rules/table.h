/* All the rules of a module in one run of 32-bit words, for a walker that cannot compile them
 * itself. BPF programs include this.
 *
 * The code is divided into buckets. The words are, in this order:
 *   for each bucket and one more, the index of the first row that starts in it or later;
 *   the rows, each the index of its rule above the offset of its start in its bucket;
 *   the distinct rules, two words each.
 * Indexes count from the first word, and the first row starts where the first bucket does. */
#ifndef UNWIND_FREESTANDING_RULES_TABLE_H
#define UNWIND_FREESTANDING_RULES_TABLE_H

#include "unwind/freestanding/rule.h"

#define UNWIND_BUCKET_BITS     8
#define UNWIND_BUCKET_MASK     ((1u << UNWIND_BUCKET_BITS) - 1)
#define UNWIND_TABLE_MAX_WORDS (1u << (32 - UNWIND_BUCKET_BITS))

struct unwind_table_place {
    uint64_t start; /* the ELF's own address of the first bucket */
    uint32_t bucket_count;
    uint32_t first_word;
};

/* 1 if a <= b, for numbers below 2^63. The kernel's verifier follows both ways at every branch, so
 * a search must have none; the barrier keeps the compiler from putting one back. */
UNWIND_INLINE uint64_t unwind_at_most(uint64_t a, uint64_t b)
{
    uint64_t difference = a - b - 1;
    __asm__("" : "+r"(difference));
    return difference >> 63;
}

/* `mask` keeps every read inside `words`, whatever they hold. */
UNWIND_INLINE struct unwind_rule unwind_table_find(const uint32_t *words, uint32_t mask,
                                                   const struct unwind_table_place *place,
                                                   uint64_t address)
{
    uint64_t offset = address - place->start, bucket = offset >> UNWIND_BUCKET_BITS;
    if (bucket >= place->bucket_count)
        return (struct unwind_rule){.kind = UNWIND_RULE_NO_CFI};

    /* The row before the bucket's own covers its first bytes. */
    uint64_t first = place->first_word;
    uint64_t row = words[(first + bucket) & mask] - 1;
    uint64_t count = words[(first + bucket + 1) & mask] - row;
    for (int step = 0; step <= UNWIND_BUCKET_BITS && count > 1; step++) {
        uint64_t half = count / 2;
        uint32_t start = words[(first + row + half) & mask] & UNWIND_BUCKET_MASK;
        row += half * unwind_at_most(start, offset & UNWIND_BUCKET_MASK);
        count -= half;
    }
    uint64_t at = first + (words[(first + row) & mask] >> UNWIND_BUCKET_BITS);
    union {
        uint64_t bits;
        struct unwind_rule rule;
    } found = {words[at & mask] | (uint64_t)words[(at + 1) & mask] << 32};
    return found.rule;
}

#endif
