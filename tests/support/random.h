/* Seeded random numbers for property tests: the same on every run and machine. */
#ifndef TESTS_SUPPORT_RANDOM_H
#define TESTS_SUPPORT_RANDOM_H

#include <stdint.h>

#include "base/hash.h"

/* `state` starts as any seed. */
static inline uint64_t random_next(uint64_t *state)
{
    return hash_u64(*state += 0x9e3779b97f4a7c15);
}

static inline uint64_t random_below(uint64_t *state, uint64_t bound)
{
    return random_next(state) % bound;
}

#endif
