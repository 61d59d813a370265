/* Walks the calling thread's live stack, in a signal handler. It reads only memory that the kernel
 * has shown to be readable, so no stack can make it fault. */
#ifndef SAMPLER_LIBRARY_HANDLER_WALKER_H
#define SAMPLER_LIBRARY_HANDLER_WALKER_H

#include "sampler/library/handler/loaded.h"

/* One for each thread. A zeroed one knows no stack, and is slower for it. */
struct walker {
    struct unwind_space space;
    struct queue *queue;
    /* The thread's own stack ends at `top`, is at most `limit` bytes, and can be read from
     * `proven`. */
    uintptr_t top, limit, proven;
    uintptr_t bad_pc;
    struct unwind_result result;
    struct loaded_modules modules;
    struct unwind_frame frames[QUEUE_MAX_DEPTH];
};

/* Once for the process, outside a handler. False if there is no memory. */
bool walker_prepare(void);

void walker_set_stack(struct walker *walker, uintptr_t top, size_t limit);

/* Fills `result` and `frames`. `pc_is_bad` says that the fault was in fetching the instruction. */
void walker_walk(struct walker *walker, struct queue *queue,
                 const struct unwind_registers *registers, bool pc_is_bad);

/* The last walk, as the queue has it. */
uint16_t walker_flags(const struct walker *walker);
void walker_encode(const struct walker *walker, uint64_t *frames);

#endif
