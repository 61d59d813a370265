/* Cortex-M: ARMv6-M, ARMv7-M and ARMv8-M. Registers have DWARF's numbers. */
#ifndef SAMPLER_FIRMWARE_CORTEX_M_MACHINE_H
#define SAMPLER_FIRMWARE_CORTEX_M_MACHINE_H

#include "formats/firmware/freestanding/frames.h"

#define MSHOT_PORT_MACHINE           40
#define MSHOT_PORT_REGISTERS         16
#define MSHOT_PORT_SP                13
#define MSHOT_PORT_LINK              14
#define MSHOT_PORT_ARGUMENT          0
#define MSHOT_PORT_FAULT_STACK_BYTES 512
#define MSHOT_PORT_FP                7

#define MSHOT_PORT_HAS_EXCEPTION_FRAMES 1
#define MSHOT_PORT_HAS_TRUSTZONE        (__ARM_ARCH >= 8)
#define MSHOT_PORT_FAULT_VALUES         (MSHOT_PORT_HAS_TRUSTZONE ? 9 : 7)

/* Secure code can ask, by FPCCR.TS, that s16 to s31 are in its exception frames too. */
static inline uint32_t mshot_port_secure_fpu_bytes(uint32_t exception_return)
{
    uint32_t bits = MSHOT_EXC_RETURN_SECURE_STACK | MSHOT_EXC_RETURN_NO_FPU_STATE;
    if (!MSHOT_PORT_HAS_TRUSTZONE || (exception_return & bits) != MSHOT_EXC_RETURN_SECURE_STACK)
        return 0;
    return *(volatile uint32_t *)0xe000ef34 >> 26 & 1 ? 16 * 4 : 0;
}

/* A return address has the Thumb bit. */
static inline uintptr_t mshot_port_call_site(uintptr_t return_address)
{
    return (return_address | 1) - 2;
}

static inline uintptr_t mshot_port_main_limit(void)
{
    uintptr_t limit = 0;
#if MSHOT_PORT_HAS_TRUSTZONE
    __asm__ volatile("mrs %0, msplim" : "=r"(limit));
#endif
    return limit;
}

static inline uintptr_t mshot_port_process_stack(void)
{
    uintptr_t sp;
    __asm__ volatile("mrs %0, psp" : "=r"(sp));
    return sp;
}

#endif
