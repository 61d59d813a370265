/* Decodes 32-bit Arm, in its ARM and Thumb encodings. */
#include "unwind/firmware/instructions/instruction.h"

enum {
    SP = 13,
    LR = 14,
    PC = 15,
    ALWAYS = 14
};

static void access_listed(struct stack_access *access, enum transfer transfer, uint32_t list,
                          unsigned number, int32_t lowest_offset)
{
    if (list >> number & 1) {
        int32_t below = __builtin_popcount(list & ((1u << number) - 1));
        *access = (struct stack_access){transfer, lowest_offset + 4 * below};
    }
}

static void push(struct instruction *in, uint32_t list)
{
    in->sp_change = -4 * __builtin_popcount(list);
    access_listed(&in->fp, TRANSFER_STORE, list, in->frame_pointer, in->sp_change);
    access_listed(&in->link, TRANSFER_STORE, list, LR, in->sp_change);
}

static void pop(struct instruction *in, uint32_t list)
{
    in->sp_change = 4 * __builtin_popcount(list);
    in->pops = true;
    in->branches = in->pops_pc = list >> PC & 1;
    access_listed(&in->fp, TRANSFER_LOAD, list, in->frame_pointer, 0);
    access_listed(&in->link, TRANSFER_LOAD, list, LR, 0);
}

/* VPUSH and VPOP have the same bits in both encodings, below the condition. */
static bool decode_vector_transfer(uint32_t code, struct instruction *in)
{
    int32_t bytes = (int32_t)bit_field(code, 0, 8) * 4;
    if ((code & 0x0fbf0e00) == 0x0d2d0a00)
        in->sp_change = -bytes;
    else if ((code & 0x0fbf0e00) == 0x0cbd0a00)
        in->sp_change = bytes;
    return in->sp_change;
}

/* STR or STRD above SP, as in the prologues for some Cortex-A. */
static void store(struct instruction *in, unsigned number, uint32_t offset)
{
    access_listed(&in->fp, TRANSFER_STORE, 1u << number, in->frame_pointer, (int32_t)offset);
    access_listed(&in->link, TRANSFER_STORE, 1u << number, LR, (int32_t)offset);
}

static void store_pair(struct instruction *in, unsigned first, unsigned second, uint32_t offset)
{
    store(in, first, offset);
    store(in, second, offset + 4);
}

/* LDR, STR, LDRD or STRD that moves SP. `second` is the first again if there is only one. */
static void transfer_and_move(struct instruction *in, bool loads, bool moves_first, int32_t change,
                              unsigned first, unsigned second)
{
    enum transfer transfer = loads ? TRANSFER_LOAD : TRANSFER_STORE;
    const unsigned numbers[] = {first, second};
    for (int i = 0; i < 1 + (first != second); i++) {
        int32_t offset = (moves_first ? change : 0) + 4 * i;
        access_listed(&in->fp, transfer, 1u << numbers[i], in->frame_pointer, offset);
        access_listed(&in->link, transfer, 1u << numbers[i], LR, offset);
    }
    in->sp_change = change;
    in->branches = loads && first == PC;
    in->pops = loads && change > 0;
}

static uint32_t rotate_right(uint32_t value, unsigned count)
{
    return value >> count | value << (32 - count) % 32;
}

static void branch(struct instruction *in, int32_t distance, bool conditional)
{
    in->branches = true;
    in->conditional = conditional;
    in->target = (uint32_t)(in->address + 4 + distance);
}

static void decode_thumb_narrow(uint32_t code, struct instruction *in)
{
    unsigned high_destination = bit_field(code, 7, 1) << 3 | bit_field(code, 0, 3);
    if ((code & 0xfe00) == 0xb400) {
        push(in, bit_field(code, 0, 8) | bit_field(code, 8, 1) << LR);
    } else if ((code & 0xfe00) == 0xbc00) {
        pop(in, bit_field(code, 0, 8) | bit_field(code, 8, 1) << PC);
    } else if ((code & 0xf800) == 0x9000) {
        store(in, bit_field(code, 8, 3), bit_field(code, 0, 8) * 4);
    } else if ((code & 0xff00) == 0xb000) { /* ADD or SUB SP, #N */
        in->sp_change = (int32_t)bit_field(code, 0, 7) * (code & 0x80 ? -4 : 4);
    } else if ((code & 0xfd00) == 0x4400) { /* ADD or MOV of any registers */
        in->sp_unknown = high_destination == SP;
        in->branches = high_destination == PC;
        in->returns = code == 0x46f7;
    } else if ((code & 0xff00) == 0x4700) { /* BX or BLX */
        in->calls = code & 0x80;
        in->branches = !in->calls;
        in->returns = code == 0x4770;
    } else if ((code & 0xf800) == 0xe000) { /* B */
        branch(in, sign_extend(code << 1, 12), false);
    } else if ((code & 0xf000) == 0xd000 && bit_field(code, 8, 4) < ALWAYS) {
        branch(in, sign_extend(code << 1, 9), true);
    } else if ((code & 0xf500) == 0xb100) { /* CBZ or CBNZ */
        branch(in, (int32_t)(bit_field(code, 9, 1) << 6 | bit_field(code, 3, 5) << 1), true);
    } else if ((code & 0xff00) == 0xbf00 && code & 0xf) { /* IT */
        in->conditions_next = 4 - (unsigned)__builtin_ctz(code);
    }
}

