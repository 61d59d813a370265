/* Knows which call allocated each live block. It watches the program's own allocator being called
 * and returning, so blocks lie where they would without us, and its misses are counted too. */
#ifndef SAMPLER_SIM_TOOL_HEAP_H
#define SAMPLER_SIM_TOOL_HEAP_H

#include "kernel-shim/sim/valgrind/valgrind.h"

void heap_init(void);

/* These append to a block: before its first instruction, which is at `pc`, and after its last. */
void heap_watch_entry(IRSB *out, uint64_t pc);
void heap_watch_return(IRSB *out);

/* To be called before a thread runs. */
void heap_switch_thread(ThreadId thread);
void heap_forget_thread(ThreadId thread);

/* These addresses were unmapped. */
void heap_forget(uint64_t start, uint64_t size);

/* The call that allocated the block which holds `address`, as a frame of the queue; or 0. */
uint64_t heap_allocation_of(uint64_t address);

#endif
