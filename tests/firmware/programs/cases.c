/* Firmware that goes wrong in the way that it is told to, on any of the example's boards. */
#include "tests/firmware/programs/cases.h"

#include "sampler/firmware/freestanding/ring.h"
#include "tests/firmware/programs/common.h"

volatile uint8_t scenario KEPT;
static volatile uint32_t boots KEPT;
static volatile bool fault_at_next_sample;

void fault_with_registers(void), fault_with_odd_registers_pushed(void);
void spin_without_cfi(unsigned rounds), spin_on_moved_stack(unsigned rounds);

static NOT_INLINED void third(void (*last)(void))
{
    last();
    RETURN_HERE();
}

static NOT_INLINED void second(void (*last)(void))
{
    /* Its size varies, so its frame is found through the frame pointer. */
    volatile char *scratch = __builtin_alloca(sink % 8 + 8);
    scratch[0] = 0;
    third(last);
    RETURN_HERE();
}

static NOT_INLINED void first(void (*last)(void))
{
    second(last);
    RETURN_HERE();
}

static NOT_INLINED void fail_assert(void)
{
    mshot_crash("queue.c:42: count < capacity");
}

static NOT_INLINED uintptr_t old_return_address(void)
{
    return (uintptr_t)__builtin_return_address(0);
}

static NOT_INLINED uintptr_t decoy(void)
{
    uintptr_t address = old_return_address();
    RETURN_HERE();
    return address;
}

static NOT_INLINED void leave_decoys(void)
{
    volatile uintptr_t decoys[12];
    for (unsigned i = 0; i < 12; i++)
        decoys[i] = i % 2 ? decoy() : (uintptr_t)decoy;
    warm_up(20);
    fail_assert();
    sink = decoys[0];
}

static NOT_INLINED unsigned recurse(unsigned depth)
{
    volatile unsigned kept = depth;
    if (depth < 8 && scenario == CASE_ENDLESS_RECURSION)
        spin(20000);
    return depth == ~0u ? 0 : recurse(depth + 1) + kept;
}

static NOT_INLINED void hang(void)
{
    while (scenario)
        spin(100);
}

static NOT_INLINED void use_fpu(void)
{
#ifdef __ARM_FP
    sink = (uint32_t)((float)sink * 1.5f);
#endif
}

#if __ARM_ARCH_PROFILE == 'M'
/* The watchdog raises this once before it resets the board. It does what a real chip's register of
 * reset causes would, and microshot hears nothing of it. */
void nmi_handler(void)
{
    board_note_reset(MSHOT_RESET_WATCHDOG);
    WATCHDOG_LOAD = 1;
    for (;;)
        continue;
}

static NOT_INLINED void raise_interrupt(unsigned number)
{
    NVIC_PRIORITIES = 0x4080;
    NVIC_ENABLE = NVIC_PEND = 1u << number;
    __asm__ volatile("dsb\nisb");
}

void software_handler(void)
{
    use_fpu();
    if (scenario == CASE_HANG_IN_NESTED_HANDLER_AFTER_FPU)
        raise_interrupt(1);
    hang();
    RETURN_HERE();
}

void urgent_handler(void)
{
    hang();
    RETURN_HERE();
}

static NOT_INLINED void critical_section(void)
{
#if __ARM_ARCH_ISA_THUMB >= 2
    __asm__ volatile("msr basepri, %0" ::"r"(0x20));
#endif
    hang();
    RETURN_HERE();
}

static NOT_INLINED void hang_somewhere(void)
{
    start_watchdog(30000000); /* for more samples than the lanes hold */
    if (scenario == CASE_HANG_IN_NESTED_HANDLER_AFTER_FPU)
        use_fpu();
    if (scenario == CASE_HANG_IN_TASK)
        hang();
    else if (scenario == CASE_HANG_IN_CRITICAL_SECTION)
        critical_section();
    else
        raise_interrupt(0);
    RETURN_HERE();
}
#else
#define hang_somewhere                  hang
#define fault_with_odd_registers_pushed fault_with_registers
#endif

void after_sample(void)
{
    if (fault_at_next_sample)
        fail_assert();
    RETURN_HERE();
}

static NOT_INLINED void call_without_cfi(void)
{
    while (samples_taken < 400) {
        spin_without_cfi(100000);
        spin_on_moved_stack(100000);
    }
    fail_assert();
}

static void send_ring_in_parts(void)
{
    char part[100];
    mshot_pause();
    for (size_t offset = 0, size; (size = mshot_read_ring(offset, part, sizeof part));) {
        for (size_t i = 0; i < size; i++, offset++)
            board_put_character(part[i]);
    }
    board_print("\r\n");
    board_halt();
}

static NOT_INLINED void later_run(void)
{
    warm_up(300);
    mshot_crash("a later crash");
}

