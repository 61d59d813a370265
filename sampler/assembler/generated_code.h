/* Pages of the processes' generated code, for deriving its rules. They are read a little after the
 * sample, so the code may have changed since; that is one reason why each such step is checked. */
#ifndef SAMPLER_ASSEMBLER_GENERATED_CODE_H
#define SAMPLER_ASSEMBLER_GENERATED_CODE_H

#include "sampler/assembler/target.h"

/* A zeroed one is empty. */
struct generated_code {
    struct code_page *pages;
};

/* The page that holds `address`, which is good until the next call. `now_ns` tells when one has to
 * be read again; if the process is gone by then, the last reading serves. */
bool generated_code_find(struct generated_code *code, const struct target *target, pid_t pid,
                         uint64_t address, uint64_t now_ns, struct unwind_stack *page);

void generated_code_deinit(struct generated_code *code);

#endif
