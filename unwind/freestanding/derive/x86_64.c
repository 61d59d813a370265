/* Decodes x86-64: the size of every instruction, and which general registers it changes. */
#include "base/cursor.h"
#include "unwind/freestanding/derive/instruction.h"

/* As the instructions number them. */
enum {
    AX,
    CX,
    DX,
    BX,
    SP,
    BP,
    SI,
    DI,
    R11 = 11,
    NO_BASE = 16,
    LONGEST = 15,
};

struct decoder {
    struct instruction *instruction;
    const uint8_t *start, *at;
    bool wide, has_rex, short_operand, short_address, has_segment, is_vector;
    uint8_t repeat;         /* the prefix F2 or F3, or 0 */
    uint8_t reg, rm, other; /* register numbers: two of the ModRM byte, and VEX's third */
    uint8_t index_high;
    bool in_memory, from_rip;
    uint8_t base; /* NO_BASE unless the operand is a register plus `displacement` */
    int64_t displacement;
};

static unsigned dwarf(unsigned number)
{
    static const uint8_t numbers[] = {0, 2, 1, 3, 7, 6, 4, 5};
    return number < 8 ? numbers[number] : number;
}

static void clobber(struct decoder *d, unsigned number)
{
    d->instruction->clobbers |= 1u << dwarf(number);
}

/* Without a REX prefix, the bytes numbered 4 to 7 are the second bytes of the first four. */
static void clobber_sized(struct decoder *d, unsigned number, bool is_byte)
{
    clobber(d, is_byte && !d->has_rex ? number % 4 : number);
}

static void clobber_rm(struct decoder *d, bool is_byte)
{
    if (!d->in_memory)
        clobber_sized(d, d->rm, is_byte);
}

static void operate(struct decoder *d, int kind, unsigned first, unsigned second, int64_t constant)
{
    instruction_add(d->instruction, kind, dwarf(first), dwarf(second), constant);
}

static int64_t immediate(struct decoder *d, unsigned size)
{
    unsigned unused = 64 - 8 * size;
    d->at += size;
    return (int64_t)(bytes_number(d->at - size, size, false) << unused) >> unused;
}

static int64_t full_immediate(struct decoder *d)
{
    return immediate(d, d->short_operand && !d->wide ? 2 : 4);
}

/* Returns the three bits that extend some opcodes. */
static unsigned read_modrm(struct decoder *d)
{
    unsigned byte = *d->at++, mode = byte >> 6, base = byte & 7;
    bool has_index = false;
    d->reg |= byte >> 3 & 7;
    d->in_memory = mode != 3;
    if (d->in_memory && base == SP) {
        unsigned sib = *d->at++;
        has_index = ((sib >> 3 & 7) | d->index_high) != SP;
        base = sib & 7;
    }
    d->rm |= base;
    bool is_absolute = mode == 0 && base == BP;
    d->from_rip = (byte & 0xc7) == BP;
    if (d->in_memory && (mode || is_absolute))
        d->displacement = immediate(d, mode == 1 ? 1 : 4);
    bool is_plain =
        d->in_memory && !is_absolute && !has_index && !d->has_segment && !d->short_address;
    d->base = is_plain ? d->rm : NO_BASE;
    return byte >> 3 & 7;
}

static void push(struct decoder *d, unsigned source)
{
    operate(d, OPERATION_STORE, source, SP, -8);
    operate(d, OPERATION_SET, SP, SP, -8);
}

static void pop(struct decoder *d, unsigned number)
{
    if (number != REGISTER_OTHER)
        operate(d, OPERATION_LOAD, number, SP, 0);
    if (number != SP)
        operate(d, OPERATION_SET, SP, SP, 8);
}

static void go(struct decoder *d, enum flow flow, unsigned size)
{
    d->instruction->flow = flow;
    d->instruction->target = (uint64_t)immediate(d, size);
}

