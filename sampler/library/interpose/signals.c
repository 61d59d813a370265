/* Interposes the ways to set a signal's action, the mask and the alternate stack. */
#include "kernel-shim/linux/signal/actions.h"
#include "kernel-shim/linux/signal/altstack.h"
#include "kernel-shim/linux/signal/masks.h"
#include "sampler/library/interpose/interpose.h"

INTERPOSED int sigaction(int sig, const struct sigaction *act, struct sigaction *oact)
{
    return actions_change(sig, act, oact);
}

static sighandler_t set_handler(int number, sighandler_t handler, int flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags}, old;
    if (handler == SIG_ERR) {
        errno = EINVAL;
        return SIG_ERR;
    }
    if (!(flags & SA_NODEFER))
        sigaddset(&action.sa_mask, number);
    return actions_change(number, &action, &old) < 0 ? SIG_ERR : old.sa_handler;
}

/* ssignal() is libc's signal() under another name, and alone knows of siginterrupt(). */
INTERPOSED sighandler_t signal(int sig, sighandler_t handler)
{
    return actions_is_shared(sig) ? set_handler(sig, handler, SA_RESTART) : ssignal(sig, handler);
}

/* What signal() means to a program that is compiled as strict ISO C. */
INTERPOSED sighandler_t __sysv_signal(int sig, sighandler_t handler)
{
    return set_handler(sig, handler, SA_RESETHAND | SA_NODEFER);
}

INTERPOSED int pthread_sigmask(int how, const sigset_t *newmask, sigset_t *oldmask)
{
    return masks_change(how, newmask, oldmask);
}

INTERPOSED int sigprocmask(int how, const sigset_t *set, sigset_t *oset)
{
    int failure = masks_change(how, set, oset);
    if (failure)
        errno = failure;
    return failure ? -1 : 0;
}

INTERPOSED int sigaltstack(const stack_t *ss, stack_t *oss)
{
    return altstack_change(ss, oss);
}
