/* Gathers an AArch64 fault from the exception's registers at EL1. */
#include "sampler/firmware/freestanding/port.h"

enum {
    SPSR_OWN_STACK_POINTER = 1
};

void mshot_port_fault(uintptr_t *registers);

__attribute__((used)) void mshot_port_fault(uintptr_t *registers)
{
    struct mshot_fault fault;
    mshot_fault_init(&fault, MSHOT_FAULT_AARCH64, registers, 0);
    __asm__ volatile("mrs %0, elr_el1" : "=r"(fault.pc));
    __asm__ volatile("mrs %0, esr_el1" : "=r"(fault.status[1]));
    __asm__ volatile("mrs %0, spsr_el1" : "=r"(fault.status[2]));
    __asm__ volatile("mrs %0, far_el1" : "=r"(fault.status[3]));
    if (!(fault.status[2] & SPSR_OWN_STACK_POINTER))
        __asm__ volatile("mrs %0, sp_el0" : "=r"(registers[MSHOT_PORT_SP]));
    mshot_store_crash(&fault);
}

__attribute__((weak)) void mshot_hook_after_crash(void)
{
    for (;;)
        __asm__ volatile("wfi");
}
