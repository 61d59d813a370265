/* microshot in firmware: samples and the first crash, kept in RAM across resets.
 *
 * Call mshot_start() at boot, mshot_sample() from a timer's interrupt and mshot_idle() from the
 * idle loop, and send faults to mshot_fault_handler. Settings come from your mshot_config.h.
 * Nothing here needs libc, a heap or floating point. docs/firmware.md is the guide. */
#ifndef MICROSHOT_FIRMWARE_H
#define MICROSHOT_FIRMWARE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#define MSHOT_C_LINKAGE extern "C"
#else
#define MSHOT_C_LINKAGE
#endif

enum mshot_reset {
    MSHOT_RESET_UNKNOWN,
    MSHOT_RESET_POWER_ON,
    MSHOT_RESET_PIN,
    MSHOT_RESET_SOFTWARE,
    MSHOT_RESET_BROWNOUT,
    /* These two ran no handler. Each is kept as the crash of the run that it ended. */
    MSHOT_RESET_WATCHDOG,
    MSHOT_RESET_LOCKUP,
};

/* Define either if you like, as text of up to 32 bytes in MSHOT_MEMORY. Every dump then has it.
 * Fill in the ID before mshot_start(). */
extern const char mshot_firmware_version[];
extern char mshot_device_id[];

/* Begins a run, after the runs that the ring holds from before the reset. Call it once, on one
 * CPU, before the first sample. */
void mshot_start(enum mshot_reset reason);

/* Where some code stands. `fp` is r7 in Thumb code, r11 in ARM code, x29 or s0, and SPARC has no
 * use for it. `link` is lr, x30, ra or %o7. On Cortex-M `pc` may be an EXC_RETURN, and then `sp`
 * is the address of the exception frame. */
struct mshot_context {
    uintptr_t pc, sp, fp, link;
};

/* For an interrupt from the counter of MSHOT_EVENT: the sample stands for `weight` events, and this
 * CPU has been throttled that many times so far. Both are in struct mshot_pmu_sample. */
void mshot_sample_counter(const struct mshot_context *interrupted, uint32_t weight,
                          uint32_t throttled);

/* Walks the interrupted stack and appends it to the ring. It never waits. One interrupt on each CPU
 * may call it. */
static inline void mshot_sample(const struct mshot_context *interrupted)
{
    mshot_sample_counter(interrupted, 0, 0);
}

/* Compresses the samples that have filled a lane, if any have. Call it often, from one task. */
void mshot_idle(void);

/* Belongs in the vectors of faults, entered with every register as the fault left it. ARMv7-A has
 * one for each vector instead, and RISC-V another for supervisor mode. */
void mshot_fault_handler(void);
void mshot_supervisor_fault_handler(void);
void mshot_undefined_handler(void);
void mshot_prefetch_abort_handler(void);
void mshot_data_abort_handler(void);

/* For asserts: raises a fault, whose cause is stored as this text. */
void mshot_crash(const char *cause) __attribute__((noreturn));

/* The backtrace gives the file. The line keeps a compiler from merging two asserts into one. */
#define MSHOT_ASSERT(condition) ((condition) ? (void)0 : mshot_crash(MSHOT_ASSERT_TEXT(__LINE__)))
#define MSHOT_ASSERT_TEXT(line) "assert, line " MSHOT_QUOTED(line)
#define MSHOT_QUOTED(text)      #text

/* By DWARF's numbers: r0 to r14 on Arm, x0 to x31 on AArch64 and RISC-V. */
struct mshot_registers {
    uint32_t known; /* bit n says that values[n] is set */
    uintptr_t values[32];
};

/* For a fault handler, NMI or fatal-error hook of your own, with interrupts masked. It ends
 * sampling, stores a crash with all tasks, and returns. `others` may be NULL. On Cortex-M so may
 * `cause`, which then comes from the fault status registers. */
void mshot_save_fault(const char *cause, const struct mshot_context *where,
                      const struct mshot_registers *others);

/* For a watchdog's early warning, in an interrupt that no task switch can preempt. It stores every
 * task's stack as a crash, and sampling goes on. False if a crash is already kept. */
bool mshot_save_tasks(const char *cause, const struct mshot_context *interrupted);

/* A breadcrumb, from any task or interrupt. The last MSHOT_MARKS are stored with a crash, so set
 * that in mshot_config.h. The label must be a constant in MSHOT_MEMORY. */
void mshot_mark_number(const char *label, uint32_t number);

/* The first crash, and the samples that led to it, are kept until mshot_clear_crash(). */
bool mshot_has_crash(void);
void mshot_clear_crash(void);

