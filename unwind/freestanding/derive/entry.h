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

/* The first instruction of the function that holds any byte at `address`, or 0. */
uint64_t entry_find_function(struct code *code, uint64_t address);

#endif
