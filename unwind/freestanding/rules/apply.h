/* Takes one step by a rule of any kind. For the walker only. */
#ifndef UNWIND_FREESTANDING_RULES_APPLY_H
#define UNWIND_FREESTANDING_RULES_APPLY_H

#include "unwind/freestanding/walk.h"

struct unwind_walker {
    struct cfi_memory memory;
    struct unwind_space *space;
    struct unwind_stack stack;
    const struct unwind_architecture *architecture;
    bool began_without_fp;
    bool follows_all_registers; /* and not only those that rules do */
    /* A frame record on arm64 may lie anywhere in its frame, so after one the stack pointer is
     * only known to be at least this. */
    bool sp_is_lower_bound;
    enum unwind_last_step last_step;
    size_t depth_of_interrupted; /* up to and with the latest frame that was */
    struct unwind_result result;
    struct unwind_registers registers;
};

/* For `memory.read`. */
bool unwind_walker_read(struct cfi_memory *memory, uint64_t address, void *bytes, size_t size);

/* Replaces the walker's registers with the caller's if it returns UNWIND_FRAME. */
enum unwind_status unwind_apply(struct unwind_walker *walker, const struct unwind_mapping *mapping,
                                struct unwind_rule rule);

#endif
