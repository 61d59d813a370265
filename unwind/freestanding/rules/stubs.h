/* Rules for code without CFI that is known by its bytes: the PLTs of lld, mold and arm64, signal
 * trampolines, and the first moments of a thread or a coroutine. BPF programs include this. */
#ifndef UNWIND_FREESTANDING_RULES_STUBS_H
#define UNWIND_FREESTANDING_RULES_STUBS_H

#include "unwind/freestanding/rule.h"

#define UNWIND_CODE_REACH 16

/* The code on both sides of a PC; zeros where there is none. */
struct unwind_code {
    uint8_t bytes[2 * UNWIND_CODE_REACH];
};

/* `size` bytes at `offset` from the PC, the first as the lowest. */
UNWIND_INLINE uint64_t unwind_code_at(const struct unwind_code *code, int offset, int size)
{
    uint64_t value = 0;
    __builtin_memcpy(&value, code->bytes + UNWIND_CODE_REACH + offset, size);
    return value;
}

/* A frame of `size` bytes that has saved no register yet. */
UNWIND_INLINE struct unwind_rule unwind_bare_rule(uint8_t sp, int32_t size)
{
    return (struct unwind_rule){
        .kind = UNWIND_RULE_OFFSET,
        .base = sp,
        .fp_slot = UNWIND_SLOT_UNCHANGED,
        .extra_slot = UNWIND_SLOT_UNCHANGED,
        .offset = size,
    };
}

/* Instructions, or their first bytes, as unwind_code_at() gives them. */
enum {
    X86_PUSH_CONSTANT = 0x68,
    X86_JUMP = 0xe9,
    X86_JUMP_THROUGH_GOT = 0x25ff,
    X86_PUSH_FROM_GOT = 0x35ff,
    X86_PUSH_R11 = 0x5341,
    X86_LOAD_R11D = 0xbb41,
};
#define X86_ENDBR64      UINT64_C(0xfa1e0ff3)
#define X86_SIGRETURN    UINT64_C(0x0f0000000fc0c748) /* mov $15,%rax; syscall */
#define X86_CLONE_TEST   UINT64_C(0x7cc08548050f)     /* syscall; test %rax,%rax; jl */
#define X86_CLONE_RETURN UINT64_C(0xc30174)           /* jz over; ret */
#define X86_END_CONTEXT  UINT64_C(0x243c8b48dc8948)   /* mov %rbx,%rsp; mov (%rsp),%rdi */
#define X86_MUSL_THREAD  UINT64_C(0xd1ff415fed31)     /* xor %ebp,%ebp; pop %rdi; call *%r9 */

/* glibc ends clone's CFI before the system call, after which there are two stacks. */
UNWIND_INLINE bool x86_in_clone(const struct unwind_code *code, int since_syscall)
{
    return unwind_code_at(code, -since_syscall, 6) == X86_CLONE_TEST &&
           unwind_code_at(code, 7 - since_syscall, 3) == X86_CLONE_RETURN;
}

/* Whether the `push` of a lazy PLT entry lies at that offset. */
UNWIND_INLINE bool x86_pushes_entry(const struct unwind_code *code, int at)
{
    return unwind_code_at(code, at, 1) == X86_PUSH_CONSTANT &&
           unwind_code_at(code, at + 5, 1) == X86_JUMP &&
           (at == 4 || unwind_code_at(code, at - 6, 2) == X86_JUMP_THROUGH_GOT ||
            unwind_code_at(code, at - 4, 4) == X86_ENDBR64);
}

/* How many bytes are on the stack in a PLT, with the return address; 0 for other code. Lazy binding
 * leaves its words for the loader to take, so following the instructions would not tell. */
UNWIND_INLINE int x86_plt_frame_size(const struct unwind_code *code)
{
    int at = unwind_code_at(code, 0, 4) == X86_ENDBR64 ? 4 : 0;
    uint64_t two = unwind_code_at(code, at, 2);
    if (two == X86_JUMP_THROUGH_GOT) /* the header has pushed two words by then */
        return unwind_code_at(code, -6, 2) == X86_PUSH_FROM_GOT ? 24 : 8;
    if ((two == X86_PUSH_FROM_GOT && unwind_code_at(code, 6, 2) == X86_JUMP_THROUGH_GOT) ||
        x86_pushes_entry(code, -5))
        return 16;
    bool is_molds =
        (two == X86_PUSH_R11 && unwind_code_at(code, at + 2, 2) == X86_PUSH_FROM_GOT) ||
        (two == X86_LOAD_R11D && unwind_code_at(code, at + 6, 2) == X86_JUMP_THROUGH_GOT);
    return is_molds || x86_pushes_entry(code, at) ? 8 : 0;
}

