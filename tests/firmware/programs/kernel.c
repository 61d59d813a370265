/* The port for FreeRTOS, over the example's scheduler. This has just the names that the port uses,
 * and a task that blocks leaves its registers as that kernel's port for the processor does. */
#include "tests/firmware/programs/kernel.h"

#include "tests/firmware/programs/common.h"

#define configRECORD_STACK_HIGH_ADDRESS  1
#define configCHECK_FOR_STACK_OVERFLOW   2
#define configENABLE_TRUSTZONE           0
#define configMAX_PRIORITIES             2
#define configUSE_TASK_NOTIFICATIONS     1
#define INCLUDE_vTaskSuspend             1
#define tskSET_NEW_STACKS_TO_KNOWN_VALUE 1
#define tskSTACK_FILL_BYTE               0xa5
#define taskWAITING_NOTIFICATION         1
#define portHAS_STACK_OVERFLOW_CHECKING  (__ARM_ARCH >= 8)
#if __ARM_ARCH == 6
#define portSVC_START_SCHEDULER 100
#endif

typedef uintptr_t StackType_t, UBaseType_t;

typedef struct item {
    struct item *next;
    void *list;
} ListItem_t;

typedef struct {
    UBaseType_t length;
    ListItem_t end;
} List_t;

#define listGET_HEAD_ENTRY(of)      ((of)->end.next)
#define listGET_END_MARKER(of)      (&(of)->end)
#define listGET_NEXT(of)            ((of)->next)
#define listCURRENT_LIST_LENGTH(of) ((of)->length)
#define listLIST_ITEM_CONTAINER(of) ((of)->list)

typedef struct {
    StackType_t *pxTopOfStack, *pxStack, *pxEndOfStack;
    ListItem_t xStateListItem, xEventListItem;
    const char *pcTaskName;
    uint8_t ucNotifyState[2];
} TCB_t, *TaskHandle_t;

static TCB_t blocks[SCHEDULER_MAX_TASKS], *pxCurrentTCB = blocks;
static List_t pxReadyTasksLists[configMAX_PRIORITIES], xDelayedTaskList1, xDelayedTaskList2,
    xSuspendedTaskList;
static bool xSchedulerRunning;

/* Its hooks come first in the link, and so replace those of the example's scheduler. */
#include "sampler/firmware/freertos/freertos_tasks_c_additions.h"

volatile uint8_t scenario KEPT;

static void add_to(List_t *list, TCB_t *block)
{
    block->xStateListItem.next = list->length++ ? list->end.next : &list->end;
    list->end.next = &block->xStateListItem;
}

static void save(TCB_t *block, StackType_t *sp, uintptr_t pc, uintptr_t fp, uintptr_t link)
{
    volatile StackType_t *saved;
#ifdef __riscv
    saved = sp - 31;
    bool is_older = scenario == KERNEL_OLDER_LAYOUT;
    saved[0] = pc;
    saved[is_older ? 1 : 2] = link;
    saved[is_older ? 5 : 6] = fp;
    saved[is_older ? 30 : 1] = 0x1880;
    if (!is_older)
        saved[30] = 1;
#else
#ifdef __ARM_FP
    const bool has_fpu_state = block != &blocks[0];
#else
    const bool has_fpu_state = false;
#endif
    const uintptr_t code = has_fpu_state ? 0xffffffed : 0xfffffffd;
    volatile StackType_t *frame = sp - (has_fpu_state ? 26 : 8);
    frame[5] = link;
    frame[6] = pc;
    frame[7] = 1 << 24;
    saved = frame - (has_fpu_state ? 16 : 0);
#if __ARM_ARCH >= 8
    saved -= 10;
    saved[1] = code;
    saved[5] = fp;
#elif __ARM_ARCH == 6
    saved -= 9;
    saved[0] = code;
    saved[4] = fp;
#elif defined(__ARM_FP)
    saved -= 9;
    saved[8] = code;
    saved[3] = fp;
#else
    (void)code;
    saved -= 8;
    saved[3] = fp;
#endif
#endif
    block->pxTopOfStack = (StackType_t *)saved;
}

