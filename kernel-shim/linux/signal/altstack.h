/* Gives a thread an alternate signal stack whenever the program gives it none, and hides that.
 * Samples then cost the thread's own stack nothing, and its overflow can still be handled.
 * Everything here acts on the calling thread and may be called from a signal handler. */
#ifndef KERNEL_SHIM_LINUX_SIGNAL_ALTSTACK_H
#define KERNEL_SHIM_LINUX_SIGNAL_ALTSTACK_H

#include <signal.h>
#include <stdbool.h>
#include <ucontext.h>

/* The memory stays the caller's. A handler passes its context, since its return would undo a
 * change made otherwise; anyone else passes NULL. */
void altstack_lend(void *memory, size_t size, ucontext_t *context);

/* Returns false if the thread is running on it. */
bool altstack_take_back(void);

/* sigaltstack() for the program. */
int altstack_change(const stack_t *stack, stack_t *old);

#endif
