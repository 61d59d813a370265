/* AArch64, at EL1. Registers have DWARF's numbers. */
#ifndef SAMPLER_FIRMWARE_AARCH64_MACHINE_H
#define SAMPLER_FIRMWARE_AARCH64_MACHINE_H

#include <stdint.h>

#define MSHOT_PORT_MACHINE           183
#define MSHOT_PORT_REGISTERS         32
#define MSHOT_PORT_SP                31
#define MSHOT_PORT_LINK              30
#define MSHOT_PORT_ARGUMENT          0
#define MSHOT_PORT_FAULT_STACK_BYTES 1536
#define MSHOT_PORT_FP                29

static inline uintptr_t mshot_port_call_site(uintptr_t return_address)
{
    /* XPACLRI takes a signature off x30, and does nothing where there are none. */
    register uintptr_t link __asm__("x30") = return_address;
    __asm__("hint #7" : "+r"(link));
    return (link - 1) | 1;
}

#endif
