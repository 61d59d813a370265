/* Unwinds the registers and the copy of the stack that a crash left, with the ELF's DWARF. */
#ifndef UNWIND_FIRMWARE_BACKTRACE_H
#define UNWIND_FIRMWARE_BACKTRACE_H

#include "unwind/firmware/stack.h"

/* Fills an empty stack, which is yet to be verified, with at most `max_depth` frames. It stays
 * empty if the stack pointer or the link register is unknown. */
void firmware_backtrace(const struct firmware_image *image, const struct unwind_registers *at_crash,
                        struct cfi_memory *memory, size_t max_depth, struct firmware_stack *stack);

#endif
