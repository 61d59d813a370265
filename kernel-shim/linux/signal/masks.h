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

/* Really blocks those, and returns the ones that were open, for masks_reopen(). */
signal_bits masks_block_hidden(void);
void masks_reopen(signal_bits blocked);

/* Takes over the mask that a thread or a program began with. `inherited` is its creator's
 * masks_hidden(). */
void masks_adopt(signal_bits inherited);

/* The same for a caller that sets the mask itself: returns what the real mask `mask` is to become.
 */
signal_bits masks_adopt_as(signal_bits mask);

/* The signals of a real mask that adopting it would open. */
signal_bits masks_would_hide(signal_bits mask);

/* Whether the interrupted code believes `signal` blocked. */
bool masks_hide(const ucontext_t *context, int signal);

/* Makes such a signal pending again, and really blocked from the handler's return. */
void masks_defer(ucontext_t *context, siginfo_t *info);

/* Discards a sample that is pending. Returns whether a SAMPLE_SIGNAL of the program's is. */
bool masks_drop_pending_sample(void);

/* Around a call such as ppoll(), which waits under `mask`. Both keep errno. */
struct masked_wait {
    signal_bits blocked, outer_mask;
};

struct masked_wait masks_begin_wait(const sigset_t *mask);
void masks_end_wait(const struct masked_wait *wait);

/* A handler's context has the mask from before such a call. If that blocks the handler's own
 * signal, then the signal is what ended the call. */
static inline bool masks_came_through_wait(const ucontext_t *context, int signal)
{
    return signal_bits_get(&context->uc_sigmask) & SIGNAL_BIT(signal);
}

/* The mask that was in force as the signal arrived. */
signal_bits masks_at_arrival(const ucontext_t *context, int signal);

/* A handler notes that it ended a wait that should have gone on. Asking forgets the note. */
void masks_note_disturbed_wait(void);
bool masks_wait_was_disturbed(void);

#endif
