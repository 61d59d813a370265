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

struct error *session_signals_init(struct session_signals *signals) MUST_USE;

/* Forgets those that are pending, and restores the mask. */
void session_signals_deinit(struct session_signals *signals);

/* The next pending signal, or 0. One from the terminal has reached the command as well. */
int session_signals_next(struct session_signals *signals, bool *from_terminal);

#endif
