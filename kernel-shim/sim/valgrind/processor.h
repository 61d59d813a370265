/* The simulated processor: its caches and predictor, and what translated code calls when its own
 * quick tests do not settle an event. */
#ifndef KERNEL_SHIM_SIM_VALGRIND_PROCESSOR_H
#define KERNEL_SHIM_SIM_VALGRIND_PROCESSOR_H

#include "kernel-shim/sim/freestanding/cache.h"
#include "unwind/freestanding/registers.h"

/* Where a counter overflowed. */
struct sim_overflow {
    uint64_t pc;           /* of the instruction that was counted */
    uint64_t data_address; /* that it accessed, or 0 */
    /* As they were before an instruction of the same call: that one, or one just before it. */
    struct unwind_registers registers;
};

typedef void sim_overflow_handler(unsigned event, uint64_t weight, const struct sim_overflow *at);

/* Only the parts that the planned events depend on are simulated: the other caches have no tags. */
extern struct sim_processor {
    const struct sim_plan *plan;
    struct sim_cache caches[SIM_CACHES]; /* but for the one of code_cache.h */
    bool fetches_code;
    bool counts[SIM_EVENTS], samples[SIM_EVENTS];
} sim_processor;

/* `plan` is kept. The handler's `event` is an index into its events. */
void sim_processor_init(const struct sim_plan *plan, sim_overflow_handler *on_overflow);

/* Sets the counters going from 0, and leaves the caches as they are. */
void sim_processor_start(uint64_t seed);

/* An instruction that accesses memory or branches, in a word that translated code passes on. */
union sim_site {
    uint64_t word;
    struct {
        uint64_t pc : 48;
        uint64_t size : 7; /* of the access */
        uint64_t is_store : 1;
        int64_t sp_correction : 8; /* undoes what the instruction has done to SP so far */
    };
};

/* Instructions that follow each other in memory, and run without a branch until the last. */
struct sim_run {
    uint16_t bytes, count;
    uint8_t sizes[];
};

/* These are called before a run at `pc`: when a line of it is not in the cache, and
 * when adding its instructions, or its branch, to their counter has made that overflow. */
void sim_fetch(uint64_t pc, const struct sim_run *run);
void sim_instructions_overflowed(uint64_t pc, const struct sim_run *run);
void sim_branches_overflowed(uint64_t pc, const struct sim_run *run);

/* Below, `word` is a union sim_site. */

/* These are called before an access: when it lies outside the most recent entry of its set, and
 * when it has made the counter of loads or of stores overflow. */
void sim_access_cache(uint64_t address, uint64_t word);
void sim_access_tlb(uint64_t address, uint64_t word);
void sim_accesses_overflowed(uint64_t address, uint64_t word);

/* These are called for every such branch. */
void sim_branch_conditionally(uint64_t taken, uint64_t word);
void sim_branch_indirectly(uint64_t target, uint64_t word);

#endif
