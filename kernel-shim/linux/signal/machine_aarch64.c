/* Signal frames on arm64: the siginfo, then the context, which ends in a list of records. */
#include "kernel-shim/linux/signal/machine.h"

#include "unwind/freestanding/module.h"

const uint16_t machine_number = UNWIND_AARCH64;
const size_t machine_red_zone_bytes = 0;

void machine_registers(const ucontext_t *context, struct unwind_registers *registers)
{
    registers->pc = machine_pc(context);
    registers->interrupted = true;
    registers->known = 0;
    for (unsigned i = 0; i < UNWIND_AARCH64_SP; i++)
        unwind_register_set(registers, i, context->uc_mcontext.regs[i]);
    unwind_register_set(registers, UNWIND_AARCH64_SP, machine_sp(context));
}

uintptr_t machine_pc(const ucontext_t *context)
{
    return context->uc_mcontext.pc;
}

uintptr_t machine_sp(const ucontext_t *context)
{
    return context->uc_mcontext.sp;
}

__asm__(".pushsection .text\n"
        ".balign 4\n"
        ".globl machine_call_on_stack\n"
        ".hidden machine_call_on_stack\n"
        ".type machine_call_on_stack, %function\n"
        "machine_call_on_stack:\n"
        "    .cfi_startproc\n"
        "    hint 34\n" /* bti c */
        "    stp x29, x30, [sp, -16]!\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset x29, -16\n"
        "    .cfi_offset x30, -8\n"
        "    mov x29, sp\n"
        "    .cfi_def_cfa_register x29\n"
        "    mov sp, x2\n"
        "    blr x1\n"
        "    mov sp, x29\n"
        "    ldp x29, x30, [sp], 16\n"
        "    .cfi_def_cfa sp, 0\n"
        "    .cfi_restore x29\n"
        "    .cfi_restore x30\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size machine_call_on_stack, . - machine_call_on_stack\n"
        ".popsection");

char *machine_signal_frame(siginfo_t *info, ucontext_t *context)
{
    (void)context;
    return (char *)info;
}

/* Large vector registers overflow the list, and a record then points to the rest. */
void machine_relocate_frame(ucontext_t *context, ptrdiff_t distance)
{
    unsigned char *at = context->uc_mcontext.__reserved;
    for (struct _aarch64_ctx *record; (record = (void *)at)->magic; at += record->size)
        if (record->magic == EXTRA_MAGIC)
            ((struct extra_context *)record)->datap += distance;
}

void machine_enter_handler(int signal, siginfo_t *info, ucontext_t *context,
                           signal_handler *handler, void *restorer)
{
    register long x0 __asm__("x0") = signal;
    register void *x1 __asm__("x1") = info;
    register void *x2 __asm__("x2") = context;
    register void *x3 __asm__("x3") = restorer;
    register uint64_t x4 __asm__("x4") = context->uc_mcontext.regs[UNWIND_AARCH64_FP];
    register signal_handler *x16 __asm__("x16") = handler; /* may branch to a "bti c" */
    __asm__ volatile("mov sp, x1\n"
                     "mov x30, x3\n"
                     "mov x29, x4\n"
                     "br x16"
                     :
                     : "r"(x0), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x16)
                     : "memory");
    __builtin_unreachable();
}