/* B.W, BL or BLX. */
static void decode_thumb_jump(uint32_t code, struct instruction *in)
{
    uint32_t sign = bit_field(code, 26, 1);
    uint32_t distance = sign << 24 | (bit_field(code, 13, 1) ^ sign ^ 1) << 23 |
                        (bit_field(code, 11, 1) ^ sign ^ 1) << 22 | bit_field(code, 16, 10) << 12 |
                        bit_field(code, 0, 11) << 1;
    bool to_arm = !(code & 0x1000);
    in->calls = code & 0x4000;
    in->branches = !in->calls;
    in->target = (uint32_t)(((in->address + 4) & (to_arm ? ~3u : ~0u)) + sign_extend(distance, 25));
}

static void decode_thumb_conditional_jump(uint32_t code, struct instruction *in)
{
    uint32_t distance = bit_field(code, 26, 1) << 20 | bit_field(code, 11, 1) << 19 |
                        bit_field(code, 13, 1) << 18 | bit_field(code, 16, 6) << 12 |
                        bit_field(code, 0, 11) << 1;
    branch(in, sign_extend(distance, 21), true);
}

/* ADD or SUB SP, SP, #N, where N is twelve plain bits or a rotated byte. */
static void decode_thumb_sp_arithmetic(uint32_t code, struct instruction *in)
{
    uint32_t value =
        bit_field(code, 26, 1) << 11 | bit_field(code, 12, 3) << 8 | bit_field(code, 0, 8);
    bool plain = code & 0x02000000, subtracts = code & 0x00800000;
    if (!plain && value >= 0x400)
        value = rotate_right(0x80 | (value & 0x7f), value >> 7);
    in->sp_change = (int32_t)(subtracts ? -value : value);
}

/* Cortex-M's MSR. */
static void decode_special_write(int32_t special, struct instruction *in)
{
    enum {
        MSP = 8,
        PSP = 9
    };
    in->sp_unknown = special == MSP;
    in->sets_task_stack = special == PSP;
}

static void decode_thumb_wide(uint32_t code, struct instruction *in)
{
    uint32_t sp_arithmetic = code & 0xfbef8f00;
    bool loads = code & 1 << 20;
    int32_t byte = (int32_t)bit_field(code, 0, 8);
    unsigned first = bit_field(code, 12, 4);
    if (code >> 16 == 0xe92d)
        push(in, code & 0xffff);
    else if (code >> 16 == 0xe8bd)
        pop(in, code & 0xffff);
    else if ((code & 0xffff0fff) == 0xf84d0d04)
        push(in, 1u << first);
    else if ((code & 0xffff0fff) == 0xf85d0b04)
        pop(in, 1u << first);
    else if ((code & 0xffef0900) == 0xf84d0900)
        transfer_and_move(in, loads, code & 0x400, code & 0x200 ? byte : -byte, first, first);
    else if ((code & 0xfe6f0000) == 0xe86d0000)
        transfer_and_move(in, loads, code & 1 << 24, code & 1 << 23 ? 4 * byte : -4 * byte, first,
                          bit_field(code, 8, 4));
    else if ((code & 0xfff0ff00) == 0xf3808800)
        decode_special_write(byte, in);
    else if (code >> 16 == 0xf8cd)
        store(in, first, bit_field(code, 0, 12));
    else if (code >> 16 == 0xe9cd)
        store_pair(in, first, bit_field(code, 8, 4), bit_field(code, 0, 8) * 4);
    else if ((code & 0xf8008000) == 0xf0008000 && code & 0x5000)
        decode_thumb_jump(code, in);
    else if ((code & 0xf800d000) == 0xf0008000 && bit_field(code, 22, 4) < ALWAYS)
        decode_thumb_conditional_jump(code, in);
    else if ((code & 0xff70f000) == 0xf850f000 || (code & 0xfff0ffe0) == 0xe8d0f000)
        in->branches = true; /* LDR PC, TBB or TBH */
    else if (sp_arithmetic == 0xf10d0d00 || sp_arithmetic == 0xf1ad0d00 ||
             sp_arithmetic == 0xf20d0d00 || sp_arithmetic == 0xf2ad0d00)
        decode_thumb_sp_arithmetic(code, in);
    else if ((code & 0xf8008f00) == 0xf0000d00 || (code & 0xff70f000) == 0xf850d000)
        in->sp_unknown = true; /* other arithmetic with a constant, or LDR SP */
    else if (code >> 28 == ALWAYS && !decode_vector_transfer(code, in))
        in->sp_unknown = (code & 0xfe008f00) == 0xea000d00; /* arithmetic on registers */
}

