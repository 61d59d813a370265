/* Rules for a function that has no CFI, such as a library's assembly, from its instructions. */
#ifndef UNWIND_FIRMWARE_DERIVED_H
#define UNWIND_FIRMWARE_DERIVED_H

#include "unwind/firmware/frame.h"

/* libgcc's CFI for its millicode returns through a register that a sample does not have. */
static inline bool firmware_rules_are_derived(const struct firmware_function *function)
{
    return !function->is_root && (!function->has_cfi || function->saves_for_caller);
}

/* Empty, unless the code there only takes its caller's frame down, as __riscv_restore_N does. */
struct frame firmware_frame_at_entry(const struct firmware_image *image, uint64_t at);

/* Appends at least one span. */
void firmware_derive_spans(const struct firmware_image *image,
                           const struct firmware_function *function, rule_spans *spans);

#endif
