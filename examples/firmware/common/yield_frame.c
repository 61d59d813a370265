/* Tasks on the processors whose cpu_yield() is a plain function that saves a frame. */
#include "examples/firmware/common/scheduler.h"

/* From start.S: where a waiting task stands, and what a new one's frame holds. */
extern const char cpu_yield_resume[];
extern const uintptr_t cpu_first_frame[], cpu_first_frame_end[];

uintptr_t *cpu_prepare_task(uintptr_t *stack_end)
{
    volatile uintptr_t *frame = stack_end - (cpu_first_frame_end - cpu_first_frame);
    for (size_t i = 0; cpu_first_frame + i != cpu_first_frame_end; i++)
        frame[i] = cpu_first_frame[i];
#ifdef __sparc__
    /* The saved window leads to that of the function which starts the task. */
    frame[14] = (uintptr_t)(frame + 24);
#endif
    return (uintptr_t *)frame;
}

/* The CFI of cpu_yield() finds the other registers. */
void cpu_describe_task(const uintptr_t *saved, struct mshot_context *context)
{
    context->pc = (uintptr_t)cpu_yield_resume;
    context->sp = (uintptr_t)saved;
    context->fp = context->link = 0;
}