static void spoil_bounds(struct task *task, uintptr_t start, uintptr_t end)
{
    task->about.stack_start = start;
    task->about.stack_end = end;
}

static void spoil_tasks(void)
{
    spoil_bounds(&scheduler_tasks[0], BOARD_BAD_ADDRESS, BOARD_BAD_ADDRESS + 4096);
    spoil_bounds(&scheduler_tasks[1], 0, UINTPTR_MAX);
    warm_up(20);
    scheduler_tasks[1].about.name = (const char *)BOARD_BAD_ADDRESS;
}

/* The linker's --wrap puts it in the midst of the scheduler's hook. */
void __real_cpu_describe_task(const uintptr_t *saved, struct mshot_context *context);
void __wrap_cpu_describe_task(const uintptr_t *saved, struct mshot_context *context)
{
    __real_cpu_describe_task(saved, context);
    if (scenario == CASE_FAULT_IN_HOOK)
        sink = REGISTER(BOARD_BAD_ADDRESS);
    for (unsigned i = 0; scenario == CASE_MANY_TASKS && i < 500; i++)
        mshot_store_task(&scheduler_tasks[1].about, context);
}

/* It is wrapped only for the fault handler, since the sampler's file has a weak definition. */
void __real_mshot_hook_current_task(struct mshot_task *task);
void __wrap_mshot_hook_current_task(struct mshot_task *task)
{
    if (scenario == CASE_FAULT_IN_CURRENT_TASK_HOOK)
        sink = REGISTER(BOARD_BAD_ADDRESS);
    __real_mshot_hook_current_task(task);
}

/* As a stack does that overflows into .bss, and some samples' time before the crash. */
static void overwrite_state(void)
{
    for (size_t i = sizeof mshot_run / 4; i--;)
        ((volatile uint32_t *)&mshot_run)[i] = 0x70000001;
    for (uint32_t start = samples_taken; samples_taken - start < 3;)
        spin(100);
}

static void worker(void)
{
    if (boots > 1)
        later_run();
    warm_up(300);
    switch (scenario) {
    case CASE_REGISTERS_AFTER_FPU:
        use_fpu();
        /* fall through */
    case CASE_REGISTERS:
        first(fault_with_registers);
        break;
    case CASE_REGISTERS_UNALIGNED:
        first(fault_with_odd_registers_pushed);
        break;
    case CASE_DECOYS:
        first(leave_decoys);
        break;
    case CASE_ENDLESS_RECURSION:
    case CASE_QUICK_RECURSION:
        recurse(0);
        break;
    case CASE_BAD_POINTER_CALL:
        first((void (*)(void))((BOARD_BAD_ADDRESS & ~3ul) | 0x10000000));
        break;
    case CASE_FAULT_IN_INTERRUPT:
        fault_at_next_sample = true;
        hang();
        break;
    case CASE_NO_TABLES:
        call_without_cfi();
        break;
    case CASE_HANG_IN_TASK ... CASE_HANG_IN_CRITICAL_SECTION:
        hang_somewhere();
        break;
    case CASE_READ_IN_PARTS:
        send_ring_in_parts();
        break;
    case CASE_FOREVER:
        warm_up(UINT32_MAX);
        break;
    case CASE_STATE_OVERWRITTEN:
        overwrite_state();
        first(fail_assert);
        break;
    case CASE_NONSENSE_BOUNDS:
        spoil_tasks();
        /* fall through */
    default:
        first(fail_assert);
    }
    RETURN_HERE();
}

static void idle(void)
{
    for (;; cpu_yield())
        mshot_idle();
}

/* Noise that passes for a ring at first glance. */
static void fill_ring_with_noise(void)
{
    uint32_t noise = 1, *words = (uint32_t *)&mshot_ring;
    for (size_t i = 0; i < MSHOT_RING_BYTES / 4; i++)
        words[i] = noise = noise * 1664525 + 1013904223;
    words[0] = 0x184d2a5a;
}

int main(void)
{
    board_init();
    enum mshot_reset reason = board_reset_reason();
    boots = reason == MSHOT_RESET_POWER_ON ? 1 : boots + 1;
    if (scenario == CASE_NOISE && boots == 1)
        fill_ring_with_noise();
    mshot_start(reason);

    bool goes_on = scenario == CASE_RESET_LOOP && boots < BOOTS_IN_THE_LOOP;
    if (scenario == CASE_CLEARED_CRASH && boots == 2)
        mshot_clear_crash();
    if (mshot_has_crash() && !goes_on)
        board_halt();

    scheduler_add("worker", worker);
    scheduler_add("idle", idle);
    board_start_sampling();
    if (scenario == CASE_HANG_IN_HANDLER_ON_MAIN_STACK)
        hang_somewhere();
    scheduler_start();
}
