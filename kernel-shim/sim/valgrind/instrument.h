/* Adds the simulated processor's work to the code that Valgrind translates. */
#ifndef KERNEL_SHIM_SIM_VALGRIND_INSTRUMENT_H
#define KERNEL_SHIM_SIM_VALGRIND_INSTRUMENT_H

#include "kernel-shim/sim/valgrind/valgrind.h"

/* Tells VEX how to translate. Called before the first block. */
void sim_instrument_init(void);

/* Appends the statements of `in` to `out`, which has its temporaries and its end. */
void sim_instrument(IRSB *out, const IRSB *in);

#endif
