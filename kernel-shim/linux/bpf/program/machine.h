/* The little that differs between x86-64 and arm64. The build defines WALK_X86_64 as 1 or 0. */
#ifndef KERNEL_SHIM_LINUX_BPF_PROGRAM_MACHINE_H
#define KERNEL_SHIM_LINUX_BPF_PROGRAM_MACHINE_H

#include "unwind/freestanding/registers.h"
#include "unwind/freestanding/rule.h"

enum {
    WORD_SIZE = 8,
    SP = WALK_X86_64 ? UNWIND_X86_64_SP : UNWIND_AARCH64_SP,
    FP = WALK_X86_64 ? UNWIND_X86_64_FP : UNWIND_AARCH64_FP,
    EXTRA = WALK_X86_64 ? UNWIND_X86_64_BX : UNWIND_AARCH64_LR,
    REGISTER_COUNT = WALK_X86_64 ? UNWIND_X86_64_REGISTER_COUNT : UNWIND_REGISTER_COUNT,

    /* The registers as the kernel saves them on entry, which ptrace makes a stable interface. */
    SAVED_WORDS = WALK_X86_64 ? 21 : 34,
    SAVED_PC = WALK_X86_64 ? 16 : 32,
};

/* struct bpf_perf_event_data, which the system's headers describe only for their own machine. */
struct overflow {
    uint64_t registers[SAVED_WORDS];
    uint64_t period, data_address;
};

UNWIND_INLINE unsigned saved_index(unsigned number)
{
    const uint8_t x86_64[] = {10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0};
    return WALK_X86_64 ? x86_64[number % sizeof(x86_64)] : number;
}

UNWIND_INLINE unsigned signal_frame_register(unsigned index)
{
    return WALK_X86_64 ? UNWIND_X86_64_SIGNAL_ORDER >> 4 * index & 0xf : index;
}

#endif
