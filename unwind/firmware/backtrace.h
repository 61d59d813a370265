/* Unwinds the registers and the copy of the stack that a crash left, with the ELF's DWARF. */
#ifndef UNWIND_FIRMWARE_BACKTRACE_H
#define UNWIND_FIRMWARE_BACKTRACE_H

#include "unwind/firmware/stack.h"

/* A Cortex-M's PSP has no number in DWARF. Without it, a walk ends at the handler that interrupted
 * a task. */
#define FIRMWARE_PROCESS_STACK_POINTER 16

/* Fills an empty stack, which is yet to be verified, with at most `max_depth` frames. It stays
 * empty if the stack pointer or the link register is unknown. */
void firmware_backtrace(const struct firmware_image *image, const struct unwind_registers *at_crash,
                        struct cfi_memory *memory, size_t max_depth, struct firmware_stack *stack);

/* For an overflow that left no PC, when all of the stack from `lowest` upwards was in use. It takes
 * the lowest return address from which the frames follow one another without a gap. The first frame
 * is the entry of the function that was called there; what that called in turn is lost. */
void firmware_backtrace_above(const struct firmware_image *image, uint64_t lowest,
                              struct cfi_memory *memory, size_t max_depth,
                              struct firmware_stack *stack);

#endif
