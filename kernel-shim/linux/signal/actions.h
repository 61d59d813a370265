/* Shares signals with the program. Our handlers stay installed; the program sets and reads actions
 * of its own as ever, and gets its signals as the kernel would have given them. Everything but
 * actions_begin() may be called from a signal handler. */
#ifndef KERNEL_SHIM_LINUX_SIGNAL_ACTIONS_H
#define KERNEL_SHIM_LINUX_SIGNAL_ACTIONS_H

#include <stdbool.h>

#include "kernel-shim/linux/signal/machine.h"

/* In each process, also in the child of a fork, before the others. */
void actions_begin(void);

/* `handler` runs with every signal blocked, on the alternate stack if there is one. What was
 * installed becomes the program's action. */
void actions_share(int signal, signal_handler *handler);

bool actions_is_shared(int signal);

/* sigaction() for the program. */
int actions_change(int signal, const struct sigaction *action, struct sigaction *old);

/* An exec keeps a signal ignored only if the kernel has it so. If the program ignores
 * SAMPLE_SIGNAL, this makes that real and returns true, and no thread gets a sample until the
 * matching actions_end_ignoring(). */
bool actions_begin_ignoring(void);
void actions_end_ignoring(void);

/* After a small one, no sample interrupts a handler that runs on an alternate stack. */
void actions_note_alternate_stack(size_t size);

/* Whether the program has a function for this shared signal. */
bool actions_program_handles(int signal);

bool actions_program_ignores(int signal);

/* Called around the program's function: the first with every signal blocked, the second only if
 * that function returns. */
struct delivery_hooks {
    void (*before)(const siginfo_t *info, const ucontext_t *context);
    void (*after)(int signal);
};

/* For a shared handler, with its own arguments and return address: hands the signal to the
 * program's function, on the stack and with the mask that it would have had, after which the
 * interrupted code goes on. Returns only if there is no function, or no room on that stack.
 * `hooks` may be NULL. */
void actions_deliver(siginfo_t *info, ucontext_t *context, void *restorer,
                     const struct delivery_hooks *hooks);

/* For a shared handler: when it returns, the signal takes its default action, with the cause and
 * the registers that it came with. */
void actions_take_default(siginfo_t *info, ucontext_t *context);

#endif
