/* RISC-V of 32 or 64 bits, in machine or supervisor mode. Registers have DWARF's numbers. */
#ifndef SAMPLER_FIRMWARE_RISCV_MACHINE_H
#define SAMPLER_FIRMWARE_RISCV_MACHINE_H

#include <stdint.h>

#define MSHOT_PORT_MACHINE           243
#define MSHOT_PORT_SP                2
#define MSHOT_PORT_LINK              1
#define MSHOT_PORT_ARGUMENT          10
#define MSHOT_PORT_FAULT_STACK_BYTES (24 * __riscv_xlen)
#define MSHOT_PORT_FP                8
#ifdef __riscv_32e
#define MSHOT_PORT_REGISTERS 16
#else
#define MSHOT_PORT_REGISTERS 32
#endif

static inline uintptr_t mshot_port_call_site(uintptr_t return_address)
{
    return (return_address - 1) | 1;
}

#endif
