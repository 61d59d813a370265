/* SPARC V8. Registers have DWARF's numbers. */
#ifndef SAMPLER_FIRMWARE_SPARC_MACHINE_H
#define SAMPLER_FIRMWARE_SPARC_MACHINE_H

#include <stdint.h>

#define MSHOT_PORT_MACHINE           2
#define MSHOT_PORT_REGISTERS         32
#define MSHOT_PORT_SP                14
#define MSHOT_PORT_LINK              15
#define MSHOT_PORT_ARGUMENT          8
#define MSHOT_PORT_FAULT_STACK_BYTES 2560
#define MSHOT_PORT_FP                30

#define MSHOT_PORT_HAS_WINDOWS 1

/* The link register holds the address of the call itself. */
static inline uintptr_t mshot_port_call_site(uintptr_t link)
{
    return link | 3;
}

/* Has the firmware's overflow handler save every window to its stack. Traps must be enabled. */
void mshot_port_flush_windows(void);

#endif
