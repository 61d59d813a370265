/* Gathers a Cortex-M fault from the exception frame and the fault status registers. */
#include "sampler/firmware/freestanding/walk.h"

#define AIRCR (*(volatile uint32_t *)0xe000ed0c)
#define CFSR  (*(volatile uint32_t *)0xe000ed28)
#define HFSR  (*(volatile uint32_t *)0xe000ed2c)
#define MMFAR (*(volatile uint32_t *)0xe000ed34)
#define BFAR  (*(volatile uint32_t *)0xe000ed38)

enum {
    AIRCR_RESET_SYSTEM = 0x05fa0004,
    CFSR_FRAME_NOT_ACCESSIBLE = 0x1818, /* MUNSTKERR, MSTKERR, UNSTKERR, STKERR */
    STACKED_REGISTERS = 0xd00f,         /* r0 to r3, r12, lr and pc */
    HAS_FAULT_STATUS = __ARM_ARCH_ISA_THUMB >= 2,
};

/* entry.S has filled in r4 to r11. */
void mshot_port_fault(uintptr_t *registers, uintptr_t main_sp, uint32_t exception_return);

__attribute__((used)) void mshot_port_fault(uintptr_t *registers, uintptr_t main_sp,
                                            uint32_t exception_return)
{
    struct mshot_fault fault;
    fault.registers = registers;
    fault.status[0] = MSHOT_FAULT_CORTEX_M;
    __asm__ volatile("mrs %0, ipsr" : "=r"(fault.status[1]));
    fault.status[3] = HAS_FAULT_STATUS ? CFSR : 0;
    fault.status[4] = HAS_FAULT_STATUS ? HFSR : 0;
    fault.status[5] = HAS_FAULT_STATUS ? MMFAR : 0;
    fault.status[6] = HAS_FAULT_STATUS ? BFAR : 0;

    uintptr_t sp =
        exception_return & MSHOT_EXC_RETURN_PROCESS_STACK ? mshot_port_process_stack() : main_sp;
    const volatile struct mshot_exception_frame *frame = (const void *)sp;
    if (fault.status[3] & CFSR_FRAME_NOT_ACCESSIBLE || mshot_readable_bytes(sp) < sizeof *frame) {
        fault.unknown_registers = STACKED_REGISTERS;
        fault.pc = fault.status[2] = 0;
    } else {
        for (unsigned i = 0; i < 4; i++)
            registers[i] = frame->r0_to_r3[i];
        registers[12] = frame->r12;
        registers[MSHOT_PORT_LINK] = frame->lr;
        registers[15] = fault.pc = frame->pc;
        fault.status[2] = frame->xpsr;
        fault.unknown_registers = 0;
    }
    registers[MSHOT_PORT_SP] = sp + mshot_exception_frame_bytes(exception_return, fault.status[2]);
    mshot_store_crash(&fault);
}

__attribute__((weak)) void mshot_hook_after_crash(void)
{
    __asm__ volatile("dsb" ::: "memory");
    AIRCR = AIRCR_RESET_SYSTEM;
    for (;;)
        __asm__ volatile("dsb");
}
