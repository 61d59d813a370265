/* The general registers of arm64, which perf and DWARF number alike. */
#include "kernel-shim/linux/perf/registers.h"

#include <asm/perf_regs.h>

const struct perf_registers perf_registers = {
    .machine = UNWIND_AARCH64,
    .stack_pointer = UNWIND_AARCH64_SP,
    .mask = (UINT64_C(2) << PERF_REG_ARM64_PC) - 1,
    .count = PERF_REG_ARM64_PC + 1,
    /* clang-format off */
    .numbers = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31,
                PERF_REGISTER_IS_PC},
    /* clang-format on */
};
