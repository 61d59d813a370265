/* Cortex-M: ARMv6-M and ARMv7-M. Registers have DWARF's numbers. */
#ifndef SAMPLER_FIRMWARE_CORTEX_M_MACHINE_H
#define SAMPLER_FIRMWARE_CORTEX_M_MACHINE_H

#include <stdint.h>

#define MSHOT_PORT_MACHINE           40
#define MSHOT_PORT_REGISTERS         16
#define MSHOT_PORT_SP                13
#define MSHOT_PORT_LINK              14
#define MSHOT_PORT_ARGUMENT          0
#define MSHOT_PORT_FAULT_STACK_BYTES 512
#define MSHOT_PORT_FP                7

#define MSHOT_PORT_HAS_EXCEPTION_FRAMES 1

/* A return address has the Thumb bit. */
static inline uintptr_t mshot_port_call_site(uintptr_t return_address)
{
    return (return_address | 1) - 2;
}

static inline uintptr_t mshot_port_process_stack(void)
{
    uintptr_t sp;
    __asm__ volatile("mrs %0, psp" : "=r"(sp));
    return sp;
}

#endif
