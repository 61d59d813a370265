/* Walks the copy of a stack, with the mappings that its process had when it was taken. The
 * assembler calls it through a pointer, so that the library, which copies no stack, links none. */
#ifndef SAMPLER_ASSEMBLER_UNWINDER_H
#define SAMPLER_ASSEMBLER_UNWINDER_H

#include "sampler/assembler/address_space.h"

enum unwinder_kind {
    UNWINDER_RULES,
    UNWINDER_LIBUNWIND,
};

struct unwinder {
    /* As unwind_walk(). Each frame's mapping is the range of a struct mapping. */
    struct unwind_result (*walk)(struct unwinder *self, const struct address_space *space,
                                 const struct stack_copy *copy, struct unwind_frame *frames,
                                 size_t capacity);

    /* Set for each walk: the process's generated code, or NULL, and the time of the sample. */
    struct jit_map *jit;
    uint64_t time_ns;
};

/* For the stacks of this machine. */
struct unwinder *unwinder_new(enum unwinder_kind kind);

/* For stacks that were copied on another machine. Call it before the first walk. */
void unwinder_set_machine(struct unwinder *unwinder, enum unwind_machine machine);

/* Keeps its rules there from now on, so that whoever shares that memory has them too. */
void unwinder_use_cache(struct unwinder *unwinder, struct unwind_cache cache);

void unwinder_free(struct unwinder *unwinder); /* NULL is allowed */

#endif