static void decode_arithmetic(struct decoder *d, unsigned opcode)
{
    enum {
        ADD = 0,
        SUB = 5,
        XOR = 6,
        CMP = 7
    };
    unsigned kind = opcode >> 3, form = opcode & 7;
    if (form >= 6) {
        d->instruction->flow = FLOW_STOP;
    } else if (form >= 4) {
        form == 4 ? immediate(d, 1) : full_immediate(d);
        d->instruction->clobbers = kind != CMP;
    } else if (read_modrm(d), kind != CMP) {
        bool of_registers = !d->in_memory && form & 1 && !d->short_operand;
        unsigned to = form & 2 ? d->reg : d->rm, from = form & 2 ? d->rm : d->reg;
        if (of_registers && kind == XOR && to == from)
            operate(d, OPERATION_SET, to, REGISTER_ZERO, 0);
        else if (of_registers && d->wide && (kind == ADD || kind == SUB))
            operate(d, OPERATION_ADD, to, from, kind == ADD ? 1 : -1);
        else if (form & 2 || !d->in_memory)
            clobber_sized(d, to, !(form & 1));
    }
}

static void decode_with_constant(struct decoder *d, unsigned opcode)
{
    unsigned kind = read_modrm(d);
    int64_t constant = opcode == 0x81 ? full_immediate(d) : immediate(d, 1);
    if (d->wide && !d->in_memory && opcode != 0x80 && (kind == 0 || kind == 5))
        operate(d, OPERATION_SET, d->rm, d->rm, kind ? -constant : constant);
    else if (kind != 7)
        clobber_rm(d, opcode == 0x80);
}

static void decode_move(struct decoder *d, unsigned opcode)
{
    read_modrm(d);
    bool to_reg = opcode & 2, is_whole = d->wide && opcode & 1;
    if (is_whole && !d->in_memory)
        operate(d, OPERATION_SET, to_reg ? d->reg : d->rm, to_reg ? d->rm : d->reg, 0);
    else if (is_whole && d->base != NO_BASE)
        operate(d, to_reg ? OPERATION_LOAD : OPERATION_STORE, d->reg, d->base, d->displacement);
    else if (is_whole && to_reg && d->from_rip)
        operate(d, OPERATION_LOAD, d->reg, REGISTER_ZERO, d->displacement);
    else if (to_reg || !d->in_memory)
        clobber_sized(d, to_reg ? d->reg : d->rm, !(opcode & 1));
}

static void decode_unary(struct decoder *d, unsigned opcode)
{
    unsigned kind = read_modrm(d);
    if (kind < 2)
        opcode & 1 ? full_immediate(d) : immediate(d, 1);
    else if (kind < 4)
        clobber_rm(d, !(opcode & 1));
    else
        d->instruction->clobbers = 1u << dwarf(AX) | 1u << dwarf(DX);
}

static void decode_indirect(struct decoder *d)
{
    struct instruction *instruction = d->instruction;
    unsigned kind = read_modrm(d);
    if (kind < 2) {
        clobber_rm(d, false);
    } else if (kind == 6) {
        push(d, d->in_memory ? REGISTER_OTHER : d->rm);
    } else {
        instruction->flow = kind == 2   ? FLOW_INDIRECT_CALL
                            : kind == 4 ? FLOW_INDIRECT_JUMP
                                        : FLOW_STOP;
        instruction->through = d->in_memory ? REGISTER_OTHER : dwarf(d->rm);
        instruction->target = d->from_rip ? (uint64_t)d->displacement : 0;
    }
}

static bool is_among(unsigned opcode, const char *list)
{
    while (*list && (uint8_t)*list != opcode)
        list++;
    return *list;
}

