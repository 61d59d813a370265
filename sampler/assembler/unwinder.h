/* Walks the copy of a stack, with the mappings that its process had when it was taken. */
#ifndef SAMPLER_ASSEMBLER_UNWINDER_H
#define SAMPLER_ASSEMBLER_UNWINDER_H

#include "kernel-shim/linux/perf/records.h"
#include "sampler/assembler/address_space.h"

/* A zeroed one may be given to unwinder_deinit(). */
struct unwinder {
    struct unwind_space walked;
    const struct address_space *space;
    struct unwind_cache cache;
    struct unwind_frame *frames; /* of the last walk; each mapping is a struct mapping's range */
    size_t capacity;
};

void unwinder_init(struct unwinder *unwinder, size_t capacity);
void unwinder_deinit(struct unwinder *unwinder);

struct unwind_result unwinder_walk(struct unwinder *unwinder, const struct address_space *space,
                                   const struct perf_sample *sample);

/* The executable mapping that holds `address`, with its module's CFI at hand; or NULL. */
const struct unwind_mapping *unwinder_find_code(const struct address_space *space,
                                                uint64_t address);

#endif
