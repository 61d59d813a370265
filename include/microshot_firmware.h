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
 * one for each vector instead. */
void mshot_fault_handler(void);
void mshot_undefined_handler(void);
void mshot_prefetch_abort_handler(void);
void mshot_data_abort_handler(void);

/* For asserts: raises a fault, whose cause is stored as this text. */
void mshot_crash(const char *cause) __attribute__((noreturn));

/* The first crash, and the samples that led to it, are kept until mshot_clear_crash(). */
bool mshot_has_crash(void);
void mshot_clear_crash(void);

/* Sends the ring as checksummed lines, for `microshot recover`. Sampling pauses meanwhile. */
void mshot_print_ring(void (*put_character)(char character));

/* Copies a part of the ring, and returns how many bytes that was: 0 at its end. The parts in order
 * are a dump for `microshot recover`. Pause first, so that they belong together. */
size_t mshot_read_ring(size_t offset, void *buffer, size_t size);

/* While paused, the ring changes only at a crash. */
void mshot_pause(void);
void mshot_resume(void);

struct mshot_task {
    const char *name;                 /* NULL is "main". Tasks are told apart by this pointer. */
    uintptr_t stack_start, stack_end; /* 0 if unknown */
};

/* Hooks, which you may define. They run in the sampling interrupt or the fault handler, so they
 * take no locks. */

/* Describes the task that this CPU runs, in a zeroed `task`. */
void mshot_hook_current_task(struct mshot_task *task);

/* At a crash: calls mshot_store_task() for each task that is not running, until it returns false
 * because there is no more room. */
void mshot_hook_list_tasks(void);
bool mshot_store_task(const struct mshot_task *task, const struct mshot_context *saved);

/* After a crash is stored. The default resets a Cortex-M, and elsewhere waits for the watchdog. */
void mshot_hook_after_crash(void) __attribute__((noreturn));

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
