/* Decodes arm64, as far as it bears on the flow of control and on the general registers. */
#include "base/cursor.h"
#include "unwind/freestanding/derive/instruction.h"

/* Most instructions mean the number 0 by this, and some the stack pointer. */
#define SP_OR_ZERO 31

static unsigned field(uint32_t word, unsigned low, unsigned width)
{
    return word >> low & ((1u << width) - 1);
}

static int64_t signed_field(uint32_t word, unsigned low, unsigned width)
{
    return (int64_t)((uint64_t)field(word, low, width) << (64 - width)) >> (64 - width);
}

static unsigned or_zero(unsigned number)
{
    return number == SP_OR_ZERO ? REGISTER_ZERO : number;
}

static void clobber(struct instruction *instruction, unsigned number)
{
    if (number != SP_OR_ZERO)
        instruction->clobbers |= 1u << number;
}

static void decode_with_constant(struct instruction *instruction, uint32_t word, uint64_t address)
{
    unsigned to = field(word, 0, 5), kind = field(word, 23, 3), variant = field(word, 29, 2);
    bool is_wide = word >> 31;
    if (kind < 2 && is_wide && to != SP_OR_ZERO) { /* adrp */
        int64_t pages = signed_field(word, 5, 19) * 4 + variant;
        instruction_add(instruction, OPERATION_SET, to, REGISTER_ZERO,
                        (int64_t)(address & ~UINT64_C(0xfff)) + pages * 4096);
    } else if (kind == 2 && is_wide && !(variant & 1)) { /* add, sub */
        int64_t constant = (int64_t)field(word, 10, 12) << 12 * field(word, 22, 1);
        instruction_add(instruction, OPERATION_SET, to, field(word, 5, 5),
                        variant ? -constant : constant);
    } else if (kind == 5 && variant == 2 && to != SP_OR_ZERO && field(word, 21, 2) < 2) { /* movz */
        instruction_add(instruction, OPERATION_SET, to, REGISTER_ZERO,
                        (int64_t)field(word, 5, 16) << 16 * field(word, 21, 2));
    } else if ((kind == 4 && variant != 3) || (kind >> 1 == 1 && !(variant & 1))) {
        instruction->clobbers = 1u << to; /* these can write to SP */
    } else {
        clobber(instruction, to);
    }
}

static void decode_with_registers(struct instruction *instruction, uint32_t word)
{
    unsigned to = field(word, 0, 5), first = field(word, 5, 5), second = field(word, 16, 5);
    if ((word & 0xffe0ffe0) == 0xaa0003e0 && to != SP_OR_ZERO) { /* mov */
        instruction_add(instruction, OPERATION_SET, to, or_zero(second), 0);
    } else if ((word & 0xbfe0fc00) == 0x8b206000 && to != second) { /* add, sub; with SP */
        instruction_add(instruction, OPERATION_SET, to, first, 0);
        instruction_add(instruction, OPERATION_ADD, to, or_zero(second), word >> 30 & 1 ? -1 : 1);
    } else if ((word & 0x3f200000) == 0x0b200000) {
        instruction->clobbers = 1u << to;
    } else if ((word & 0x1fe00000) != 0x1a400000) { /* ccmp has no destination */
        clobber(instruction, to);
    }
}

static void go(struct instruction *instruction, enum flow flow, uint64_t address, int64_t words)
{
    instruction->flow = flow;
    instruction->target = address + (uint64_t)words * 4;
}

static void decode_control(struct instruction *instruction, uint32_t word, uint64_t address)
{
    if ((word & 0x7c000000) == 0x14000000) {
        go(instruction, word >> 31 ? FLOW_CALL : FLOW_JUMP, address, signed_field(word, 0, 26));
    } else if ((word & 0x7e000000) == 0x34000000 || (word & 0xff000000) == 0x54000000) {
        go(instruction, FLOW_BRANCH, address, signed_field(word, 5, 19));
    } else if ((word & 0x7e000000) == 0x36000000) {
        go(instruction, FLOW_BRANCH, address, signed_field(word, 5, 14));
    } else if ((word & 0xffe0001f) == 0xd4000001) {
        instruction->is_system_call = true;
        instruction->clobbers = 1;
    } else if ((word & 0xffc00000) == 0xd5000000) {
        instruction->is_padding = word == 0xd503201f;
        instruction->is_landing = (word & 0xffffff3f) == 0xd503241f || word == 0xd503233f;
        if (field(word, 21, 1))
            clobber(instruction, field(word, 0, 5));
    } else if ((word & 0xfe9f0000) == 0xd61f0000) {
        unsigned kind = field(word, 21, 2);
        instruction->through = field(word, 5, 5);
        /* The returns that check a signature name no register. */
        bool to_link = instruction->through >= UNWIND_AARCH64_LR;
        instruction->flow = kind == 1 ? FLOW_INDIRECT_CALL
                            : to_link ? FLOW_RETURN
                                      : FLOW_INDIRECT_JUMP;
    } else {
        instruction->flow = FLOW_STOP;
    }
}

