/* The signals that a recording answers, read from a descriptor in place of handlers. */
#ifndef CLI_RECORD_SIGNALS_H
#define CLI_RECORD_SIGNALS_H

#include <signal.h>

#include "base/error.h"

/* A zeroed one may be given to session_signals_deinit(). */
struct session_signals {
    bool taken;
    int fd;
    sigset_t earlier_mask;
};

/* Adds the signals that would end us and mean nothing to us. A program may send them to its whole
 * process group, so they are blocked and never answered. */
void signals_add_meant_for_others(sigset_t *set);

struct error *session_signals_init(struct session_signals *signals) MUST_USE;

/* Forgets those that are pending, and unblocks those that ask us to end. */
void session_signals_deinit(struct session_signals *signals);

/* The next pending signal, or 0. One from the terminal has reached the command as well. */
int session_signals_next(struct session_signals *signals, bool *from_terminal);

#endif
