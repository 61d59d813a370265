/* The user registers that a sample carries. Each architecture's folder defines them. */
#ifndef KERNEL_SHIM_LINUX_PERF_REGISTERS_H
#define KERNEL_SHIM_LINUX_PERF_REGISTERS_H

#include <stdint.h>

#include "unwind/freestanding/module.h"
#include "unwind/freestanding/registers.h"

#define PERF_REGISTER_IS_PC UINT8_MAX

struct perf_registers {
    enum unwind_machine machine;
    unsigned stack_pointer; /* DWARF's number */
    uint64_t mask;          /* for sample_regs_user */
    unsigned count;
    uint8_t numbers[UNWIND_REGISTER_COUNT + 1]; /* DWARF's, in the order of the mask's bits */
};

extern const struct perf_registers perf_registers;

#endif
