/* What differs between architectures. Each folder in ports/ has:
 *
 * - machine.h: constants, and how a return address becomes a frame;
 * - entry.S: mshot_crash, and the fault handler, which moves to the fault stack before all else;
 * - port.c: gathers the fault's registers for mshot_store_crash(). */
#ifndef SAMPLER_FIRMWARE_PORT_H
#define SAMPLER_FIRMWARE_PORT_H

#include "formats/firmware/freestanding/fault.h"
#include "formats/firmware/freestanding/frames.h"
#include "microshot_firmware.h"
#include "sampler/firmware/freestanding/settings.h"

#if defined(__aarch64__)
#include "sampler/firmware/freestanding/ports/aarch64/machine.h"
#elif defined(__arm__) && __ARM_ARCH_PROFILE == 'M'
#include "sampler/firmware/freestanding/ports/cortex-m/machine.h"
#elif defined(__arm__)
#include "sampler/firmware/freestanding/ports/armv7-a/machine.h"
#elif defined(__riscv)
#include "sampler/firmware/freestanding/ports/riscv/machine.h"
#elif defined(__sparc__)
#include "sampler/firmware/freestanding/ports/sparc/machine.h"
#else
#error "microshot has no port for this architecture"
#endif

/* What only one architecture has. */
#ifndef MSHOT_PORT_HAS_EXCEPTION_FRAMES
#define MSHOT_PORT_HAS_EXCEPTION_FRAMES 0
#define mshot_port_process_stack()      0
#endif
#ifndef MSHOT_PORT_HAS_TRUSTZONE
#define MSHOT_PORT_HAS_TRUSTZONE          0
#define mshot_port_secure_fpu_bytes(code) 0
#endif
#ifndef MSHOT_PORT_FAULT_VALUES
#define MSHOT_PORT_FAULT_VALUES 5
#endif
#ifndef MSHOT_PORT_HAS_WINDOWS
#define MSHOT_PORT_HAS_WINDOWS     0
#define mshot_port_flush_windows() ((void)0)
#endif

struct mshot_fault {
    const uintptr_t *registers; /* MSHOT_PORT_REGISTERS of them, by DWARF's numbers */
    uint32_t unknown_registers; /* a bit for each */
    uintptr_t pc;               /* 0 if it is unknown */
    enum {
        MSHOT_STACK_IS_KNOWN,
        MSHOT_STACK_IS_ABOVE_SP, /* there is no PC, and all from SP upwards is in use */
        MSHOT_STACK_IS_LOST,
    } stack;
    const char *cause; /* or NULL */
    uintptr_t status[MSHOT_PORT_FAULT_VALUES];
};

static inline void mshot_fault_init(struct mshot_fault *fault, enum mshot_fault_family family,
                                    const uintptr_t *registers, uintptr_t pc)
{
    fault->registers = registers;
    fault->unknown_registers = 0;
    fault->pc = pc;
    fault->stack = MSHOT_STACK_IS_KNOWN;
    /* Volatile, or the compiler calls memset, which firmware may lack. */
    for (unsigned i = 0; i < MSHOT_PORT_FAULT_VALUES; i++)
        ((volatile uintptr_t *)fault->status)[i] = i ? 0 : family;
}

/* Stores the crash and the other tasks, then calls mshot_hook_after_crash(). */
void mshot_store_crash(struct mshot_fault *fault) __attribute__((noreturn));

#if MSHOT_PORT_HAS_EXCEPTION_FRAMES
/* The first reads the fault status registers. The second, after it, takes the exception frame at
 * `sp` into the fault and its registers. `main_limit` is MSPLIM, where there is one. */
void mshot_port_read_status(struct mshot_fault *fault);
void mshot_port_read_frame(struct mshot_fault *fault, uintptr_t *registers, uintptr_t sp,
                           uint32_t exception_return, uintptr_t main_limit);
#endif

/* For entry.S. The pointer is in flash, where no stray write reaches it. */
extern uint8_t *const mshot_fault_stack_end;

#endif