void decode_thumb(uint32_t code, struct instruction *in)
{
    uint32_t first = code & 0xffff;
    in->length = first >= 0xe800 ? 4 : 2;
    if (in->length == 2)
        decode_thumb_narrow(first, in);
    else
        decode_thumb_wide(first << 16 | code >> 16, in);
}

void decode_arm(uint32_t code, struct instruction *in)
{
    uint32_t condition = code >> 28, body = code & 0x0fffffff;
    unsigned destination = bit_field(code, 12, 4);
    bool moves_base = !(body & 1 << 24) || body & 1 << 21;
    in->length = 4;
    in->conditional = condition < ALWAYS;
    if ((body & 0x0e000000) == 0x0a000000) { /* B, BL, or BLX to Thumb */
        bool to_thumb = condition > ALWAYS;
        in->calls = to_thumb || body & 0x01000000;
        in->branches = !in->calls;
        in->target = (uint32_t)(in->address + 8 + sign_extend(body << 2, 26) +
                                (to_thumb ? bit_field(code, 24, 1) * 2 : 0));
    } else if (condition > ALWAYS && (body & 0x0e500000) == 0x08100000) { /* RFE */
        in->branches = in->leaves_trap = true;
    } else if (condition > ALWAYS || decode_vector_transfer(body, in)) {
        return;
    } else if ((body & 0x0fffffd0) == 0x012fff10) { /* BX or BLX */
        in->calls = body & 0x20;
        in->branches = !in->calls;
        in->returns = body == 0x012fff1e;
    } else if (body >> 16 == 0x092d) {
        push(in, body & 0xffff);
    } else if (body >> 16 == 0x08bd) {
        pop(in, body & 0xffff);
    } else if ((body & 0x0e508000) == 0x08508000) { /* LDM with PC and ^ */
        in->branches = in->leaves_trap = true;
    } else if ((body & 0x0fff0fff) == 0x052d0004) {
        push(in, 1u << destination);
    } else if ((body & 0x0fff0fff) == 0x049d0004) {
        pop(in, 1u << destination);
    } else if ((body & 0x0e4f0000) == 0x040d0000 && moves_base) { /* LDR or STR */
        int32_t bytes = (int32_t)bit_field(body, 0, 12);
        transfer_and_move(in, body & 1 << 20, body & 1 << 24, body & 1 << 23 ? bytes : -bytes,
                          destination, destination);
    } else if ((body & 0x0e5f00d0) == 0x004d00d0 && moves_base) { /* LDRD or STRD */
        int32_t bytes = (int32_t)(bit_field(body, 8, 4) << 4 | (body & 0xf));
        transfer_and_move(in, !(body & 0x20), body & 1 << 24, body & 1 << 23 ? bytes : -bytes,
                          destination, destination + 1);
    } else if (body >> 16 == 0x058d) {
        store(in, destination, bit_field(body, 0, 12));
    } else if ((body & 0x0fff00f0) == 0x01cd00f0) {
        store_pair(in, destination, destination + 1, bit_field(body, 8, 4) << 4 | (body & 0xf));
    } else if (body >> 12 == 0x028dd || body >> 12 == 0x024dd) { /* ADD or SUB SP, SP, #N */
        uint32_t value = rotate_right(body & 0xff, bit_field(body, 8, 4) * 2);
        in->sp_change = (int32_t)(body >> 12 == 0x024dd ? -value : value);
    } else if (body >> 26 == 0 && (body & 0x01900000) != 0x01000000) { /* other arithmetic */
        in->sp_unknown = destination == SP;
        in->branches = destination == PC;
        in->returns = body == 0x01a0f00e;
        in->leaves_trap = in->branches && body & 1 << 20;
    } else {
        in->branches = (body & 0x0c10f000) == 0x0410f000; /* LDR PC */
    }
}
