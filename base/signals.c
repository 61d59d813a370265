/* What the signal that ended a process says of it. */
#include "base/signals.h"

#include <stdio.h>
#include <string.h>

bool signal_is_crash(int signal)
{
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE ||
           signal == SIGABRT || signal == SIGTRAP || signal == SIGSYS;
}

bool signal_is_routine(int signal)
{
    return signal == SIGPIPE || signal == SIGINT || signal == SIGTERM || signal == SIGHUP;
}

struct units_text signal_name(int signal)
{
    struct units_text name;
    if (sigabbrev_np(signal))
        snprintf(name.text, sizeof name.text, "SIG%s", sigabbrev_np(signal));
    else
        snprintf(name.text, sizeof name.text, "signal %d", signal);
    return name;
}
