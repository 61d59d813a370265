/* Signal frames on x86-64: the return address, the context, the siginfo, then the FPU's state. */
#include "kernel-shim/linux/signal/machine.h"

#include "base/macros.h"
#include "unwind/freestanding/module.h"

const uint16_t machine_number = UNWIND_X86_64;
const size_t machine_red_zone_bytes = 128;

void machine_registers(const ucontext_t *context, struct unwind_registers *registers)
{
    static const uint8_t in_dwarf_order[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                             REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                             REG_R12, REG_R13, REG_R14, REG_R15};
    registers->pc = machine_pc(context);
    registers->interrupted = true;
    registers->known = 0;
    for (unsigned i = 0; i < COUNT_OF(in_dwarf_order); i++)
        unwind_register_set(registers, i, context->uc_mcontext.gregs[in_dwarf_order[i]]);
}

uintptr_t machine_pc(const ucontext_t *context)
{
    return context->uc_mcontext.gregs[REG_RIP];
}

uintptr_t machine_sp(const ucontext_t *context)
{
    return context->uc_mcontext.gregs[REG_RSP];
}

__asm__(".pushsection .text\n"
        ".globl machine_call_on_stack\n"
        ".hidden machine_call_on_stack\n"
        ".type machine_call_on_stack, @function\n"
        "machine_call_on_stack:\n"
        "    .cfi_startproc\n"
        "    push %rbp\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset %rbp, -16\n"
        "    mov %rsp, %rbp\n"
        "    .cfi_def_cfa_register %rbp\n"
        "    mov %rdx, %rsp\n"
        "    call *%rsi\n"
        "    leave\n"
        "    .cfi_def_cfa %rsp, 8\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size machine_call_on_stack, . - machine_call_on_stack\n"
        ".popsection");

char *machine_signal_frame(siginfo_t *info, ucontext_t *context)
{
    (void)info;
    return (char *)context - sizeof(void *);
}

void machine_relocate_frame(ucontext_t *context, ptrdiff_t distance)
{
    if (context->uc_mcontext.fpregs)
        context->uc_mcontext.fpregs = (void *)((char *)context->uc_mcontext.fpregs + distance);
}

void machine_enter_handler(int signal, siginfo_t *info, ucontext_t *context,
                           signal_handler *handler, void *restorer)
{
    (void)restorer; /* it is the frame's first word */
    __asm__ volatile("mov %0, %%rsp\n"
                     "jmp *%1"
                     :
                     : "c"(machine_signal_frame(info, context)), "a"(handler), "D"(signal),
                       "S"(info), "d"(context)
                     : "memory");
    __builtin_unreachable();
}