/* Sends the ring as checksummed lines, for `microshot recover`. Sampling pauses meanwhile. */
void mshot_print_ring(void (*put_character)(char character));

/* Sends the blocks that have filled, and a crash, since the last call. Sampling goes on. Call it
 * instead of mshot_idle(), whose work it does too. */
void mshot_print_new(void (*put_character)(char character));

/* Sends a copy that mshot_read_ring() made, in this build or another, as lines. */
void mshot_print_copy(const void *copy, size_t size, void (*put_character)(char character));

/* Copies a part of the ring, and returns how many bytes that was: 0 at its end. The parts in order
 * are a dump for `microshot recover`. Pause first, so that they belong together. */
size_t mshot_read_ring(size_t offset, void *buffer, size_t size);

/* While paused, the ring changes only at a crash. */
void mshot_pause(void);
void mshot_resume(void);

struct mshot_task {
    const char *name;                 /* NULL is "main" */
    uintptr_t stack_start, stack_end; /* 0 if unknown */
};

/* Hooks, which you may define. They run in the sampling interrupt or the fault handler, so they
 * take no locks. */

/* Describes the task that this CPU runs, in a zeroed `task`. */
void mshot_hook_current_task(struct mshot_task *task);

/* At a crash: calls mshot_store_task() for each task that is not running, until it returns false
 * because there is no more room. It may be called twice. */
void mshot_hook_list_tasks(void);
bool mshot_store_task(const struct mshot_task *task, const struct mshot_context *saved);

/* Dumps hold these numbers. */
enum mshot_task_state {
    MSHOT_TASK_UNKNOWN,
    MSHOT_TASK_RUNNING,
    MSHOT_TASK_READY,
    MSHOT_TASK_BLOCKED,
    MSHOT_TASK_SUSPENDED,
};

/* The same with the task's state, and how many bytes of its stack it has never touched, or SIZE_MAX
 * if that is unknown. Give the running task too: its `saved` is used only if the crash came in the
 * task switch, which had just saved it. */
bool mshot_store_task_state(const struct mshot_task *task, const struct mshot_context *saved,
                            enum mshot_task_state state, size_t unused_bytes);

/* How many bytes of MSHOT_MEMORY begin at `address`, for a hook that distrusts a pointer. */
size_t mshot_readable_bytes(uintptr_t address);

/* After a crash is stored. The default resets a Cortex-M, and elsewhere waits for the watchdog. */
void mshot_hook_after_crash(void) __attribute__((noreturn));

/* The port for FreeRTOS has these on RISC-V. The first belongs in mtvec. In an interrupt's handler,
 * the second tells where the task stands. */
void mshot_freertos_trap_handler(void);
void mshot_freertos_interrupted(struct mshot_context *interrupted);

#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'

/* Defines an interrupt handler whose body is given the interrupted context:
 *
 *     MSHOT_INTERRUPT_HANDLER(TIM2_IRQHandler, interrupted)
 *     {
 *         TIM2->SR = 0;
 *         mshot_sample(interrupted);
 *     }
 */
#define MSHOT_INTERRUPT_HANDLER(name, context)                                                     \
    MSHOT_C_LINKAGE void name(void);                                                               \
    MSHOT_C_LINKAGE void name##_body(const struct mshot_context *context);                         \
    __attribute__((naked)) void name(void)                                                         \
    {                                                                                              \
        __asm__(".syntax unified\n"                                                                \
                "mov r0, lr\n"                                                                     \
                "mov r1, sp\n"                                                                     \
                "lsls r2, r0, #29\n"                                                               \
                "bpl 1f\n"                                                                         \
                "mrs r1, psp\n"                                                                    \
                "1: mov r2, r7\n"                                                                  \
                "push {r0-r4, lr}\n"                                                               \
                "mov r0, sp\n"                                                                     \
                "bl " #name "_body\n"                                                              \
                "pop {r0-r4, pc}");                                                                \
    }                                                                                              \
    __attribute__((used)) void name##_body(const struct mshot_context *context)

/* Defines a handler, such as HardFault_Handler, that goes to mshot_fault_handler. */
#define MSHOT_FAULT_HANDLER(name)                                                                  \
    MSHOT_C_LINKAGE void name(void);                                                               \
    __attribute__((naked)) void name(void)                                                         \
    {                                                                                              \
        __asm__("ldr r0, =mshot_fault_handler\n"                                                   \
                "bx r0\n"                                                                          \
                ".ltorg");                                                                         \
    }

#endif

#ifdef __cplusplus
}
#endif

#endif
