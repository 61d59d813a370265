/* A firmware's stack, and the check of it against the code. */
#ifndef SYMBOLIZER_FIRMWARE_STACK_H
#define SYMBOLIZER_FIRMWARE_STACK_H

#include "symbolizer/firmware/image.h"

/* A frame is the PC where code was interrupted, which is even, or the last byte of a call. */
struct firmware_stack {
    VEC(uint64_t) frames; /* innermost first */
    unsigned flags;       /* enum mshot_sample_flag */
};

/* Cuts the stack before the first frame that is no call, and settles a last frame that was only
 * the link register. With no image, that one is dropped. */
void firmware_stack_verify(const struct firmware_image *image, struct firmware_stack *stack);

#endif
