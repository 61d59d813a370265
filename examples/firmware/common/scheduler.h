/* Tasks that take turns on the first CPU: as much of an RTOS as the example needs. */
#ifndef EXAMPLES_FIRMWARE_SCHEDULER_H
#define EXAMPLES_FIRMWARE_SCHEDULER_H

#include "microshot_firmware.h"

enum {
    SCHEDULER_MAX_TASKS = 4
};

struct task {
    struct mshot_task about;
    void (*entry)(void);
    uintptr_t *saved; /* its stack pointer, while it waits */
};

extern struct task scheduler_tasks[SCHEDULER_MAX_TASKS];
extern uintptr_t scheduler_stack_start; /* of the running task */

void scheduler_add(const char *name, void (*entry)(void));
void scheduler_start(void) __attribute__((noreturn));

/* For cpu_yield(): takes one task's stack pointer and gives the next one's. */
uintptr_t *scheduler_switch(uintptr_t *saved);
void scheduler_run_task(void);

/* Each folder in cpus/ has these. */
void cpu_yield(void);
uintptr_t *cpu_prepare_task(uintptr_t *stack_end);
void cpu_describe_task(const uintptr_t *saved, struct mshot_context *context);

#endif
