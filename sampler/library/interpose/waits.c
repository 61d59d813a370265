/* Interposes the ways to wait under another mask, and to look for a signal that is blocked. While
 * a thread blocks SAMPLE_SIGNAL a sample stays pending, and none of these may show it. Only the
 * shared library has this file. */
#undef _FORTIFY_SOURCE /* it would define ppoll() in the header */

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

#include "kernel-shim/linux/signal/masks.h"
#include "kernel-shim/linux/signal/trigger.h"
#include "sampler/library/handler/process.h"
#include "sampler/library/interpose/interpose.h"
#include "sampler/library/interpose/next.h"
#include "sampler/library/late_start.h"

int __ppoll_chk(struct pollfd *fds, nfds_t nfds, const struct timespec *timeout, const sigset_t *ss,
                size_t bytes);

DEFINE_NEXT(ppoll)
DEFINE_NEXT(__ppoll_chk)
DEFINE_NEXT(pselect)
DEFINE_NEXT(epoll_pwait)
DEFINE_NEXT(epoll_pwait2)
DEFINE_NEXT(sigsuspend)
DEFINE_NEXT(sigtimedwait)
DEFINE_NEXT(sigpending)
DEFINE_NEXT(raise)

/* A pending sample ends the wait as it begins, so the whole of its time is still left. Without a
 * mask the call is a jump, which leaves no frame of ours in a sample. */
#define RETURN_AFTER_WAIT(mask, call)                                                              \
    if (!process_is_recording() || !can_read_mask(mask))                                           \
        return call;                                                                               \
    late_start_end();                                                                              \
    struct masked_wait wait = masks_begin_wait(mask);                                              \
    int result;                                                                                    \
    do                                                                                             \
        result = call;                                                                             \
    while (masks_wait_was_disturbed() && result < 0 && errno == EINTR);                            \
    masks_end_wait(&wait);                                                                         \
    return result

/* False for NULL. A bad pointer is for the kernel to refuse. */
static bool can_read_mask(const sigset_t *mask)
{
    KEEP_ERRNO;
    return system_can_read((uintptr_t)mask);
}

INTERPOSED int ppoll(struct pollfd *fds, nfds_t nfds, const struct timespec *timeout,
                     const sigset_t *ss)
{
    RETURN_AFTER_WAIT(ss, next_ppoll()(fds, nfds, timeout, ss));
}

/* What ppoll() means to a program that is compiled with _FORTIFY_SOURCE. */
INTERPOSED int __ppoll_chk(struct pollfd *fds, nfds_t nfds, const struct timespec *timeout,
                           const sigset_t *ss, size_t bytes)
{
    RETURN_AFTER_WAIT(ss, next___ppoll_chk()(fds, nfds, timeout, ss, bytes));
}

INTERPOSED int pselect(int nfds, fd_set *readfds, fd_set *writefds, fd_set *exceptfds,
                       const struct timespec *timeout, const sigset_t *sigmask)
{
    RETURN_AFTER_WAIT(sigmask,
                      next_pselect()(nfds, readfds, writefds, exceptfds, timeout, sigmask));
}

INTERPOSED int epoll_pwait(int epfd, struct epoll_event *events, int maxevents, int timeout,
                           const sigset_t *ss)
{
    RETURN_AFTER_WAIT(ss, next_epoll_pwait()(epfd, events, maxevents, timeout, ss));
}

INTERPOSED int epoll_pwait2(int epfd, struct epoll_event *events, int maxevents,
                            const struct timespec *timeout, const sigset_t *ss)
{
    RETURN_AFTER_WAIT(ss, next_epoll_pwait2()(epfd, events, maxevents, timeout, ss));
}

INTERPOSED int sigsuspend(const sigset_t *set)
{
    RETURN_AFTER_WAIT(set, next_sigsuspend()(set));
}

/* A sample that is dropped here stays in its trigger's backlog, and is counted from there. */
static int take_signal(const sigset_t *set, siginfo_t *info, const struct timespec *timeout)
{
    siginfo_t own;
    info = info ? info : &own;
    int number;
    do
        number = next_sigtimedwait()(set, info, timeout);
    while (number == SAMPLE_SIGNAL && process_is_recording() && trigger_sent(info));
    return number;
}

INTERPOSED int sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *timeout)
{
    return take_signal(set, info, timeout);
}

INTERPOSED int sigwaitinfo(const sigset_t *set, siginfo_t *info)
{
    return take_signal(set, info, NULL);
}

INTERPOSED int sigwait(const sigset_t *set, int *sig)
{
    int number;
    do
        number = take_signal(set, NULL, NULL);
    while (number < 0 && errno == EINTR);
    if (number < 0)
        return errno;
    *sig = number;
    return 0;
}

INTERPOSED int sigpending(sigset_t *set)
{
    int result = next_sigpending()(set);
    if (result == 0 && process_is_recording() && sigismember(set, SAMPLE_SIGNAL) &&
        !masks_drop_pending_sample())
        sigdelset(set, SAMPLE_SIGNAL);
    return result;
}

/* The kernel would merge the program's signal into a sample that is pending. */
INTERPOSED int raise(int sig)
{
    if (sig == SAMPLE_SIGNAL && process_is_recording())
        masks_drop_pending_sample();
    return next_raise()(sig);
}
