/* Decodes RISC-V, with its compressed instructions. */
#include "unwind/firmware/instructions/instruction.h"

enum {
    ZERO = 0,
    RA = 1,
    SP = 2,
    FP = 8
};
enum {
    LOAD = 0x03,
    WITH_IMMEDIATE = 0x13,
    WITH_REGISTER = 0x33,
    BRANCH = 0x63,
    JALR = 0x67,
    JAL = 0x6f
};

static void decode_full(uint32_t code, struct instruction *in)
{
    unsigned opcode = bit_field(code, 0, 7), destination = bit_field(code, 7, 5);
    bool from_sp = bit_field(code, 15, 5) == SP;
    if (opcode == JAL || opcode == JALR) {
        in->calls = destination == RA;
        in->branches = destination == ZERO;
    }
    if (opcode == JAL) {
        uint32_t distance = bit_field(code, 31, 1) << 20 | bit_field(code, 12, 8) << 12 |
                            bit_field(code, 20, 1) << 11 | bit_field(code, 21, 10) << 1;
        in->target = in->address + sign_extend(distance, 21);
    } else if (opcode == BRANCH) {
        uint32_t distance = bit_field(code, 31, 1) << 12 | bit_field(code, 7, 1) << 11 |
                            bit_field(code, 25, 6) << 5 | bit_field(code, 8, 4) << 1;
        in->branches = in->conditional = true;
        in->target = in->address + sign_extend(distance, 13);
    } else if ((opcode == WITH_IMMEDIATE || opcode == WITH_REGISTER) && destination == SP) {
        in->sp_unknown = opcode == WITH_REGISTER || !from_sp || bit_field(code, 12, 3);
        in->sp_change = sign_extend(code >> 20, 12);
    } else if (opcode == LOAD && destination == FP && from_sp) {
        in->fp.transfer = TRANSFER_LOAD;
    }
}

static void decode_compressed(uint32_t code, struct instruction *in, bool has_short_call)
{
    unsigned kind = code & 0xe003, first = bit_field(code, 7, 5), second = bit_field(code, 2, 5);
    bool bit_12 = code & 0x1000;
    if (kind == 0x0001 && first == SP) { /* C.ADDI */
        in->sp_change = sign_extend(bit_12 << 5 | second, 6);
    } else if (kind == 0x6001 && first == SP) { /* C.ADDI16SP */
        in->sp_change =
            sign_extend(bit_12 << 9 | bit_field(code, 3, 2) << 7 | bit_field(code, 5, 1) << 6 |
                            bit_field(code, 2, 1) << 5 | bit_field(code, 6, 1) << 4,
                        10);
    } else if (kind == 0xc001 || kind == 0xe001) { /* C.BEQZ or C.BNEZ */
        uint32_t distance = bit_12 << 8 | bit_field(code, 5, 2) << 6 | bit_field(code, 2, 1) << 5 |
                            bit_field(code, 10, 2) << 3 | bit_field(code, 3, 2) << 1;
        in->branches = in->conditional = true;
        in->target = in->address + sign_extend(distance, 9);
    } else if (kind == 0xa001 || (kind == 0x2001 && has_short_call)) { /* C.J or C.JAL */
        uint32_t distance = bit_12 << 11 | bit_field(code, 8, 1) << 10 |
                            bit_field(code, 9, 2) << 8 | bit_field(code, 6, 1) << 7 |
                            bit_field(code, 7, 1) << 6 | bit_field(code, 2, 1) << 5 |
                            bit_field(code, 11, 1) << 4 | bit_field(code, 3, 3) << 1;
        in->calls = kind == 0x2001;
        in->branches = !in->calls;
        in->target = in->address + sign_extend(distance, 12);
    } else if (kind == 0x8002 && first && !second) { /* C.JR or C.JALR */
        in->calls = bit_12;
        in->branches = !bit_12;
    } else if (kind == 0x8002 && first == SP) { /* C.MV or C.ADD */
        in->sp_unknown = true;
    } else if ((kind == 0x4002 || kind == 0x6002) && first == FP) { /* C.LWSP or C.LDSP */
        in->fp.transfer = TRANSFER_LOAD;
    }
}

static void decode(uint32_t code, struct instruction *in, bool has_short_call)
{
    in->length = (code & 3) == 3 ? 4 : 2;
    if (in->length == 4)
        decode_full(code, in);
    else
        decode_compressed(code & 0xffff, in, has_short_call);
}

void decode_riscv32(uint32_t code, struct instruction *in)
{
    decode(code, in, true);
}

void decode_riscv64(uint32_t code, struct instruction *in)
{
    decode(code, in, false);
}
