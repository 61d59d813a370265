/* Tasks on Cortex-M: each runs on the process stack, and PendSV switches between them. */
#include "examples/firmware/common/board.h"
#include "examples/firmware/common/scheduler.h"

#define ICSR  REGISTER(0xe000ed04)
#define AIRCR REGISTER(0xe000ed0c)

/* What start.S saves, below s16 to s31 if the task used the FPU, and the exception frame. */
enum {
    R7 = 3,
    EXC_RETURN = 8,
    SAVED_WORDS = 9,
    FPU_WORDS = 16
};
enum {
    FRAME_LR = 5,
    FRAME_PC = 6,
    FRAME_XPSR = 7,
    FRAME_WORDS = 8
};

enum {
    PEND_SWITCH = 1 << 28,
    RESET_SYSTEM = 0x05fa0004,
    THUMB = 1 << 24,
    NO_FPU_STATE = 1 << 4
};
#ifdef BOARD_IS_NON_SECURE
#define RETURN_TO_TASK 0xffffffbcu
#else
#define RETURN_TO_TASK 0xfffffffdu
#endif

void cpu_yield(void)
{
    ICSR = PEND_SWITCH;
    __asm__ volatile("dsb\nisb" ::: "memory");
}

static void task_returned(void)
{
    mshot_crash("a task returned");
}

uintptr_t *cpu_prepare_task(uintptr_t *stack_end)
{
    uintptr_t *frame = stack_end - FRAME_WORDS, *saved = frame - SAVED_WORDS;
    frame[FRAME_LR] = (uintptr_t)task_returned;
    frame[FRAME_PC] = (uintptr_t)scheduler_run_task & ~1u;
    frame[FRAME_XPSR] = THUMB;
    saved[EXC_RETURN] = RETURN_TO_TASK;
    return saved;
}

void cpu_describe_task(const uintptr_t *saved, struct mshot_context *context)
{
    context->pc = saved[EXC_RETURN];
    context->sp = (uintptr_t)(saved + SAVED_WORDS + (context->pc & NO_FPU_STATE ? 0 : FPU_WORDS));
    context->fp = saved[R7];
    context->link = 0;
}

void board_restart(void)
{
    __asm__ volatile("dsb" ::: "memory");
    AIRCR = RESET_SYSTEM;
    for (;;)
        __asm__ volatile("dsb");
}