/* The opcodes after 0F, and those of VEX's and EVEX's first map. */
static void decode_second_map(struct decoder *d, unsigned opcode)
{
    struct instruction *instruction = d->instruction;
    bool is_legacy = !d->is_vector;
    if (is_legacy && opcode >> 4 == 8) {
        go(d, FLOW_BRANCH, 4);
    } else if (is_legacy && is_among(opcode, "\x07\x0b\x34\x35\xb9\xff")) {
        instruction->flow = FLOW_STOP;
    } else if (is_legacy && opcode == 0x05) {
        instruction->is_system_call = true;
        instruction->clobbers = 1u << dwarf(AX) | 1u << dwarf(CX) | 1u << R11;
    } else if (is_legacy && (opcode >> 3 == 6 || opcode == 0xa2)) {
        instruction->clobbers = opcode == 0xa2 ? 0xf : 0x7; /* cpuid, or rdtsc and its like */
    } else if (is_legacy && opcode >> 3 == 0x19) {
        clobber(d, d->rm | (opcode & 7));
    } else if (is_legacy && is_among(opcode, "\xa0\xa1\xa8\xa9")) {
        opcode & 1 ? pop(d, REGISTER_OTHER) : push(d, REGISTER_OTHER);
    } else if (opcode != 0x77 && !(is_legacy && is_among(opcode, "\x06\x08\x09\x0e\xaa"))) {
        unsigned kind = read_modrm(d);
        if (is_among(opcode, "\x0f\x70\x71\x72\x73\xa4\xac\xba\xc2\xc4\xc5\xc6"))
            immediate(d, 1);
        instruction->is_padding = is_legacy && opcode == 0x1f;
        instruction->is_landing = is_legacy && opcode == 0x1e && kind == 7;
        if ((is_among(opcode, "\x2c\x2d") && (d->repeat || !is_legacy)) ||
            is_among(opcode, "\x50\xc5\xd7") ||
            (is_legacy ? opcode >> 4 == 4 || is_among(opcode, "\x02\x03\xaf\xb2\xb4\xb5\xb6\xb7\xb8"
                                                              "\xbc\xbd\xbe\xbf\xc0\xc1")
                       : opcode == 0x93 || (is_among(opcode, "\x78\x79") && d->repeat)))
            clobber_sized(d, d->reg, opcode == 0xc0);
        if (opcode == 0x7e
                ? d->repeat != 0xf3
                : is_legacy &&
                      (opcode >> 4 == 9 || !opcode || (opcode == 0xba && kind > 4) ||
                       (d->repeat == 0xf3 && is_among(opcode, "\x1e\xae") && kind < 2) ||
                       is_among(opcode, "\xa4\xa5\xab\xac\xad\xb0\xb1\xb3\xbb\xc0\xc1\xc7")))
            clobber_rm(d, opcode >> 4 == 9 || opcode == 0xb0 || opcode == 0xc0);
        if (is_legacy && is_among(opcode, "\x01\xb0\xb1\xc7"))
            instruction->clobbers |= opcode >> 4 == 0xb ? 0x1 : 0x7;
    }
}

static void decode_in_map(struct decoder *d, unsigned map)
{
    unsigned opcode = *d->at++;
    if (map == 1) {
        decode_second_map(d, opcode);
        return;
    }
    read_modrm(d);
    if (map == 3 || map == 8 || map == 10)
        immediate(d, map == 10 ? 4 : 1);
    /* Bit manipulation, CRC and byte swaps, and extracting from a vector. */
    if (map == 2 && d->is_vector && (opcode == 0xf3 || opcode == 0xf6))
        clobber(d, d->other);
    bool is_store = !d->is_vector && opcode == 0xf1 && d->repeat != 0xf2;
    if (map <= 3 && opcode >> 3 == 0x1e && opcode != 0xf3 && !is_store)
        clobber(d, d->reg);
    if (map == 3 && opcode >> 2 == 5)
        clobber_rm(d, false);
    if (map == 3 && opcode >> 2 == 0x18)
        clobber(d, CX);
}

/* VEX, EVEX and XOP keep the bits of REX inverted, and the implied prefix as a number. */
static void decode_vector(struct decoder *d, unsigned opcode)
{
    static const uint8_t repeats[] = {0, 0, 0xf3, 0xf2};
    unsigned first = *d->at++, last = opcode == 0xc5 ? first : *d->at++;
    d->at += opcode == 0x62;
    d->is_vector = d->has_rex = true;
    d->reg = first & 0x80 ? 0 : 8;
    d->rm = opcode == 0xc5 || first & 0x20 ? 0 : 8;
    d->other = ~last >> 3 & 15;
    d->repeat = repeats[last & 3];
    decode_in_map(d, opcode == 0xc5 ? 1 : first & (opcode == 0x62 ? 7 : 31));
}

