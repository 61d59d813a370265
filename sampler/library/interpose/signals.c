/* Interposes the ways to set a signal's action, the mask and the alternate stack. */
#include "kernel-shim/linux/signal/actions.h"
#include "kernel-shim/linux/signal/altstack.h"
#include "kernel-shim/linux/signal/masks.h"
#include "sampler/library/interpose/interpose.h"
#include "sampler/library/late_start.h"

static int change_mask(int how, const sigset_t *set, sigset_t *old)
{
    late_start_end();
    return masks_change(how, set, old);
}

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

INTERPOSED sighandler_t bsd_signal(int sig, sighandler_t handler);
INTERPOSED sighandler_t bsd_signal(int sig, sighandler_t handler)
{
    return signal(sig, handler);
}

/* What signal() means to a program that is compiled as strict ISO C. */
INTERPOSED sighandler_t __sysv_signal(int sig, sighandler_t handler)
{
    return set_handler(sig, handler, SA_RESETHAND | SA_NODEFER);
}

INTERPOSED sighandler_t sysv_signal(int sig, sighandler_t handler)
{
    return __sysv_signal(sig, handler);
}

/* libc's own System V functions would go past sigaction(), and replace our handlers. */
INTERPOSED int sigignore(int sig)
{
    return actions_change(sig, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
}

INTERPOSED sighandler_t sigset(int sig, sighandler_t disp)
{
    bool holds = disp == SIG_HOLD;
    struct sigaction action = {.sa_handler = disp}, old;
    sigset_t one, mask;
    sigemptyset(&one);
    if (sigaddset(&one, sig) < 0 || actions_change(sig, holds ? NULL : &action, &old) < 0)
        return SIG_ERR;
    change_mask(holds ? SIG_BLOCK : SIG_UNBLOCK, &one, &mask);
    return sigismember(&mask, sig) ? SIG_HOLD : old.sa_handler;
}

INTERPOSED int pthread_sigmask(int how, const sigset_t *newmask, sigset_t *oldmask)
{
    return change_mask(how, newmask, oldmask);
}

INTERPOSED int sigprocmask(int how, const sigset_t *set, sigset_t *oset)
{
    int failure = change_mask(how, set, oset);
    if (failure)
        errno = failure;
    return failure ? -1 : 0;
}

INTERPOSED int sigaltstack(const stack_t *ss, stack_t *oss)
{
    return altstack_change(ss, oss);
}
