/* microshot's port for FreeRTOS. The lists of tasks are private to tasks.c, which includes a file
 * of this name at its end. docs/freertos.md is the guide. */
#ifndef SAMPLER_FIRMWARE_FREERTOS_ADDITIONS_H
#define SAMPLER_FIRMWARE_FREERTOS_ADDITIONS_H

#include "microshot_firmware.h"

#if configRECORD_STACK_HIGH_ADDRESS != 1
#error "microshot needs #define configRECORD_STACK_HIGH_ADDRESS 1 in FreeRTOSConfig.h"
#endif
#if portUSING_MPU_WRAPPERS == 1 || (defined(configNUMBER_OF_CORES) && configNUMBER_OF_CORES > 1)
#error "microshot has no port for FreeRTOS with an MPU or several cores: see docs/freertos.md"
#endif

#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'

/* How many words PendSV saves below the exception frame, and which are r7 and EXC_RETURN: in the
 * ports for ARMv8-M, in that for Cortex-M0 since V11.1.0, and in the others. */
#if portHAS_STACK_OVERFLOW_CHECKING == 1
enum {
    MSHOT_SECURE_WORDS = configENABLE_TRUSTZONE == 1,
#if defined(configENABLE_PAC) && configENABLE_PAC == 1
    MSHOT_KEY_WORDS = 4,
#else
    MSHOT_KEY_WORDS = 0,
#endif
    MSHOT_RETURN_WORD = MSHOT_KEY_WORDS + MSHOT_SECURE_WORDS + 1,
    MSHOT_FP_WORD = MSHOT_RETURN_WORD + 4,
    MSHOT_SAVED_WORDS = MSHOT_RETURN_WORD + 9,
};
#elif defined(portSVC_START_SCHEDULER)
enum {
    MSHOT_RETURN_WORD = 0,
    MSHOT_FP_WORD = 4,
    MSHOT_SAVED_WORDS = 9
};
#else
enum {
#ifdef __ARM_FP
    MSHOT_RETURN_WORD = 8,
    MSHOT_SAVED_WORDS = 9,
#else
    MSHOT_RETURN_WORD = -1,
    MSHOT_SAVED_WORDS = 8,
#endif
    MSHOT_FP_WORD = 3,
};
#endif

static void mshot_describe_saved(const volatile StackType_t *saved, struct mshot_context *context)
{
    const uintptr_t to_task = 0xfffffffd, no_fpu_state = 1 << 4;
    context->pc = MSHOT_RETURN_WORD < 0 ? to_task : saved[MSHOT_RETURN_WORD];
    context->sp = (uintptr_t)(saved + MSHOT_SAVED_WORDS + (context->pc & no_fpu_state ? 0 : 16));
    context->fp = saved[MSHOT_FP_WORD];
    context->link = 0;
}

#elif defined(__riscv)

#if defined(configENABLE_VPU) && configENABLE_VPU == 1
#error "microshot's port for FreeRTOS does not know the frames of the vector unit"
#endif

#ifdef __riscv_32e
#define MSHOT_SAVED_WORDS 15
#else
#define MSHOT_SAVED_WORDS 31
#endif

/* The PC comes first. Up to V11.1.0 mstatus comes last; later it is second, and the last word is a
 * small count. The version's macros do not tell the two apart, but mstatus does, by its MPP. */
static void mshot_describe_saved(const volatile StackType_t *saved, struct mshot_context *context)
{
    const uintptr_t from_machine_mode = 3 << 11;
    context->pc = saved[0];
    unsigned link = saved[MSHOT_SAVED_WORDS - 1] & from_machine_mode ? 1 : 2;
#if defined(__riscv_flen) && configENABLE_FPU == 1
    /* Only the later layout saves the FPU's registers, and only if mstatus calls them dirty. */
    const uintptr_t status_bits = 0xff7f, fpu_was_dirty = 3 << 13;
    if ((saved[1] & status_bits) == (from_machine_mode | fpu_was_dirty)) {
        saved += 33 * __riscv_flen / __riscv_xlen;
        link = 2;
    }
#endif
    context->sp = (uintptr_t)(saved + MSHOT_SAVED_WORDS);
    context->link = saved[link];
    context->fp = saved[link + 4];
}

void mshot_freertos_interrupted(struct mshot_context *interrupted)
{
    mshot_describe_saved(pxCurrentTCB->pxTopOfStack, interrupted);
}