static void decode_with_register(struct decoder *d, unsigned opcode)
{
    unsigned number = d->rm | (opcode & 7);
    if (opcode < 0x58) {
        push(d, number);
    } else if (opcode < 0x60) {
        pop(d, number);
    } else if (opcode < 0x98) {
        d->instruction->is_padding = number == AX && !d->repeat;
        d->instruction->clobbers = number == AX ? 0 : 1u << dwarf(number) | 1u << dwarf(AX);
    } else if (opcode < 0xb8) {
        immediate(d, 1);
        clobber_sized(d, number, true);
    } else if (d->wide || d->short_operand) {
        immediate(d, d->wide ? 8 : 2);
        clobber(d, number);
    } else {
        operate(d, OPERATION_SET, number, REGISTER_ZERO, (uint32_t)immediate(d, 4));
    }
}

/* Those that have no ModRM byte, and change at most fixed registers. False for any other. */
static bool decode_simple(struct decoder *d, unsigned opcode)
{
    if (is_among(opcode, "\xa8\xcd\xe4\xe5\xe6\xe7"))
        immediate(d, 1);
    else if (opcode == 0xa9)
        full_immediate(d);
    else if (opcode >> 2 == 0x28)
        immediate(d, d->short_address ? 4 : 8);
    else if (opcode >> 2 == 0x1b || (opcode >= 0xa4 && opcode <= 0xaf))
        d->instruction->clobbers = 1u << dwarf(SI) | 1u << dwarf(DI) | 1u << dwarf(CX);
    else if (opcode == 0x99)
        clobber(d, DX);
    else if (!is_among(opcode, "\x98\x9b\x9e\x9f\xd7\xec\xed\xee\xef\xf5\xf8\xf9\xfa\xfb\xfc\xfd"))
        return false;
    if (is_among(opcode, "\x98\x9f\xa0\xa1\xac\xad\xcd\xd7\xe4\xe5\xec\xed"))
        clobber(d, AX);
    return true;
}

static void decode_listed(struct decoder *d, unsigned opcode)
{
    struct instruction *instruction = d->instruction;
    switch (opcode) {
    case 0x63:
    case 0x69:
    case 0x6b:
        read_modrm(d);
        opcode == 0x63 ? 0 : opcode == 0x6b ? immediate(d, 1) : full_immediate(d);
        clobber(d, d->reg);
        break;
    case 0x68:
    case 0x6a:
    case 0x9c:
        opcode == 0x9c ? 0 : opcode == 0x6a ? immediate(d, 1) : full_immediate(d);
        push(d, REGISTER_OTHER);
        break;
    case 0x9d:
        pop(d, REGISTER_OTHER);
        break;
    case 0x80:
    case 0x81:
    case 0x83:
        decode_with_constant(d, opcode);
        break;
    case 0x86:
    case 0x87:
        read_modrm(d);
        clobber_sized(d, d->reg, opcode == 0x86);
        clobber_rm(d, opcode == 0x86);
        break;
    case 0x8d:
        read_modrm(d);
        if (d->wide && d->base != NO_BASE)
            operate(d, OPERATION_SET, d->reg, d->base, d->displacement);
        else
            clobber(d, d->reg);
        break;
    case 0x8f:
        read_modrm(d);
        pop(d, d->in_memory ? REGISTER_OTHER : d->rm);
        break;
    case 0xc2:
    case 0xc3:
        d->at += opcode == 0xc2 ? 2 : 0;
        instruction->flow = FLOW_RETURN;
        break;
    case 0xc9:
        operate(d, OPERATION_SET, SP, BP, 0);
        pop(d, BP);
        break;
    case 0xe8:
    case 0xe9:
    case 0xeb:
        go(d, opcode == 0xe8 ? FLOW_CALL : FLOW_JUMP, opcode == 0xeb ? 1 : 4);
        break;
    case 0xf6:
    case 0xf7:
        decode_unary(d, opcode);
        break;
    case 0xff:
        decode_indirect(d);
        break;
    default:
        instruction->is_padding = opcode == 0xcc;
        if (!decode_simple(d, opcode))
            instruction->flow = FLOW_STOP;
    }
}

