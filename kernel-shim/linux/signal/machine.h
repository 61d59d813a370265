/* What differs between machines in a signal handler. Each has a file machine_ARCH.c. */
#ifndef KERNEL_SHIM_LINUX_SIGNAL_MACHINE_H
#define KERNEL_SHIM_LINUX_SIGNAL_MACHINE_H

#include <signal.h>
#include <stddef.h>
#include <ucontext.h>

#include "unwind/freestanding/registers.h"

typedef void signal_handler(int signal, siginfo_t *info, void *context);

extern const uint16_t machine_number;       /* ELF's */
extern const size_t machine_red_zone_bytes; /* below the stack pointer, and in use */

void machine_registers(const ucontext_t *context, struct unwind_registers *registers);
uintptr_t machine_pc(const ucontext_t *context);
uintptr_t machine_sp(const ucontext_t *context);

/* Calls `function` on the stack that ends at `top`, which is aligned to 16 bytes. */
void machine_call_on_stack(void *argument, void (*function)(void *), void *top);

/* The lowest address of the frame that the kernel pushed for a handler. */
char *machine_signal_frame(siginfo_t *info, ucontext_t *context);

/* Corrects the pointers into itself of a frame that was copied `distance` bytes. `context` is the
 * copy's. */
void machine_relocate_frame(ucontext_t *context, ptrdiff_t distance);

/* Enters `handler` on the frame as the kernel would, so that it returns to `restorer`. */
_Noreturn void machine_enter_handler(int signal, siginfo_t *info, ucontext_t *context,
                                     signal_handler *handler, void *restorer);

#endif
