/* The general registers of x86-64, without the flags and segment registers between them. */
#include "kernel-shim/linux/perf/registers.h"

#include <asm/perf_regs.h>

#define BITS_THROUGH(last) ((UINT64_C(2) << (last)) - 1)

const struct perf_registers perf_registers = {
    .machine = UNWIND_X86_64,
    .stack_pointer = UNWIND_X86_64_SP,
    .mask = BITS_THROUGH(PERF_REG_X86_IP) |
            (BITS_THROUGH(PERF_REG_X86_R15) & ~BITS_THROUGH(PERF_REG_X86_GS)),
    .count = 17,
    /* ax, bx, cx, dx, si, di, bp, sp, ip, r8 to r15 */
    .numbers = {0, 3, 2, 1, 4, 5, 6, 7, PERF_REGISTER_IS_PC, 8, 9, 10, 11, 12, 13, 14, 15},
};
