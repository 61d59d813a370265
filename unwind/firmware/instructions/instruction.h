/* What one instruction does to the stack and to the flow of control. The decoders know calls,
 * branches, and what compilers put in prologues and epilogues; any other instruction does nothing.
 */
#ifndef UNWIND_FIRMWARE_INSTRUCTION_H
#define UNWIND_FIRMWARE_INSTRUCTION_H

#include <stdbool.h>
#include <stdint.h>

enum transfer {
    TRANSFER_NONE,
    TRANSFER_STORE,
    TRANSFER_LOAD
};

/* A register that moves to or from the stack, `offset` bytes from the SP as it was before. */
struct stack_access {
    enum transfer transfer;
    int32_t offset;
};

struct instruction {
    /* The caller of a decoder sets these and zeroes the rest. */
    uint64_t address;
    unsigned frame_pointer; /* DWARF's number */

    unsigned length;
    bool conditional;
    unsigned conditions_next; /* Thumb's IT: that many of the following are conditional */

    bool calls, branches; /* a return is a branch */
    bool returns;         /* to the link register */
    bool leaves_trap;     /* returns to an address that a special register holds */
    bool calls_millicode; /* RISC-V: links in another register, and what it calls may move SP */
    uint64_t target;      /* of a direct call or branch, or 0 */
    bool has_delay_slot;  /* SPARC: the next instruction runs before the branch is taken */
    bool restores_link;   /* SPARC: undoes the call whose delay slot it fills */

    int32_t sp_change;
    bool sp_unknown;      /* SP is set from a register */
    bool sets_task_stack; /* Cortex-M's PSP is written, or RISC-V's SP is loaded */
    bool pops, pops_pc;
    struct stack_access fp, link;
};

/* `code` is the next four bytes as a number, in the order in which the processor reads them. */
typedef void instruction_decoder(uint32_t code, struct instruction *instruction);

instruction_decoder decode_thumb, decode_arm, decode_aarch64, decode_riscv32, decode_riscv64,
    decode_sparc;

static inline uint32_t bit_field(uint32_t code, unsigned lowest, unsigned count)
{
    return code >> lowest & ((1u << count) - 1);
}

static inline int32_t sign_extend(uint32_t value, unsigned bits)
{
    return (int32_t)(value << (32 - bits)) >> (32 - bits);
}

#endif
