/* What one instruction does to the flow of control and to the general registers, which is all that
 * deriving a rule needs. The decoders are our own because they run in signal handlers and in the
 * simulator, where no library can. Registers go by DWARF's numbers. */
#ifndef UNWIND_FREESTANDING_DERIVE_INSTRUCTION_H
#define UNWIND_FREESTANDING_DERIVE_INSTRUCTION_H

#include "unwind/freestanding/architecture.h"

/* A decoder may read this many bytes, whatever the instruction's size. */
#define INSTRUCTION_MAX_BYTES 32

/* As a source: the number 0, and a value that we do not follow. */
#define REGISTER_ZERO  32
#define REGISTER_OTHER 33

enum flow {
    FLOW_ON,
    FLOW_BRANCH, /* on, or to `target` */
    FLOW_JUMP,
    FLOW_CALL,
    FLOW_INDIRECT_JUMP,
    FLOW_INDIRECT_CALL,
    FLOW_RETURN,
    FLOW_STOP, /* a trap, or bytes that are no instruction */
};

/* On whole registers. */
struct operation {
    enum __attribute__((packed)) {
        OPERATION_SET,   /* first = second + constant */
        OPERATION_ADD,   /* first += second * constant */
        OPERATION_LOAD,  /* first = *(second + constant) */
        OPERATION_STORE, /* *(second + constant) = first */
    } kind;
    uint8_t first, second;
    int64_t constant;
};

struct instruction {
    uint8_t size;
    enum __attribute__((packed)) flow flow;
    bool is_padding, is_system_call;
    bool is_landing; /* it marks a place that is reached indirectly, such as a function's entry */
    /* An indirect jump or call goes to the address in this register, or in the word at `target`. If
     * that is REGISTER_OTHER and `target` is 0, it is found in some other way. */
    uint8_t through;
    uint8_t operation_count;
    uint32_t clobbers; /* a bit for each register that it changes besides, after the operations */
    uint64_t target;
    struct operation operations[3];
};

static inline void instruction_add(struct instruction *instruction, int kind, unsigned first,
                                   unsigned second, int64_t constant)
{
    instruction->operations[instruction->operation_count++] =
        (struct operation){kind, (uint8_t)first, (uint8_t)second, constant};
}

/* Each fills in an instruction that was zeroed. */
void instruction_decode_x86_64(struct instruction *instruction, const uint8_t *bytes,
                               uint64_t address);
void instruction_decode_aarch64(struct instruction *instruction, const uint8_t *bytes,
                                uint64_t address);

#endif
