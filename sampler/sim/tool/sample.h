/* Takes a sample when a simulated counter overflows. */
#ifndef SAMPLER_SIM_TOOL_SAMPLE_H
#define SAMPLER_SIM_TOOL_SAMPLE_H

#include "kernel-shim/sim/valgrind/processor.h"

void sample_take(unsigned event, uint64_t weight, const struct sim_overflow *at);

/* The program's break has moved up over these addresses. */
void sample_note_break(uint64_t start, uint64_t size);

#endif
