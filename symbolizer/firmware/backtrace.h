/* Unwinds the registers and the copy of the stack that a crash left, with the ELF's DWARF. */
#ifndef SYMBOLIZER_FIRMWARE_BACKTRACE_H
#define SYMBOLIZER_FIRMWARE_BACKTRACE_H

#include "formats/profile/profile.h"
#include "symbolizer/firmware/stack.h"

/* Fills an empty stack, which is yet to be verified. It stays empty if the PC or SP is unknown. */
void firmware_backtrace(const struct firmware_image *image, const struct profile_moment *moment,
                        struct firmware_stack *stack);

#endif
