/* Finds how control comes to code that never returns, and that no prologue leads to: a cold block
 * which the compiler has moved far from its function, or the handler of an exception. */
#ifndef UNWIND_FREESTANDING_DERIVE_WAY_IN_H
#define UNWIND_FREESTANDING_DERIVE_WAY_IN_H

#include "unwind/freestanding/derive/code.h"

/* A way from the instruction at `address` to the place of interest, and what happens on it. */
struct way_in {
    uint64_t address;
    int64_t sp_moved;
    bool changes_fp, changes_extra;
};

/* Each puts a piece before the way, if it finds one. This one begins at a jump. */
bool way_in_by_jump(struct code *code, struct way_in *way);

/* This one begins at a call, which throws. */
bool way_in_by_exception(struct code *code, struct way_in *way);

#endif
