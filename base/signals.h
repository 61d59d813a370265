/* What the signal that ended a process says of it. */
#ifndef BASE_SIGNALS_H
#define BASE_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

#include "base/units.h"

bool signal_is_crash(int signal);

/* The everyday end of a pipeline, or of a job that was told to stop. */
bool signal_is_routine(int signal);

/* "SIGSEGV", or "signal 40" for one that has no name. */
struct units_text signal_name(int signal);

#endif
