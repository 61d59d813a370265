/* Lets the tool stand alone, with no file of Valgrind's at hand, and starts each program as it
 * would start without us. */
#ifndef SAMPLER_SIM_TOOL_STARTUP_H
#define SAMPLER_SIM_TOOL_STARTUP_H

#include "kernel-shim/sim/valgrind/valgrind.h"

/* Takes Valgrind's variables out of the program's environment, and gives it back its name. `argv0`
 * may be NULL. */
void startup_restore_program(const char *argv0);

/* Sets one of the tool's options for the program that the next exec starts. */
void startup_pass_on(const char *option, const char *value);

#endif
