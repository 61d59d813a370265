/* A child under ptrace, whose stack we can copy at any instruction, and libunwind's view of such a
 * copy. The tests and the benchmark share it. */
#ifndef TESTS_UNWIND_SUPPORT_TRACEE_H
#define TESTS_UNWIND_SUPPORT_TRACEE_H

#include <sys/types.h>

#include "base/vec.h"
#include "unwind/freestanding/walk.h"
#include "unwind/hosted/file.h"

#define TRACEE_MAX_DEPTH 2048

struct tracee_mapping {
    struct unwind_mapping mapping;
    struct unwind_file file;
    char path[256];
};

struct tracee {
    struct unwind_space space;
    struct unwind_cache cache;
    pid_t pid;
    int pending_signal;
    bool hides_cfi; /* of the modules that are met from then on */
    VEC(struct tracee_mapping *) mappings;
    void *libunwind;
};

struct stack_copy {
    struct unwind_registers registers;
    struct unwind_stack stack; /* owns its bytes */
};

/* Runs a command, with its output discarded, up to its first instruction. False if ptrace is not
 * permitted. */
bool tracee_start(struct tracee *tracee, const char *const *arguments);

/* Each returns false when the child has ended. */
bool tracee_step(struct tracee *tracee);
bool tracee_run_for(struct tracee *tracee, unsigned microseconds);
bool tracee_run_to_trap(struct tracee *tracee); /* a SIGTRAP that it raises */

struct stack_copy tracee_copy_stack(const struct tracee *tracee, size_t limit);
uint64_t tracee_peek(const struct tracee *tracee, uint64_t address);

/* Ends the child. Its copies can still be walked, in the mappings that were seen before. */
void tracee_kill(struct tracee *tracee);
void tracee_deinit(struct tracee *tracee);

/* Walks with unw_step alone, and returns the depth. `pcs` are as the machine has them. */
size_t tracee_walk_with_libunwind(struct tracee *tracee, const struct stack_copy *copy,
                                  uint64_t *pcs, size_t capacity);

#endif
