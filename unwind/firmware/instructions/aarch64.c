/* Decodes AArch64. */
#include "unwind/firmware/instructions/instruction.h"

enum {
    FP = 29,
    LR = 30,
    SP = 31
};
enum {
    POST_INDEXED = 1,
    PRE_INDEXED = 3
};

static void access_register(struct instruction *in, unsigned number, bool loads, int32_t offset)
{
    struct stack_access access = {loads ? TRANSFER_LOAD : TRANSFER_STORE, offset};
    if (number == FP)
        in->fp = access;
    else if (number == LR)
        in->link = access;
}

/* LDP or STP at SP. */
static void decode_pair(uint32_t code, struct instruction *in)
{
    bool is_vector = code & 1 << 26, loads = code & 1 << 22;
    unsigned indexing = bit_field(code, 23, 2), size = code >> 30;
    int32_t offset = sign_extend(code >> 15, 7) * (4 << (is_vector ? size : size / 2));
    if (indexing == POST_INDEXED || indexing == PRE_INDEXED)
        in->sp_change = offset;
    if (is_vector || size != 2)
        return;
    offset = indexing == POST_INDEXED ? 0 : offset;
    access_register(in, bit_field(code, 0, 5), loads, offset);
    access_register(in, bit_field(code, 10, 5), loads, offset + 8);
}

/* LDR or STR that moves SP. */
static void decode_indexed(uint32_t code, struct instruction *in)
{
    in->sp_change = sign_extend(code >> 12, 9);
    if (code >> 23 == 0x1f0) {
        access_register(in, bit_field(code, 0, 5), code & 1 << 22,
                        bit_field(code, 10, 2) == PRE_INDEXED ? in->sp_change : 0);
    }
}

void decode_aarch64(uint32_t code, struct instruction *in)
{
    bool from_sp = bit_field(code, 5, 5) == SP, to_sp = bit_field(code, 0, 5) == SP;
    in->length = 4;
    if ((code & 0x7c000000) == 0x14000000) { /* B or BL */
        in->calls = code >> 31;
        in->branches = !in->calls;
        in->target = in->address + sign_extend(code << 2, 28);
    } else if (code >> 24 == 0x54 || (code & 0x7c000000) == 0x34000000) { /* B.cond, CBZ, TBZ */
        bool tests_bit = (code & 0x7e000000) == 0x36000000;
        in->branches = in->conditional = true;
        in->target = in->address + (int64_t)sign_extend(code >> 5, tests_bit ? 14 : 19) * 4;
    } else if ((code & 0xfe000000) == 0xd6000000) { /* BR, BLR, RET and their kin */
        in->calls = bit_field(code, 21, 3) == 1;
        in->branches = !in->calls;
        in->returns = bit_field(code, 21, 4) == 2 && bit_field(code, 5, 5) >= LR;
        in->leaves_trap = bit_field(code, 21, 4) == 4;
    } else if ((code & 0xbf800000) == 0x91000000 && to_sp) { /* ADD or SUB SP, Xn, #N */
        int32_t value = (int32_t)bit_field(code, 10, 12) << (code & 1 << 22 ? 12 : 0);
        in->sp_unknown = !from_sp;
        in->sp_change = code & 1 << 30 ? -value : value;
    } else if ((code & 0xbfe00000) == 0x8b200000 && to_sp) { /* ADD or SUB SP, Xn, Xm */
        in->sp_unknown = true;
    } else if ((code & 0xff800000) == 0x92000000 && to_sp) { /* AND SP, Xn, #N */
        in->sp_unknown = true;
    } else if ((code & 0x3a000000) == 0x28000000 && from_sp) {
        decode_pair(code, in);
    } else if ((code & 0x3b200400) == 0x38000400 && from_sp) {
        decode_indexed(code, in);
    }
}
