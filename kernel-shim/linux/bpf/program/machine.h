/* The architecture that the program is built for. The build defines WALK_ON_ and its name. */
#ifndef KERNEL_SHIM_LINUX_BPF_PROGRAM_MACHINE_H
#define KERNEL_SHIM_LINUX_BPF_PROGRAM_MACHINE_H

#include "unwind/freestanding/architecture.h"

/* `at_entry` is how the kernel saves the registers when a thread enters it, in SAVED_WORDS words.
 * ptrace makes that a stable interface. */
#if defined(WALK_ON_x86_64)
#define ARCHITECTURE (&unwind_x86_64)
#define SAVED_WORDS  21
static const struct unwind_saved_registers at_entry = {
    16, {10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0}};
#elif defined(WALK_ON_aarch64)
#define ARCHITECTURE (&unwind_aarch64)
#define SAVED_WORDS  34
static const struct unwind_saved_registers at_entry = {32, UNWIND_SAVED_IN_ORDER};
#endif

/* The compiler folds each use of the descriptor, so the verifier sees only constants. */
#define WORD_SIZE ((int)ARCHITECTURE->word_size)
#define SP        (ARCHITECTURE->sp)
#define FP        (ARCHITECTURE->fp)
#define EXTRA     (ARCHITECTURE->extra)

/* struct bpf_perf_event_data, which the system's headers describe only for their own machine. */
struct overflow {
    uint64_t registers[SAVED_WORDS];
    uint64_t period, data_address;
};

#endif
