/* ARMv7-A, in ARM or Thumb code. Registers have DWARF's numbers. */
#ifndef SAMPLER_FIRMWARE_ARMV7_A_MACHINE_H
#define SAMPLER_FIRMWARE_ARMV7_A_MACHINE_H

#include <stdint.h>

#define MSHOT_PORT_MACHINE           40
#define MSHOT_PORT_REGISTERS         16
#define MSHOT_PORT_SP                13
#define MSHOT_PORT_LINK              14
#define MSHOT_PORT_ARGUMENT          0
#define MSHOT_PORT_FAULT_STACK_BYTES 768
#ifdef __thumb__
#define MSHOT_PORT_FP 7
#else
#define MSHOT_PORT_FP 11
#endif

/* A return address may have the Thumb bit. */
static inline uintptr_t mshot_port_call_site(uintptr_t return_address)
{
    return (return_address | 1) - 2;
}

#endif
