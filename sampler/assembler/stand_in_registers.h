/* Lets the walker use a copy of a stack that came without registers. A precise event on a recent
 * Intel CPU is recorded so, because the registers that the kernel would give are those of an
 * earlier moment than the copy, and a walk of the two together can reach a root through false
 * frames.
 *
 * The PC, the copy and the kernel's chain of frame pointers are all of one moment. So the stack
 * pointer is given a made-up value that leads to the copy, and the frame pointer one that leads to
 * that chain. An address that is read from the stack leads to neither, and ends the walk. */
#ifndef SAMPLER_ASSEMBLER_STAND_IN_REGISTERS_H
#define SAMPLER_ASSEMBLER_STAND_IN_REGISTERS_H

#include "sampler/assembler/events.h"

struct stand_in {
    const struct stack_copy *copy;
    struct unwind_registers registers;
    struct unwind_stack memory;
    uint64_t frame_record[2];
};

/* The copy's chain has at least its PC. */
void stand_in_init(struct stand_in *stand_in, const struct stack_copy *copy, uint16_t machine);

/* For unwind_space.find_stack. */
bool stand_in_find_stack(struct stand_in *stand_in, uint64_t address, struct unwind_stack *stack);

#endif
