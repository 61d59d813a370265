/* Finds where functions begin in code that has neither symbols nor CFI. */
#ifndef UNWIND_FREESTANDING_DERIVE_ENTRY_H
#define UNWIND_FREESTANDING_DERIVE_ENTRY_H

#include "unwind/freestanding/derive/code.h"

/* What lies before an instruction. Each is 0 if none was found. */
struct surroundings {
    uint64_t block;    /* the last place that the instruction before does not lead to */
    uint64_t prologue; /* the last such place from which a frame is set up */
};

/* For a module's code. `address` must begin an instruction. */
struct surroundings entry_find_surroundings(struct code *code, uint64_t address);

/* Whether a branch passes over both a call and then `address`, so that one function holds both. */
bool entry_is_among_calls(struct code *code, uint64_t address);

struct jump {
    uint64_t from, to;
};

/* Of the forward jumps shortly before `address`, that which lands nearest before it; or zeros. */
struct jump entry_find_jump(struct code *code, uint64_t address);

struct handler {
    uint64_t start; /* the last place that the instruction before does not lead to */
    uint64_t call;  /* the last call before that with no arguments on the stack, or 0 */
};

/* For an address that may be in the handler of an exception. */
struct handler entry_find_handler(struct code *code, uint64_t address);

/* The first instruction of the function that holds any byte at `address`, or 0. */
uint64_t entry_find_function(struct code *code, uint64_t address);

#endif
