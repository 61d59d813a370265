/* Walks a stack by the table of rules. It reads only between the stack pointer and the stack's
 * end, and only in MSHOT_MEMORY, so it may be called from any interrupt with any context. */
#ifndef SAMPLER_FIRMWARE_WALK_H
#define SAMPLER_FIRMWARE_WALK_H

#include "sampler/firmware/freestanding/port.h"

/* The end of the stack that `sp` points into, or `sp` itself if that cannot be read. */
uintptr_t mshot_stack_end(uintptr_t sp, const struct mshot_task *task);

/* A frame is the PC where code was interrupted, which is even, or the last byte of a call. */
struct mshot_stack {
    uintptr_t *frames; /* the caller's, with room for MSHOT_MAX_DEPTH_KEPT; innermost first */
    unsigned depth;
};

/* Returns enum mshot_sample_flag. */
unsigned mshot_walk(const struct mshot_context *context, const struct mshot_task *task,
                    struct mshot_stack *stack);

#endif
