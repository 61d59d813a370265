/* A branch predictor. Each function learns the outcome, and tells whether it had guessed wrong. */
#ifndef KERNEL_SHIM_SIM_FREESTANDING_PREDICTOR_H
#define KERNEL_SHIM_SIM_FREESTANDING_PREDICTOR_H

#include <stdbool.h>
#include <stdint.h>

#define SIM_DIRECTION_BITS 16
#define SIM_TARGET_BITS    12

/* A zeroed one knows nothing. */
struct sim_predictor {
    uint32_t outcomes;                         /* of conditional branches; bit 0 is the latest */
    uint32_t path;                             /* a hash of the latest indirect targets */
    uint8_t leanings[1 << SIM_DIRECTION_BITS]; /* 0 and 1 guess "not taken"; 2 and 3, "taken" */
    uint64_t targets[1 << SIM_TARGET_BITS];
};

static inline uint32_t sim_predictor_hash(uint64_t address, unsigned bits)
{
    return (uint32_t)(address * 0x9e3779b97f4a7c15 >> (64 - bits));
}

/* The scheme known as gshare: the branch's address and the recent outcomes choose a counter. */
static inline bool sim_mispredicts_direction(struct sim_predictor *predictor, uint64_t pc,
                                             bool taken)
{
    uint32_t index = sim_predictor_hash(pc, SIM_DIRECTION_BITS) ^ predictor->outcomes;
    uint8_t *leaning = &predictor->leanings[index % sizeof(predictor->leanings)], old = *leaning;
    *leaning = old + (taken & (old < 3)) - (!taken & (old > 0));
    predictor->outcomes = predictor->outcomes << 1 | taken;
    return (old >= 2) != taken;
}

/* An indirect jump or call is expected to go where it last went after the same three targets. */
static inline bool sim_mispredicts_target(struct sim_predictor *predictor, uint64_t pc,
                                          uint64_t target)
{
    uint32_t index = sim_predictor_hash(pc, SIM_TARGET_BITS) ^ predictor->path;
    uint64_t *expected = &predictor->targets[index % (1 << SIM_TARGET_BITS)], old = *expected;
    *expected = target;
    predictor->path =
        predictor->path << SIM_TARGET_BITS / 3 ^ sim_predictor_hash(target, SIM_TARGET_BITS);
    return old != target;
}

#endif
