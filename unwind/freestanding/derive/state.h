/* Follows instructions without running them. Each register's value is kept as an expression in the
 * registers and the memory of the moment at which the following began. */
#ifndef UNWIND_FREESTANDING_DERIVE_STATE_H
#define UNWIND_FREESTANDING_DERIVE_STATE_H

#include "unwind/freestanding/derive/instruction.h"

#define STATE_MAX_SLOTS 24
#define VALUE_MAX_LOADS 2

/* Besides registers and REGISTER_ZERO, a value can be based on nothing that we know, or on a stack
 * pointer that was realigned: each such gets a number of its own from here up. */
#define BASE_UNKNOWN         REGISTER_OTHER
#define BASE_FIRST_NEW_STACK (BASE_UNKNOWN + 1)

/* base + offsets[0]; with one load *(that) + offsets[1]; and so on. */
struct value {
    uint8_t base, loads;
    int32_t offsets[VALUE_MAX_LOADS + 1];
};

struct state {
    const struct unwind_architecture *architecture;
    struct value registers[UNWIND_REGISTER_COUNT];
    struct slot {
        struct value address, content;
    } slots[STATE_MAX_SLOTS]; /* what was stored on the way */
    uint8_t slot_count, new_stacks;
    bool made_system_call;
};

void state_init(struct state *state, const struct unwind_architecture *architecture);

/* A call is taken to return, with the registers that the ABI preserves. */
void state_follow(struct state *state, const struct instruction *instruction);

/* The stack pointer has moved by an amount that we do not know. */
void state_lose_stack_pointer(struct state *state);

struct value state_load(const struct state *state, struct value address);

static inline struct value value_of_register(unsigned number)
{
    return (struct value){.base = (uint8_t)number};
}

struct value value_plus(struct value value, int64_t constant);

/* False unless the two are known to differ by a constant, which is then `a` minus `b`. */
bool value_difference(struct value a, struct value b, int64_t *difference);

static inline bool value_equals(struct value a, struct value b)
{
    int64_t difference;
    return value_difference(a, b, &difference) && !difference;
}

/* False unless the value is a word that was in memory from the beginning. */
bool value_address(struct value value, struct value *address);

#endif
