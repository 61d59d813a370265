/* Keeps our signals open in a thread that blocks everything, while the program sees them blocked.
 * A signal that the program blocks by name is really blocked. Everything here acts on the calling
 * thread and may be called from a signal handler. */
#ifndef KERNEL_SHIM_LINUX_SIGNAL_MASKS_H
#define KERNEL_SHIM_LINUX_SIGNAL_MASKS_H

#include <ucontext.h>

#include "kernel-shim/linux/signal/system.h"

/* From now on, for the whole process. */
void masks_begin(void);

/* pthread_sigmask() for the program. */
int masks_change(int how, const sigset_t *set, sigset_t *old);

/* The signals that are open although the program has blocked them. */
signal_bits masks_hidden(void);

/* Takes over the mask that a thread or a program began with. `inherited` is its creator's
 * masks_hidden(). */
void masks_adopt(signal_bits inherited);

/* Whether the interrupted code believes `signal` blocked. */
bool masks_hide(const ucontext_t *context, int signal);

/* Makes such a signal pending again, and really blocked from the handler's return. */
void masks_defer(ucontext_t *context, siginfo_t *info);

#endif
