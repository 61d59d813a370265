/* The DWARF expressions of call frame information. For unwind/ only. */
#ifndef UNWIND_FREESTANDING_CFI_EXPRESSION_H
#define UNWIND_FREESTANDING_CFI_EXPRESSION_H

#include "unwind/freestanding/cfi/encoding.h"

enum cfi_operation {
    CFI_OP_ADDR = 0x03,
    CFI_OP_DEREF = 0x06,
    CFI_OP_CONST1U = 0x08, /* then 1S, 2U, 2S, 4U, 4S and 8U */
    CFI_OP_CONST8S = 0x0f,
    CFI_OP_CONSTU = 0x10,
    CFI_OP_CONSTS = 0x11,
    CFI_OP_DUP = 0x12,
    CFI_OP_DROP = 0x13,
    CFI_OP_OVER = 0x14,
    CFI_OP_PICK = 0x15,
    CFI_OP_SWAP = 0x16,
    CFI_OP_ROT = 0x17,
    CFI_OP_ABS = 0x19,
    CFI_OP_AND = 0x1a,
    CFI_OP_DIV = 0x1b,
    CFI_OP_MINUS = 0x1c,
    CFI_OP_MOD = 0x1d,
    CFI_OP_MUL = 0x1e,
    CFI_OP_NEG = 0x1f,
    CFI_OP_NOT = 0x20,
    CFI_OP_OR = 0x21,
    CFI_OP_PLUS = 0x22,
    CFI_OP_PLUS_UCONST = 0x23,
    CFI_OP_SHL = 0x24,
    CFI_OP_SHR = 0x25,
    CFI_OP_SHRA = 0x26,
    CFI_OP_XOR = 0x27,
    CFI_OP_BRA = 0x28,
    CFI_OP_EQ = 0x29,
    CFI_OP_GE = 0x2a,
    CFI_OP_GT = 0x2b,
    CFI_OP_LE = 0x2c,
    CFI_OP_LT = 0x2d,
    CFI_OP_NE = 0x2e,
    CFI_OP_SKIP = 0x2f,
    CFI_OP_LIT0 = 0x30,
    CFI_OP_LIT31 = 0x4f,
    CFI_OP_BREG0 = 0x70,
    CFI_OP_BREG31 = 0x8f,
    CFI_OP_BREGX = 0x92,
    CFI_OP_DEREF_SIZE = 0x94,
    CFI_OP_NOP = 0x96,
};

/* The frame that is being left. */
struct cfi_frame {
    const struct unwind_module *module;
    const struct cfi_function *function;
    uint64_t bias;
    struct cfi_memory *memory;
    const struct unwind_registers *registers;
};

/* The operations of the expression that a row keeps as `offset`. */
struct cursor cfi_expression(const struct unwind_module *module,
                             const struct cfi_function *function, uint32_t offset);

/* Each returns UNWIND_FRAME if it has set `value`. `first`, unless NULL, starts the stack. */
enum unwind_status cfi_evaluate(const struct cfi_frame *frame, uint32_t offset,
                                const uint64_t *first, uint64_t *value);
enum unwind_status cfi_load(const struct cfi_frame *frame, uint64_t address, unsigned size,
                            uint64_t *value);
enum unwind_status cfi_register(const struct cfi_frame *frame, uint64_t number, uint64_t *value);

#endif