/* It runs well below the task's SP, and leaves room there for what is saved. */
__attribute__((used)) static void vTaskSwitchContext(TCB_t *block, StackType_t *sp, uintptr_t fp,
                                                     uintptr_t link);

/* A leaf that is interrupted at its first instruction, so that the link register matters. */
static __attribute__((naked, noinline)) void yield(__attribute__((unused)) TCB_t *block)
{
#ifdef __riscv
    __asm__("mv a1, sp; mv a2, s0; mv a3, ra; addi sp, sp, -256; j task_switch");
#else
    __asm__("mov r1, sp; mov r2, r7; mov r3, lr; sub sp, #256; b task_switch");
#endif
}

/* Like the kernel's, it calls C without saving the link register, and then changes stacks. */
__attribute__((naked, used)) static void task_switch(void)
{
#ifdef __riscv
    __asm__("call vTaskSwitchContext; lw sp, 0(a0); mret");
#else
    __asm__("bl vTaskSwitchContext; msr psp, r0; bx r1");
#endif
}

#ifdef __riscv
__asm__(".set freertos_risc_v_trap_handler, task_switch");
#endif

static void vTaskSwitchContext(TCB_t *block, StackType_t *sp, uintptr_t fp, uintptr_t link)
{
    save(block, sp, (uintptr_t)yield & ~(uintptr_t)1, fp, link);
    if (block == pxCurrentTCB) {
        for (uint32_t start = samples_taken; samples_taken - start < 3;)
            continue;
        vApplicationStackOverflowHook(block, NULL);
    }
    for (;;)
        cpu_yield();
}

/* Its size varies, so its frame is found through the frame pointer. */
static NOT_INLINED void wait(TCB_t *block)
{
    volatile char *scratch = __builtin_alloca(sink % 8 + 8);
    scratch[0] = 0;
    yield(block);
    RETURN_HERE();
}

static void sleeper(void)
{
    wait(&blocks[1]);
    RETURN_HERE();
}

static void listener(void)
{
    wait(&blocks[2]);
    RETURN_HERE();
}

static void retired(void)
{
    wait(&blocks[3]);
    RETURN_HERE();
}

static void worker(void)
{
    warm_up(5);
    if (scenario == KERNEL_OVERFLOW)
        wait(&blocks[0]);
    if (scenario == KERNEL_RUINED_LIST) {
        xDelayedTaskList2.end.next = (ListItem_t *)BOARD_BAD_ADDRESS;
        blocks[3].pxTopOfStack = blocks[3].pxStack = (StackType_t *)BOARD_BAD_ADDRESS;
    }
    MSHOT_ASSERT(!scenario);
}

static void create(const char *name, void (*entry)(void), List_t *list)
{
    static unsigned count;
    const struct mshot_task *about = &scheduler_tasks[count].about;
    TCB_t *block = &blocks[count];
    scheduler_add(name, entry);
    block->pcTaskName = name;
    block->pxStack = (StackType_t *)about->stack_start;
    block->pxEndOfStack = (StackType_t *)about->stack_end - 1;
    for (volatile StackType_t *word = block->pxStack; word < scheduler_tasks[count].saved; word++)
        *word = 0xa5a5a5a5;
    add_to(list, block);
    count++;
}

int main(void)
{
    board_init();
    mshot_start(board_reset_reason());
    if (mshot_has_crash())
        board_halt();
    create("worker", worker, &pxReadyTasksLists[1]);
    create("sleeper", sleeper, &xDelayedTaskList2);
    create("listener", listener, &xSuspendedTaskList);
    create("retired", retired, &xSuspendedTaskList);
    blocks[2].ucNotifyState[1] = taskWAITING_NOTIFICATION;
    xSchedulerRunning = true;
    board_start_sampling();
    scheduler_start();
}
