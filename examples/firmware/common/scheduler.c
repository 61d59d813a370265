/* A round-robin scheduler, and the two hooks that tell microshot of its tasks. */
#include "examples/firmware/common/scheduler.h"

#include "examples/firmware/common/board.h"

enum {
    STACK_WORDS = BOARD_TASK_STACK_BYTES / sizeof(uintptr_t)
};

/* At the bottom of RAM, so that the first one overflows into nothing rather than into data. */
static uintptr_t stacks[SCHEDULER_MAX_TASKS][STACK_WORDS]
    __attribute__((section(".task_stacks"), aligned(16)));

struct task scheduler_tasks[SCHEDULER_MAX_TASKS];
uintptr_t scheduler_stack_start;
static struct task *tasks_end = scheduler_tasks, *volatile running;

void scheduler_add(const char *name, void (*entry)(void))
{
    struct task *task = tasks_end++;
    uintptr_t *stack = stacks[task - scheduler_tasks];
    task->about.name = name;
    task->about.stack_start = (uintptr_t)stack;
    task->about.stack_end = (uintptr_t)(stack + STACK_WORDS);
    task->entry = entry;
    task->saved = cpu_prepare_task(stack + STACK_WORDS);
}

void scheduler_start(void)
{
    for (;;)
        cpu_yield();
}

uintptr_t *scheduler_switch(uintptr_t *saved)
{
    if (running)
        running->saved = saved;
    running = running && running + 1 != tasks_end ? running + 1 : scheduler_tasks;
    scheduler_stack_start = running->about.stack_start;
    return running->saved;
}

void scheduler_run_task(void)
{
    running->entry();
}

void mshot_hook_current_task(struct mshot_task *task)
{
#if MSHOT_CPUS > 1
    if (MSHOT_CURRENT_CPU()) {
        task->name = "second CPU";
        return;
    }
#endif
    const struct task *current = running;
    if (current) {
        task->name = current->about.name;
        task->stack_start = current->about.stack_start;
        task->stack_end = current->about.stack_end;
    }
}

void mshot_hook_list_tasks(void)
{
    for (const struct task *task = scheduler_tasks; task != tasks_end; task++) {
        if (task == running)
            continue;
        struct mshot_context context;
        cpu_describe_task(task->saved, &context);
        if (!mshot_store_task(&task->about, &context))
            return;
    }
}