UNWIND_INLINE struct unwind_rule x86_64_stub_rule(const struct unwind_code *code, bool interrupted)
{
    if (unwind_code_at(code, 0, 8) == X86_SIGRETURN ||
        (interrupted && unwind_code_at(code, -7, 8) == X86_SIGRETURN))
        return unwind_signal_rule(&unwind_x86_64);
    if (!interrupted) {
        /* makecontext plants the first as the return address of a coroutine. */
        int at = unwind_code_at(code, 0, 4) == X86_ENDBR64 ? 4 : 0;
        bool is_root = unwind_code_at(code, at, 7) == X86_END_CONTEXT ||
                       unwind_code_at(code, -6, 6) == X86_MUSL_THREAD;
        return (struct unwind_rule){.kind = is_root ? UNWIND_RULE_ROOT : UNWIND_RULE_NO_CFI};
    }
    if (x86_in_clone(code, 0) || x86_in_clone(code, 2) || x86_in_clone(code, 5) ||
        x86_in_clone(code, 7)) {
        struct unwind_rule rule = unwind_bare_rule(UNWIND_X86_64_SP, 8);
        rule.kind = UNWIND_RULE_CLONE;
        return rule;
    }
    int size = x86_plt_frame_size(code);
    return size ? unwind_bare_rule(UNWIND_X86_64_SP, size)
                : (struct unwind_rule){.kind = UNWIND_RULE_NO_CFI};
}

#define X86_LEAVE_VSYSCALL UINT64_C(0xc3595a5d) /* pop %ebp; pop %edx; pop %ecx; ret */

/* Every system call of a 32-bit program returns to this place in its vDSO, of which we have no
 * file. */
UNWIND_INLINE struct unwind_rule x86_stub_rule(const struct unwind_code *code)
{
    struct unwind_rule rule = unwind_bare_rule(UNWIND_X86_SP, 16);
    rule.kind =
        unwind_code_at(code, 0, 4) == X86_LEAVE_VSYSCALL ? UNWIND_RULE_OFFSET : UNWIND_RULE_NO_CFI;
    rule.fp_slot = -4;
    return rule;
}

#define ARM64_SIGRETURN  UINT64_C(0xd4000001d2801168) /* mov x8,#139; svc #0 */
#define ARM64_NOP        0xd503201f
#define ARM64_PLT_HEADER 0xa9bf7bf0 /* stp x16,x30,[sp,#-16]! */

UNWIND_INLINE bool arm64_in_plt(uint32_t instruction)
{
    return (instruction & 0x9f00001f) == 0x90000010 || /* adrp x16 */
           (instruction & 0xffc003ff) == 0xf9400211 || /* ldr x17,[x16,#N] */
           (instruction & 0xffc003ff) == 0x91000210 || /* add x16,x16,#N */
           instruction == 0xd503219f ||                /* autia1716 */
           instruction == 0xd61f0220;                  /* br x17 */
}

UNWIND_INLINE bool arm64_at_function_edge(uint32_t instruction)
{
    return instruction == 0xd65f03c0 || /* ret */
           instruction == 0xd503245f || /* bti c */
           instruction == 0xd503233f || /* paciasp */
           instruction == 0xd50323bf || /* autiasp */
           instruction == ARM64_PLT_HEADER ||
           (instruction & 0xffe07fff) == 0xa9a07bfd; /* stp x29,x30,[sp,#-N]! */
}

UNWIND_INLINE struct unwind_rule arm64_stub_rule(const struct unwind_code *code, bool interrupted)
{
    if (unwind_code_at(code, 0, 8) == ARM64_SIGRETURN ||
        (interrupted && unwind_code_at(code, -4, 8) == ARM64_SIGRETURN))
        return unwind_signal_rule(&unwind_aarch64);
    uint32_t instruction = unwind_code_at(code, 0, 4);
    if (interrupted && arm64_in_plt(instruction)) {
        bool in_header = unwind_code_at(code, -4, 4) == ARM64_PLT_HEADER ||
                         unwind_code_at(code, -8, 4) == ARM64_PLT_HEADER ||
                         unwind_code_at(code, -12, 4) == ARM64_PLT_HEADER ||
                         unwind_code_at(code, -16, 4) == ARM64_PLT_HEADER;
        return unwind_bare_rule(UNWIND_AARCH64_SP, in_header ? 16 : 0);
    }
    if (instruction == ARM64_NOP) /* as _init and _fini begin */
        instruction = unwind_code_at(code, 4, 4);
    if (interrupted && arm64_at_function_edge(instruction))
        return unwind_bare_rule(UNWIND_AARCH64_SP, 0);
    return (struct unwind_rule){.kind = UNWIND_RULE_NO_CFI};
}

/* The rule that the instructions around a PC give, or one of UNWIND_RULE_NO_CFI. */
UNWIND_INLINE struct unwind_rule unwind_stub_rule(const struct unwind_architecture *architecture,
                                                  const struct unwind_code *code, bool interrupted)
{
    if (architecture->machine == UNWIND_X86_64)
        return x86_64_stub_rule(code, interrupted);
    if (architecture->machine == UNWIND_AARCH64)
        return arm64_stub_rule(code, interrupted);
    return x86_stub_rule(code);
}

/* Whether a frame without CFI was called from outside the mapping [start, end), and still has the
 * return address in its link register. That is how arm64's vDSO is left, which has no CFI and,
 * mostly, no frame. */
UNWIND_INLINE bool unwind_called_from_outside(const struct unwind_architecture *architecture,
                                              uint64_t link, uint64_t start, uint64_t end)
{
    return architecture->has_link_register &&
           (link & architecture->address_mask) - start >= end - start;
}

#endif
