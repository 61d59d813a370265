/* A firmware's stack, and the check of it against the code. */
#ifndef UNWIND_FIRMWARE_STACK_H
#define UNWIND_FIRMWARE_STACK_H

#include "unwind/firmware/image.h"

#define FIRMWARE_NAME_SECURE     "[secure]"
#define FIRMWARE_NAME_NON_SECURE "[non-secure]"

/* A frame is the PC where code was interrupted, which is even, or the last byte of a call. */
struct firmware_stack {
    VEC(uint64_t) frames; /* innermost first */
    bool truncated;       /* it did not reach its root */
    bool ends_in_link;    /* the last frame is only the link register, which may be stale */
};

/* Stands for a function that is known to be there, but not which it is. */
#define FIRMWARE_FRAME_UNKNOWN 0xfeffffe0u

/* Whether the code at `address` is a scheduler's switch between tasks, which has no one caller. */
bool firmware_is_in_task_switch(const struct firmware_image *image, uint64_t address);

/* Cuts the stack before the first frame that is no call, and settles a last frame that was only
 * the link register. With no image, that one is dropped. FreeRTOS's switch between tasks counts as
 * a root: it keeps its return address with the task, where no rule can follow. */
void firmware_stack_verify(const struct firmware_image *image, struct firmware_stack *stack);

#endif