struct access {
    bool loads, is_whole, is_general;
    unsigned base;
    int64_t offset;
};

static void transfer(struct instruction *instruction, struct access access, unsigned number)
{
    if (!access.is_general || (access.loads && number == SP_OR_ZERO))
        return;
    if (access.is_whole)
        instruction_add(instruction, access.loads ? OPERATION_LOAD : OPERATION_STORE,
                        or_zero(number), access.base, access.offset);
    else if (access.loads)
        clobber(instruction, number);
}

static void decode_pair(struct instruction *instruction, uint32_t word, struct access access)
{
    unsigned size = word >> 30, mode = field(word, 23, 2);
    int64_t step = access.is_general ? 4 << (size >> 1) : 4 << size;
    int64_t offset = signed_field(word, 15, 7) * step;
    access.is_whole = size == 2;
    /* Where the first register is the base, the second is loaded before it is overwritten. */
    access.offset = (mode == 1 ? 0 : offset) + step;
    bool first_is_base = field(word, 0, 5) == access.base;
    if (first_is_base)
        transfer(instruction, access, field(word, 10, 5));
    access.offset -= step;
    transfer(instruction, access, field(word, 0, 5));
    access.offset += step;
    if (!first_is_base)
        transfer(instruction, access, field(word, 10, 5));
    if (mode & 1)
        instruction_add(instruction, OPERATION_SET, access.base, access.base, offset);
}

static void decode_single(struct instruction *instruction, uint32_t word, struct access access)
{
    unsigned size = word >> 30, kind = field(word, 22, 2), mode = field(word, 10, 2);
    bool is_scaled = field(word, 24, 1), has_constant = is_scaled || !field(word, 21, 1);
    int64_t offset = is_scaled ? (int64_t)field(word, 10, 12) << size : signed_field(word, 12, 9);
    if (size == 3 && kind == 2 && (has_constant || mode == 2)) /* a prefetch */
        return;
    access.loads = kind || (!has_constant && mode != 2); /* an atomic operation also loads */
    access.is_whole = size == 3 && has_constant;
    access.offset = !is_scaled && mode == 1 ? 0 : offset;
    transfer(instruction, access, field(word, 0, 5));
    if (!is_scaled && has_constant && mode & 1)
        instruction_add(instruction, OPERATION_SET, access.base, access.base, offset);
}

static void decode_memory(struct instruction *instruction, uint32_t word)
{
    struct access access = {
        .loads = field(word, 22, 1), .is_general = !field(word, 26, 1), .base = field(word, 5, 5)};
    unsigned group = field(word, 28, 2);
    if (group == 2) {
        decode_pair(instruction, word, access);
    } else if (group == 3) {
        decode_single(instruction, word, access);
    } else if (!access.is_general) { /* several vectors, perhaps with the base moved on */
        instruction->clobbers = group == 0 && field(word, 23, 1) ? 1u << access.base : 0;
    } else if (group == 0) { /* exclusive and ordered; the fields that it does not use are 31 */
        clobber(instruction, field(word, 16, 5));
        clobber(instruction, access.loads ? field(word, 0, 5) : SP_OR_ZERO);
        clobber(instruction, access.loads ? field(word, 10, 5) : SP_OR_ZERO);
    } else if (!field(word, 24, 1) || field(word, 22, 2)) {
        clobber(instruction, field(word, 0, 5));
    }
}

static bool moves_vector_to_general(uint32_t word)
{
    unsigned conversion = field(word, 16, 3);
    bool converts = (word & 0x5f20fc00) == 0x1e200000 || (word & 0x5f200000) == 0x1e000000;
    return (converts && conversion != 2 && conversion != 3 && conversion != 7) ||
           (word & 0xbfe0ec00) == 0x0e002c00;
}

void instruction_decode_aarch64(struct instruction *instruction, const uint8_t *bytes,
                                uint64_t address)
{
    uint32_t word = (uint32_t)bytes_number(bytes, 4, false);
    unsigned group = field(word, 25, 4);
    instruction->size = 4;
    if (group >> 1 == 4) {
        decode_with_constant(instruction, word, address);
    } else if (group >> 1 == 5) {
        decode_control(instruction, word, address);
    } else if ((group & 5) == 4) {
        decode_memory(instruction, word);
    } else if ((group & 7) == 5) {
        decode_with_registers(instruction, word);
    } else if ((group & 7) == 7) {
        clobber(instruction, moves_vector_to_general(word) ? field(word, 0, 5) : SP_OR_ZERO);
    } else if (group == 2) { /* of SVE, only addvl and addpl can change a frame */
        instruction->clobbers = (word & 0xffa0f800) == 0x04205000 ? 1u << field(word, 0, 5) : 0;
    } else {
        instruction->flow = FLOW_STOP;
        instruction->is_padding = !word;
    }
}
