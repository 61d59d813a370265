/* Gathers a RISC-V fault from the trap's registers in machine mode. */
#include "sampler/firmware/freestanding/port.h"

void mshot_port_fault(const uintptr_t *registers);

__attribute__((used)) void mshot_port_fault(const uintptr_t *registers)
{
    struct mshot_fault fault;
    mshot_fault_init(&fault, MSHOT_FAULT_RISCV, registers, 0);
    __asm__ volatile("csrr %0, mepc" : "=r"(fault.pc));
    __asm__ volatile("csrr %0, mcause" : "=r"(fault.status[1]));
    __asm__ volatile("csrr %0, mstatus" : "=r"(fault.status[2]));
    __asm__ volatile("csrr %0, mtval" : "=r"(fault.status[3]));
    mshot_store_crash(&fault);
}

__attribute__((weak)) void mshot_hook_after_crash(void)
{
    for (;;)
        __asm__ volatile("wfi");
}
