/* Firmware for the MPS2 boards that does what products do: it deletes tasks, has handlers of its
 * own and a watchdog that warns, and sends its samples while it runs. */
#include "tests/firmware/programs/product.h"

#include "tests/firmware/programs/common.h"

#define ICSR           REGISTER(0xe000ed04)
#define WATCHDOG_CLEAR REGISTER(BOARD_WATCHDOG + 0xc)

enum {
    FALSE_ALARMS = 200
};

volatile uint8_t scenario KEPT;
static volatile bool flash_lock, log_lock, is_armed;
static volatile unsigned alarms;

static NOT_INLINED void job_a(void)
{
    spin(9000);
    RETURN_HERE();
}

static NOT_INLINED void job_b(void)
{
    spin(9100);
    RETURN_HERE();
}

/* The name is not aligned, follows a zero, and differs only in its last letter. */
static void reuse_the_name(void)
{
    static _Alignas(4) volatile char block[] = "\0long job a";
    scheduler_tasks[0].about.name = (const char *)block + 1;
    while (samples_taken < 300) {
        block[sizeof block - 2] = 'a';
        job_a();
        block[sizeof block - 2] = 'b';
        job_b();
    }
}

void __real_cpu_describe_task(const uintptr_t *saved, struct mshot_context *context);
void __wrap_cpu_describe_task(const uintptr_t *saved, struct mshot_context *context)
{
    __real_cpu_describe_task(saved, context);
    char name[] = "network a";
    struct mshot_task task = scheduler_tasks[1].about;
    task.name = name;
    for (; scenario == PRODUCT_TWENTY_TASKS && saved == scheduler_tasks[1].saved &&
           name[8] < 'a' + 18;
         name[8]++)
        mshot_store_task_state(&task, context, MSHOT_TASK_BLOCKED, 512);
}

static NOT_INLINED void take(volatile bool *lock)
{
    while (*lock)
        cpu_yield();
    *lock = true;
}

static NOT_INLINED void write_flash(void)
{
    take(&flash_lock);
    cpu_yield();
    take(&log_lock);
    RETURN_HERE();
}

static NOT_INLINED void write_log(void)
{
    while (!flash_lock)
        cpu_yield();
    take(&log_lock);
    take(&flash_lock);
    RETURN_HERE();
}

static NOT_INLINED void raise_interrupt(void)
{
    NVIC_PRIORITIES = 0x80;
    NVIC_ENABLE = NVIC_PEND = 1;
    __asm__ volatile("dsb\nisb");
}

static NOT_INLINED unsigned recurse(unsigned depth)
{
    volatile unsigned kept = depth;
    if ((uintptr_t)&kept < scheduler_tasks[0].about.stack_start)
        raise_interrupt();
    return depth == ~0u ? 0 : recurse(depth + 1) + kept;
}

static NOT_INLINED void check_the_stack(void)
{
    MSHOT_ASSERT(!scenario);
}

/* As a system does that owns the vectors, and hands its hook a copy of some registers. */
static void fatal_error_hook(const uintptr_t *frame, uintptr_t fp)
{
    static struct mshot_registers others;
    others.known = 1 << 4;
    others.values[4] = 0x1234;
    uintptr_t sp = (uintptr_t)(frame + 8 + (frame[7] >> 9 & 1));
    mshot_save_fault("kernel oops", &(struct mshot_context){frame[6], sp, fp, frame[5]}, &others);
}

MSHOT_INTERRUPT_HANDLER(software_handler, interrupted)
{
    if (scenario == PRODUCT_OVERFLOW_HOOK)
        check_the_stack();
    fatal_error_hook((const uintptr_t *)interrupted->sp, interrupted->fp);
    board_reset(MSHOT_RESET_SOFTWARE);
}

MSHOT_INTERRUPT_HANDLER(nmi_handler, interrupted)
{
    if (scenario == PRODUCT_OWN_HANDLER) {
        mshot_save_fault(NULL, interrupted, NULL);
        board_reset(MSHOT_RESET_SOFTWARE);
    }
    is_armed = false;
    WATCHDOG_LOAD = UINT32_MAX;
    WATCHDOG_CLEAR = 1;
    if (scenario != PRODUCT_MASKED_HANG)
        alarms += mshot_save_tasks("the watchdog's warning", interrupted);
    if (scenario != PRODUCT_FALSE_ALARMS)
        board_reset(MSHOT_RESET_WATCHDOG);
}

static NOT_INLINED void hang_with_interrupts_masked(void)
{
#if MSHOT_MARKS
    for (uint32_t page = 0xfffffffa; page; page++)
        mshot_mark_number("erase page", page);
#endif
    __asm__ volatile("cpsid i");
    start_watchdog(100000);
    for (;;)
        continue;
}

/* Each warning comes a cycle later in the sampler's writing of its row. */
unsigned __real_mshot_walk(const void *context, const void *task, void *stack);
unsigned __wrap_mshot_walk(const void *context, const void *task, void *stack)
{
    unsigned flags = __real_mshot_walk(context, task, stack);
    if (is_armed) {
        WATCHDOG_LOAD = alarms + 1;
        WATCHDOG_CLEAR = 1;
    }
    return flags;
}

static void have_false_alarms(void)
{
    start_watchdog(UINT32_MAX);
    WATCHDOG_CONTROL = 1; /* it warns, and never resets */
    while (alarms < FALSE_ALARMS) {
        for (is_armed = true; is_armed;)
            spin(100);
        mshot_clear_crash();
    }
}

static void worker(void)
{
    warm_up(scenario == PRODUCT_STREAM ? PRODUCT_STREAMED_SAMPLES : 20);
    switch (scenario) {
    case PRODUCT_REUSED_NAME:
        reuse_the_name();
        break;
    case PRODUCT_OVERFLOW_HOOK:
        scheduler_tasks[0].about.stack_start = scheduler_tasks[0].about.stack_end - 200;
        recurse(0);
        break;
    case PRODUCT_MASKED_HANG:
        hang_with_interrupts_masked();
        break;
    case PRODUCT_DEADLOCK:
        start_watchdog(1000000);
        write_flash();
        break;
    case PRODUCT_FALSE_ALARMS:
        have_false_alarms();
        break;
    case PRODUCT_OWN_HANDLER:
        ICSR = 1u << 31;
        __asm__ volatile("dsb\nisb");
        break;
    case PRODUCT_FATAL_ERROR_HOOK:
        raise_interrupt();
        break;
    case PRODUCT_STREAM:
        mshot_pause();
        mshot_save_tasks("the end", &(struct mshot_context){(uintptr_t)worker, 0, 0, 0});
        mshot_print_new(board_put_character);
        board_halt();
    default:
        break;
    }
    mshot_crash("the end");
}

static void logger(void)
{
    write_log();
    RETURN_HERE();
}

static void idle(void)
{
    for (;; cpu_yield()) {
        if (scenario == PRODUCT_STREAM)
            mshot_print_new(board_put_character);
        else
            mshot_idle();
        if (flash_lock)
            spin(100000);
    }
}

int main(void)
{
    board_init();
    mshot_start(board_reset_reason());
    if (mshot_has_crash())
        board_halt();
    scheduler_add("worker", worker);
    scheduler_add("logger", logger);
    scheduler_add("idle", idle);
    board_start_sampling();
    scheduler_start();
}
