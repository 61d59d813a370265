/* The handler that takes a sample. */
#ifndef SAMPLER_LIBRARY_HANDLER_SAMPLE_H
#define SAMPLER_LIBRARY_HANDLER_SAMPLE_H

#include "kernel-shim/linux/signal/machine.h"

/* For SAMPLE_SIGNAL. One that is not ours goes to the program. */
signal_handler sample_handler;

#endif
