/* The frame pointer of a thread that came without one, as a sleeping thread does. If no callee has
 * saved it, it is still where the function's prologue put it. May run in a signal handler. */
#ifndef UNWIND_FREESTANDING_DERIVE_FRAME_POINTER_H
#define UNWIND_FREESTANDING_DERIVE_FRAME_POINTER_H

#include "unwind/freestanding/walk.h"

/* Sets it in `registers`, which lie in `mapping`. False if the instructions do not tell, as in a
 * function that moves its stack pointer by amounts which it computes. */
bool unwind_derive_frame_pointer(const struct unwind_cache *cache,
                                 const struct unwind_mapping *mapping,
                                 struct unwind_registers *registers);

#endif
