/* What the simulator knows of the instruction set. */
#include "kernel-shim/sim/valgrind/x86_64.h"

#include "base/macros.h"
#include "kernel-shim/sim/valgrind/ir.h"

#define GENERAL_REGISTERS 16

static bool is_prefix(uint8_t byte)
{
    switch (byte) {
    case 0x26:
    case 0x2e:
    case 0x36:
    case 0x3e:
    case 0x40 ... 0x4f:
    case 0x64 ... 0x67:
    case 0xf2:
    case 0xf3:
        return true;
    default:
        return false;
    }
}

static const uint8_t *skip_prefixes(const uint8_t *code, size_t *size)
{
    for (; *size > 1 && is_prefix(*code); --*size)
        code++;
    return code;
}

bool x86_64_is_bit_test_of_register(const uint8_t *code, size_t size)
{
    const uint8_t bt = 0xa3, variant_bits = 0x18, register_operand = 0xc0;
    code = skip_prefixes(code, &size);
    return size == 3 && code[0] == 0x0f && (code[1] & ~variant_bits) == bt &&
           code[2] >= register_operand;
}

enum branch_kind x86_64_branch_kind(const uint8_t *code, size_t size)
{
    code = skip_prefixes(code, &size);
    uint8_t second = size > 1 ? code[1] : 0, extension = second >> 3 & 7;
    switch (size ? code[0] : 0) {
    case 0x70 ... 0x7f:
    case 0xe0 ... 0xe3:
        return BRANCH_CONDITIONAL;
    case 0x0f:
        return second >> 4 == 8 ? BRANCH_CONDITIONAL : NO_BRANCH;
    case 0xe8:
    case 0xe9:
    case 0xeb:
        return BRANCH_DIRECT;
    case 0xc2:
    case 0xc3:
        return BRANCH_RETURN;
    case 0xff:
        if (extension == 2)
            return BRANCH_INDIRECT_CALL;
        return extension == 4 ? BRANCH_INDIRECT_JUMP : NO_BRANCH;
    default:
        return NO_BRANCH;
    }
}

enum undecoded_kind x86_64_undecoded_kind(const uint8_t code[2])
{
    const uint8_t evex = 0x62, ud0 = 0xff, ud1 = 0xb9, ud2 = 0x0b;
    if (code[0] == 0x0f && (code[1] == ud0 || code[1] == ud1 || code[1] == ud2))
        return UNDECODED_TRAP;
    return code[0] == evex ? UNDECODED_AVX512 : UNDECODED_OTHER;
}

void x86_64_registers(struct unwind_registers *registers)
{
    /* VEX keeps them in the order of their encodings, and DWARF numbers the first eight anew. */
    static const uint8_t dwarf_numbers[] = {0, 2, 1, 3, 7, 6, 4, 5};
    uint64_t values[GENERAL_REGISTERS];
    VG_(get_shadow_regs_area)
    (VG_(get_running_tid)(), (UChar *)values, 0, GUEST_OFFSET(RAX), sizeof(values));
    *registers = (struct unwind_registers){0};
    for (unsigned i = 0; i < COUNT_OF(values); i++)
        unwind_register_set(registers, i < COUNT_OF(dwarf_numbers) ? dwarf_numbers[i] : i,
                            values[i]);
}

void ir_call(IRSB *block, IRExpr *guard, const char *name, void *function, IRExpr **arguments)
{
    IRDirty *call = unsafeIRDirty_0_N(0, name, function, arguments);
    if (guard)
        call->guard = guard;
    call->nFxState = 1;
    call->fxState[0].fx = Ifx_Read;
    call->fxState[0].offset = GUEST_OFFSET(RAX);
    call->fxState[0].size = GENERAL_REGISTERS * sizeof(uint64_t);
    call->fxState[0].nRepeats = call->fxState[0].repeatLen = 0;
    addStmtToIRSB(block, IRStmt_Dirty(call));
}
