/* A second unwinder, for whoever doubts a stack: libunwind takes every step, with its own CFI
 * interpreter and none of our rules. It allocates and takes locks, so it is never for a signal
 * handler, and it is far slower than unwind_walk(). */
#ifndef UNWIND_HOSTED_LIBUNWIND_H
#define UNWIND_HOSTED_LIBUNWIND_H

#include "unwind/freestanding/walk.h"

/* As unwind_walk(), for the machine that we run on. It reads .eh_frame but not .debug_frame, and
 * only the stack that it is given. It remembers nothing between calls, and needs no cache. */
struct unwind_result unwind_walk_with_libunwind(struct unwind_space *space,
                                                const struct unwind_registers *registers,
                                                const struct unwind_stack *stack,
                                                struct unwind_frame *frames, size_t capacity);

#endif