/* The kernel's handler changes registers before it calls the application, so faults go round it. */
__attribute__((naked, aligned(64))) void mshot_freertos_trap_handler(void)
{
    __asm__("csrw mscratch, t0\n"
            "csrr t0, mcause\n"
            "bltz t0, 1f\n"
            "addi t0, t0, -11\n" /* a task yields by ecall */
            "beqz t0, 1f\n"
            "csrr t0, mscratch\n"
            "j mshot_fault_handler\n"
            "1: csrr t0, mscratch\n"
            "j freertos_risc_v_trap_handler");
}

#else
#error "microshot's port for FreeRTOS is for Cortex-M and RISC-V"
#endif

static inline __attribute__((always_inline)) void mshot_describe_task(const TCB_t *tcb,
                                                                      struct mshot_task *task)
{
    task->name = tcb->pcTaskName;
    task->stack_start = (uintptr_t)tcb->pxStack;
    task->stack_end = (uintptr_t)(tcb->pxEndOfStack + 1);
}

void mshot_hook_current_task(struct mshot_task *task)
{
    /* Before the scheduler starts, it is only the task that will run first. */
    if (xSchedulerRunning)
        mshot_describe_task(pxCurrentTCB, task);
}

/* What crashed may have overwritten any pointer of the kernel's. */
static bool mshot_can_read(const volatile void *address, size_t size)
{
    return (uintptr_t)address % sizeof(StackType_t) == 0 &&
           mshot_readable_bytes((uintptr_t)address) >= size;
}

static size_t mshot_unused_bytes(const struct mshot_task *task)
{
#if tskSET_NEW_STACKS_TO_KNOWN_VALUE == 1
    const uint8_t *stack = (const uint8_t *)task->stack_start;
    size_t size = task->stack_end - task->stack_start, unused = 0;
    if (mshot_can_read(stack, size)) {
        while (unused < size && stack[unused] == tskSTACK_FILL_BYTE)
            unused++;
        return unused & ~(sizeof(StackType_t) - 1);
    }
#endif
    (void)task;
    return SIZE_MAX;
}

/* A task that waits with no time limit is in the list of the suspended. */
static bool mshot_is_waiting(const TCB_t *tcb)
{
#if configUSE_TASK_NOTIFICATIONS == 1
    for (size_t i = 0; i < sizeof tcb->ucNotifyState; i++) {
        if (((const volatile uint8_t *)&tcb->ucNotifyState)[i] == taskWAITING_NOTIFICATION)
            return true;
    }
#endif
    return listLIST_ITEM_CONTAINER(&tcb->xEventListItem) != NULL;
}

static void mshot_store_list(const List_t *list, enum mshot_task_state state)
{
    const ListItem_t *item = listGET_HEAD_ENTRY(list);
    /* The count ends a list that has become a loop, unless the room for tasks does so first. */
    for (UBaseType_t left = listCURRENT_LIST_LENGTH(list); left && item != listGET_END_MARKER(list);
         left--, item = listGET_NEXT(item)) {
        const TCB_t *tcb = (const TCB_t *)((uintptr_t)item - offsetof(TCB_t, xStateListItem));
        if (!mshot_can_read(tcb, sizeof *tcb))
            return;
        struct mshot_task task;
        struct mshot_context saved;
        mshot_describe_task(tcb, &task);
        saved.pc = saved.sp = saved.fp = saved.link = 0;
        if (mshot_can_read(tcb->pxTopOfStack, MSHOT_SAVED_WORDS * sizeof(StackType_t)))
            mshot_describe_saved(tcb->pxTopOfStack, &saved);
        enum mshot_task_state its_state = state;
        if (state == MSHOT_TASK_SUSPENDED && mshot_is_waiting(tcb))
            its_state = MSHOT_TASK_BLOCKED;
        if (tcb == pxCurrentTCB && xSchedulerRunning)
            its_state = MSHOT_TASK_RUNNING;
        if (!mshot_store_task_state(&task, &saved, its_state, mshot_unused_bytes(&task)))
            return;
    }
}

void mshot_hook_list_tasks(void)
{
    for (UBaseType_t priority = configMAX_PRIORITIES; priority--;)
        mshot_store_list(&pxReadyTasksLists[priority], MSHOT_TASK_READY);
    mshot_store_list(&xDelayedTaskList1, MSHOT_TASK_BLOCKED);
    mshot_store_list(&xDelayedTaskList2, MSHOT_TASK_BLOCKED);
#if INCLUDE_vTaskSuspend == 1
    mshot_store_list(&xSuspendedTaskList, MSHOT_TASK_SUSPENDED);
#endif
}

#if configCHECK_FOR_STACK_OVERFLOW > 0
__attribute__((weak)) void vApplicationStackOverflowHook(TaskHandle_t task, char *name)
{
    (void)task;
    (void)name;
    mshot_crash("stack overflow");
}
#endif

#endif
