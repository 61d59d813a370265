/* Gathers a RISC-V fault from the trap's registers, which entry.S has read. */
#include "sampler/firmware/freestanding/port.h"

void mshot_port_fault(const uintptr_t *registers, uintptr_t pc, uintptr_t cause, uintptr_t status,
                      uintptr_t value, bool is_supervisor);

__attribute__((used)) void mshot_port_fault(const uintptr_t *registers, uintptr_t pc,
                                            uintptr_t cause, uintptr_t status, uintptr_t value,
                                            bool is_supervisor)
{
    struct mshot_fault fault;
    mshot_fault_init(&fault, MSHOT_FAULT_RISCV, registers, pc);
    fault.status[1] = cause;
    fault.status[2] = status;
    fault.status[3] = value;
    fault.status[4] = is_supervisor;
    mshot_store_crash(&fault);
}

__attribute__((weak)) void mshot_hook_after_crash(void)
{
    for (;;)
        __asm__ volatile("wfi");
}
