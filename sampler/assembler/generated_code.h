/* Pages of the processes' generated code, for deriving its rules. They are read a little after the
 * sample, so the code may have changed since. Two readings that differ show where it did. */
#ifndef SAMPLER_ASSEMBLER_GENERATED_CODE_H
#define SAMPLER_ASSEMBLER_GENERATED_CODE_H

#include "sampler/assembler/target.h"

/* A zeroed one is empty. */
struct generated_code {
    struct code_page *pages;
    bool was_rewritten; /* set when a piece is given out that the sample may not have run */
};

/* A piece that holds `address`, as read after `sample_ns`. It is good until the next call. If the
 * process is gone, the last reading serves. */
bool generated_code_find(struct generated_code *code, const struct target *target, pid_t pid,
                         uint64_t address, uint64_t sample_ns, struct unwind_stack *piece);

void generated_code_deinit(struct generated_code *code);

#endif
