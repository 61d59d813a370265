/* Gathers an ARMv7-A fault from the fault status and address registers. */
#include "sampler/firmware/freestanding/port.h"

enum {
    UNDEFINED = 1,
    PREFETCH_ABORT = 3,
    DATA_ABORT = 4,
    PSR_THUMB = 1 << 5,
    PC = 15
};

/* The PC's place holds the exception's link register. */
void mshot_port_fault(uintptr_t *registers, unsigned vector, uint32_t psr);

__attribute__((used)) void mshot_port_fault(uintptr_t *registers, unsigned vector, uint32_t psr)
{
    uintptr_t status = 0, address = 0;
    if (vector == DATA_ABORT) {
        __asm__ volatile("mrc p15, 0, %0, c5, c0, 0" : "=r"(status));
        __asm__ volatile("mrc p15, 0, %0, c6, c0, 0" : "=r"(address));
        registers[PC] -= 8;
    } else if (vector == PREFETCH_ABORT) {
        __asm__ volatile("mrc p15, 0, %0, c5, c0, 1" : "=r"(status));
        __asm__ volatile("mrc p15, 0, %0, c6, c0, 2" : "=r"(address));
        registers[PC] -= 4;
    } else {
        registers[PC] -= psr & PSR_THUMB ? 2 : 4;
    }
    struct mshot_fault fault;
    mshot_fault_init(&fault, MSHOT_FAULT_ARMV7_A, registers, registers[PC]);
    fault.status[1] = vector;
    fault.status[2] = psr;
    fault.status[3] = status;
    fault.status[4] = address;
    mshot_store_crash(&fault);
}

__attribute__((weak)) void mshot_hook_after_crash(void)
{
    for (;;)
        __asm__ volatile("wfi");
}