static void decode_opcode(struct decoder *d, unsigned opcode)
{
    if (opcode == 0x0f) {
        unsigned map = *d->at == 0x38 ? 2 : *d->at == 0x3a ? 3 : 1;
        d->at += map > 1;
        decode_in_map(d, map);
    } else if (opcode < 0x40) {
        decode_arithmetic(d, opcode);
    } else if (opcode >> 4 == 5 || opcode >> 3 == 0x12 || opcode >> 4 == 0xb) {
        decode_with_register(d, opcode);
    } else if (opcode >> 4 == 7 || opcode >> 2 == 0x38) {
        go(d, FLOW_BRANCH, 1);
        d->instruction->clobbers = opcode >= 0xe0 ? 1u << dwarf(CX) : 0;
    } else if (opcode >> 2 == 0x22) {
        decode_move(d, opcode);
    } else if (is_among(opcode, "\xc4\xc5\x62") || (opcode == 0x8f && (*d->at & 31) >= 8)) {
        decode_vector(d, opcode);
    } else if (is_among(opcode, "\x84\x85\x8e") || opcode >> 3 == 0x1b) {
        read_modrm(d);
        d->instruction->clobbers = opcode == 0xdf && !d->in_memory; /* fnstsw */
    } else if (is_among(opcode, "\x8c\xc0\xc1\xc6\xc7\xd0\xd1\xd2\xd3\xfe")) {
        read_modrm(d);
        opcode == 0xc7 ? full_immediate(d) : opcode >> 4 == 0xc ? immediate(d, 1) : 0;
        clobber_rm(d, !(opcode & 1) && opcode != 0x8c);
    } else {
        decode_listed(d, opcode);
    }
}

static unsigned read_prefixes(struct decoder *d)
{
    unsigned byte = *d->at++;
    for (; d->at - d->start < LONGEST && byte >= 0x26; byte = *d->at++) {
        if (byte >> 4 == 4) {
            d->has_rex = true;
            d->wide = byte & 8;
            d->reg = (byte & 4) << 1;
            d->index_high = (byte & 2) << 2;
            d->rm = (byte & 1) << 3;
        } else if (byte == 0x66) {
            d->short_operand = true;
        } else if (byte == 0x67) {
            d->short_address = true;
        } else if (byte == 0x64 || byte == 0x65) {
            d->has_segment = true;
        } else if (byte == 0xf2 || byte == 0xf3) {
            d->repeat = byte;
        } else if (byte != 0xf0 && (byte & 0xe7) != 0x26) {
            break;
        }
    }
    return byte;
}

void instruction_decode_x86_64(struct instruction *instruction, const uint8_t *bytes,
                               uint64_t address)
{
    struct decoder d = {.instruction = instruction, .start = bytes, .at = bytes};
    /* Linkers fill gaps with zeros, and no compiler adds a byte to the one at RAX. */
    if (!bytes[0] && !bytes[1]) {
        *instruction = (struct instruction){.size = 1, .flow = FLOW_STOP, .is_padding = true};
        return;
    }
    decode_opcode(&d, read_prefixes(&d));
    instruction->size = (uint8_t)(d.at - bytes);
    if (instruction->size > LONGEST)
        *instruction = (struct instruction){.size = 1, .flow = FLOW_STOP};

    /* Targets, and operands of RIP, count from the next instruction. */
    enum flow flow = instruction->flow;
    if (flow == FLOW_BRANCH || flow == FLOW_JUMP || flow == FLOW_CALL || instruction->target)
        instruction->target += address + instruction->size;
    if (d.from_rip && instruction->operations[0].kind == OPERATION_LOAD)
        instruction->operations[0].constant += (int64_t)(address + instruction->size);
}
