/* The first-level instruction cache. It drops its least recently used line, as the others do, but
 * is kept so that translated code settles every hit by itself: the address of code is known when it
 * is translated, so each line can have a word of its own that says when it last ran. */
#ifndef KERNEL_SHIM_SIM_VALGRIND_CODE_CACHE_H
#define KERNEL_SHIM_SIM_VALGRIND_CODE_CACHE_H

#include "kernel-shim/sim/freestanding/model.h"

/* Translated code advances it, and copies it into the word of each line that is about to run. */
extern int64_t code_cache_clock;

void code_cache_init(struct sim_cache_shape given);

/* The word of the line that holds `address`. It is negative if the line is not in the cache. */
int64_t *code_cache_last_use(uint64_t address);

/* Brings the line in, if it was absent, and tells whether it was. It does not go by the line's
 * word, which translated code has already written. */
bool code_cache_misses(uint64_t address);

#endif
