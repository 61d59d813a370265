/* Gathers a Cortex-M fault from the exception frame and the fault status registers. */
#include "sampler/firmware/freestanding/walk.h"

#define AIRCR (*(volatile uint32_t *)0xe000ed0c)
#define CFSR  (*(volatile uint32_t *)0xe000ed28)
#define HFSR  (*(volatile uint32_t *)0xe000ed2c)
#define MMFAR (*(volatile uint32_t *)0xe000ed34)
#define BFAR  (*(volatile uint32_t *)0xe000ed38)
#define SFSR  (*(volatile uint32_t *)0xe000ede4)
#define SFAR  (*(volatile uint32_t *)0xe000ede8)

#define READ_SPECIAL(name)                                                                         \
    ({                                                                                             \
        uintptr_t value_;                                                                          \
        __asm__ volatile("mrs %0, " #name : "=r"(value_));                                         \
        value_;                                                                                    \
    })

enum {
    AIRCR_RESET_SYSTEM = 0x05fa0004,
    CFSR_FRAME_NOT_ACCESSIBLE = 0x1818, /* MUNSTKERR, MSTKERR, UNSTKERR, STKERR */
    CFSR_PAST_STACK_LIMIT = 1 << 20,
    CONTROL_PROCESS_STACK = 1 << 1,
    EXC_RETURN_THREAD_MODE = 1 << 3,
    STACKED_REGISTERS = 0xd00f, /* r0 to r3, r12, lr and pc */
    HAS_FAULT_STATUS = __ARM_ARCH_ISA_THUMB >= 2,
};

/* Places in the fault's status. */
enum {
    AT_XPSR = 2,
    AT_CFSR = 3
};

void mshot_port_read_status(struct mshot_fault *fault)
{
    fault->status[0] = MSHOT_FAULT_CORTEX_M;
    fault->status[1] = READ_SPECIAL(ipsr);
    fault->status[AT_XPSR] = 0;
    fault->status[AT_CFSR] = HAS_FAULT_STATUS ? CFSR : 0;
    fault->status[4] = HAS_FAULT_STATUS ? HFSR : 0;
    fault->status[5] = HAS_FAULT_STATUS ? MMFAR : 0;
    fault->status[6] = HAS_FAULT_STATUS ? BFAR : 0;
#if MSHOT_PORT_HAS_TRUSTZONE
    fault->status[7] = HAS_FAULT_STATUS ? SFSR : 0;
    fault->status[8] = HAS_FAULT_STATUS ? SFAR : 0;
#endif
}

#if MSHOT_PORT_HAS_TRUSTZONE

/* Finds the frame where it is not simply at `*sp`, and says whether the processor wrote it. One
 * that would pass the stack's limit is left out, and SP is set to the limit. */
static bool find_frame(struct mshot_fault *fault, uintptr_t *registers, uintptr_t *sp,
                       uint32_t exception_return, uintptr_t main_limit)
{
    bool on_process_stack = exception_return & MSHOT_EXC_RETURN_PROCESS_STACK;
    uintptr_t limit = on_process_stack ? READ_SPECIAL(psplim) : main_limit;
    uint32_t other_side = mshot_other_side(exception_return);
    if (other_side == MSHOT_FRAME_SECURE) {
        fault->unknown_registers = UINT32_MAX;
        fault->pc = MSHOT_FRAME_SECURE;
        fault->stack = MSHOT_STACK_IS_KNOWN;
        *sp = registers[MSHOT_PORT_LINK] = 0;
        return false;
    }
    if (other_side) {
        on_process_stack = exception_return & EXC_RETURN_THREAD_MODE &&
                           READ_SPECIAL(control_ns) & CONTROL_PROCESS_STACK;
        *sp = on_process_stack ? READ_SPECIAL(psp_ns) : READ_SPECIAL(msp_ns);
#if __ARM_ARCH_ISA_THUMB >= 2
        limit = on_process_stack ? READ_SPECIAL(psplim_ns) : READ_SPECIAL(msplim_ns);
#endif
    }
    /* The flag is not always there to tell: Cortex-M23 has none, and each side has its own. */
    if (*sp == limit &&
        (!HAS_FAULT_STATUS || other_side || fault->status[AT_CFSR] & CFSR_PAST_STACK_LIMIT)) {
        fault->unknown_registers |= 1 << MSHOT_PORT_SP;
        fault->stack = MSHOT_STACK_IS_ABOVE_SP;
        return false;
    }
    const volatile struct mshot_secure_frame *frame = (const void *)*sp;
    if (mshot_has_secure_frame(exception_return)) {
        if (mshot_readable_bytes(*sp) < sizeof *frame)
            return false;
        for (unsigned i = 0; i < 8; i++)
            registers[4 + i] = frame->r4_to_r11[i];
        *sp += sizeof *frame;
    }
    return true;
}

#else
#define find_frame(...) true
#endif

void mshot_port_read_frame(struct mshot_fault *fault, uintptr_t *registers, uintptr_t sp,
                           uint32_t exception_return, uintptr_t main_limit)
{
    (void)main_limit;
    fault->unknown_registers |= STACKED_REGISTERS;
    fault->pc = 0;
    fault->stack = MSHOT_STACK_IS_LOST;
    if (find_frame(fault, registers, &sp, exception_return, main_limit) &&
        !(fault->status[AT_CFSR] & CFSR_FRAME_NOT_ACCESSIBLE) &&
        mshot_readable_bytes(sp) >= sizeof(struct mshot_exception_frame)) {
        const volatile struct mshot_exception_frame *frame = (const void *)sp;
        for (unsigned i = 0; i < 4; i++)
            registers[i] = frame->r0_to_r3[i];
        registers[12] = frame->r12;
        registers[MSHOT_PORT_LINK] = frame->lr;
        registers[15] = fault->pc = frame->pc;
        fault->status[AT_XPSR] = frame->xpsr;
        fault->unknown_registers &= ~(uint32_t)STACKED_REGISTERS;
        fault->stack = MSHOT_STACK_IS_KNOWN;
    }
    registers[MSHOT_PORT_SP] =
        sp + mshot_exception_frame_bytes(exception_return, fault->status[AT_XPSR]) +
        mshot_port_secure_fpu_bytes(exception_return);
}

/* entry.S has filled in r4 to r11. */
void mshot_port_fault(uintptr_t *registers, uintptr_t main_sp, uint32_t exception_return,
                      uintptr_t main_limit);

__attribute__((used)) void mshot_port_fault(uintptr_t *registers, uintptr_t main_sp,
                                            uint32_t exception_return, uintptr_t main_limit)
{
    struct mshot_fault fault;
    fault.registers = registers;
    fault.unknown_registers = 0;
    mshot_port_read_status(&fault);
    bool on_process_stack = exception_return & MSHOT_EXC_RETURN_PROCESS_STACK;
    mshot_port_read_frame(&fault, registers,
                          on_process_stack ? mshot_port_process_stack() : main_sp, exception_return,
                          main_limit);
    mshot_store_crash(&fault);
}

__attribute__((weak)) void mshot_hook_after_crash(void)
{
    __asm__ volatile("dsb" ::: "memory");
    AIRCR = AIRCR_RESET_SYSTEM;
    for (;;)
        __asm__ volatile("dsb");
}
