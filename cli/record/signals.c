/* The signals that a recording answers. */
#include "cli/record/signals.h"

#include <errno.h>
#include <sys/signalfd.h>
#include <unistd.h>

void signals_add_meant_for_others(sigset_t *set)
{
    /* SIGPIPE and SIGXFSZ also become errors of the write that raised them. */
    static const int numbers[] = {SIGUSR1, SIGUSR2, SIGALRM,   SIGVTALRM, SIGPROF, SIGIO,
                                  SIGPWR,  SIGABRT, SIGSTKFLT, SIGXCPU,   SIGPIPE, SIGXFSZ};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaddset(set, numbers[i]);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        sigaddset(set, number);
}

struct error *session_signals_init(struct session_signals *signals)
{
    static const int numbers[] = {SIGINT, SIGQUIT, SIGTERM, SIGUSR2, SIGCHLD};
    sigset_t set;
    sigemptyset(&set);
    signals_add_meant_for_others(&set);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaddset(&set, numbers[i]);

    /* A blocked signal arrives even if it is ignored, which would undo nohup. */
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaddset(&set, SIGHUP);

    if ((signals->fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK)) < 0)
        return error_from_errno(errno, "cannot watch for signals");
    sigprocmask(SIG_BLOCK, &set, &signals->earlier_mask);
    signals->taken = true;
    return NULL;
}

void session_signals_deinit(struct session_signals *signals)
{
    if (!signals->taken)
        return;
    for (bool from_terminal; session_signals_next(signals, &from_terminal);)
        continue;
    close(signals->fd);
    /* Neither closing words that no one reads nor a late signal may cost the command's status. */
    signals_add_meant_for_others(&signals->earlier_mask);
    sigprocmask(SIG_SETMASK, &signals->earlier_mask, NULL);
    signals->taken = false;
}

int session_signals_next(struct session_signals *signals, bool *from_terminal)
{
    struct signalfd_siginfo info;
    if (read(signals->fd, &info, sizeof info) != sizeof info)
        return 0;
    *from_terminal = info.ssi_code == SI_KERNEL && info.ssi_signo != SIGHUP;
    return (int)info.ssi_signo;
}
