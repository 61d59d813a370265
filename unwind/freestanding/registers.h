/* One frame's registers, under DWARF's numbers, and the ways in which a step can end. */
#ifndef UNWIND_FREESTANDING_REGISTERS_H
#define UNWIND_FREESTANDING_REGISTERS_H

#include <stdbool.h>
#include <stdint.h>

/* The general registers of every supported machine have numbers below this. */
#define UNWIND_REGISTER_COUNT 32

/* x86-64 numbers them rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15; and x86 eax, ecx, edx,
 * ebx, esp, ebp, esi, edi. */
enum {
    UNWIND_X86_64_AX = 0,
    UNWIND_X86_64_BX = 3,
    UNWIND_X86_64_FP = 6,
    UNWIND_X86_64_SP = 7,
    UNWIND_X86_BX = 3,
    UNWIND_X86_SP = 4,
    UNWIND_X86_FP = 5,
    UNWIND_AARCH64_FP = 29,
    UNWIND_AARCH64_LR = 30,
    UNWIND_AARCH64_SP = 31,
};

struct unwind_registers {
    uint64_t pc;      /* as the machine has it: nothing is taken off a return address */
    bool interrupted; /* `pc` is about to run; otherwise it is a return address */
    uint32_t known;   /* a bit for each of `value` */
    uint64_t value[UNWIND_REGISTER_COUNT];
};

static inline void unwind_register_set(struct unwind_registers *registers, unsigned number,
                                       uint64_t value)
{
    registers->value[number] = value;
    registers->known |= (uint32_t)1 << number;
}

static inline bool unwind_register_known(const struct unwind_registers *registers, uint64_t number)
{
    return number < UNWIND_REGISTER_COUNT && (registers->known >> number & 1);
}

/* An address inside the frame's current instruction. A call can end its function, so a return
 * address may belong to the next one. */
static inline uint64_t unwind_site(const struct unwind_registers *registers)
{
    return registers->interrupted ? registers->pc : registers->pc - 1;
}

enum unwind_status {
    UNWIND_FRAME,       /* there is a caller; never the end of a walk */
    UNWIND_ROOT,        /* the stack is whole; each of the others means that it is not */
    UNWIND_TOO_DEEP,    /* no room for more frames */
    UNWIND_STACK_ENDED, /* the next frame is outside the stack, or outside its copy */
    UNWIND_NOT_CODE,    /* a return address is in no mapping */
    UNWIND_NO_CFI,      /* and the frame pointer, if tried, led nowhere */
    UNWIND_BAD_CFI,     /* damaged, or of a kind that we do not know */
    UNWIND_LOST_REGISTER,
    UNWIND_NO_PROGRESS,    /* the caller's frame would not be above this one */
    UNWIND_NO_CALL,        /* a rule from instructions led to an address that follows no call */
    UNWIND_SWITCHED_STACK, /* a language's runtime moved to another stack here */
    UNWIND_CODE_CHANGED,   /* generated code was rewritten before it could be read */
};

#endif
