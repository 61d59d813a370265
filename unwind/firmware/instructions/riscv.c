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
    AUIPC = 0x17,
    STORE = 0x23,
    WITH_REGISTER = 0x33,
    LUI = 0x37,
    BRANCH = 0x63,
    JALR = 0x67,
    JAL = 0x6f
};

enum {
    SRET = 0x10200073,
    MRET = 0x30200073
};

static void access_stack(struct instruction *in, unsigned number, enum transfer transfer,
                         int32_t offset)
{
    if (number == FP)
        in->fp = (struct stack_access){transfer, offset};
    else if (number == RA)
        in->link = (struct stack_access){transfer, offset};
    else if (number == SP && transfer == TRANSFER_LOAD)
        in->sp_unknown = in->sets_task_stack = true;
}

static void decode_full(uint32_t code, struct instruction *in)
{
    unsigned opcode = bit_field(code, 0, 7), destination = bit_field(code, 7, 5);
    bool from_sp = bit_field(code, 15, 5) == SP;
    if (opcode == JAL || opcode == JALR) {
        in->calls = destination == RA;
        in->branches = destination == ZERO;
        in->returns = opcode == JALR && in->branches && bit_field(code, 15, 5) == RA;
        in->calls_millicode = !in->calls && !in->branches;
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
    } else if ((opcode == AUIPC || opcode == LUI) && destination == SP) {
        in->sp_unknown = true;
    } else if (opcode == LOAD && (from_sp || destination == SP)) {
        access_stack(in, destination, TRANSFER_LOAD, sign_extend(code >> 20, 12));
    } else if (opcode == STORE && from_sp) {
        access_stack(in, bit_field(code, 20, 5), TRANSFER_STORE,
                     sign_extend(code >> 25 << 5 | destination, 12));
    } else if (code == MRET || code == SRET) {
        in->branches = in->leaves_trap = true;
    }
}

static void decode_compressed(uint32_t code, struct instruction *in, bool is_32_bit)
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
    } else if (kind == 0xa001 || (kind == 0x2001 && is_32_bit)) { /* C.J or C.JAL */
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
        in->returns = in->branches && first == RA;
    } else if (kind == 0x8002 && first == SP) { /* C.MV or C.ADD */
        in->sp_unknown = true;
    } else if (kind == (is_32_bit ? 0x4002 : 0x6002)) { /* C.LWSP or C.LDSP */
        unsigned high = is_32_bit ? 3 : 7;
        access_stack(in, first, TRANSFER_LOAD,
                     (int32_t)((second & high) << 6 | bit_12 << 5 | (second & ~high)));
    } else if (kind == (is_32_bit ? 0xc002 : 0xe002)) { /* C.SWSP or C.SDSP */
        unsigned high = is_32_bit ? 3 : 7, bits = bit_field(code, 7, 6);
        access_stack(in, second, TRANSFER_STORE, (int32_t)((bits & high) << 6 | (bits & ~high)));
    }
}

static void decode(uint32_t code, struct instruction *in, bool is_32_bit)
{
    in->length = (code & 3) == 3 ? 4 : 2;
    if (in->length == 4)
        decode_full(code, in);
    else
        decode_compressed(code & 0xffff, in, is_32_bit);
}

void decode_riscv32(uint32_t code, struct instruction *in)
{
    decode(code, in, true);
}

void decode_riscv64(uint32_t code, struct instruction *in)
{
    decode(code, in, false);
}
