/* Runs a function's call frame instructions, one row at a time. */
#include "unwind/freestanding/cfi/encoding.h"
#include "unwind/freestanding/cfi/opcodes.h"

/* Columns past the general registers describe vector state, which no step needs. */
static void set_column(struct cfi_row *row, uint64_t column, enum cfi_location_kind kind,
                       int64_t value)
{
    if (column >= CFI_COLUMN_COUNT)
        return;
    row->kind[column] = value == (int32_t)value ? kind : CFI_UNDEFINED;
    row->value[column] = (int32_t)value;
}

static void restore_column(struct cfi_rows *rows, uint64_t column)
{
    if (column < CFI_COLUMN_COUNT)
        set_column(&rows->row, column, rows->initial.kind[column], rows->initial.value[column]);
}

static int64_t scaled(const struct cfi_rows *rows, uint64_t factor)
{
    return (int64_t)(factor * (uint64_t)rows->function->data_alignment);
}

static uint32_t skip_expression(struct cursor *code)
{
    uint32_t position = cursor_offset(code);
    cursor_skip(code, cursor_varint(code));
    return position;
}

/* After SPARC's `save`, the caller's outs are our ins, and its locals and ins belong at its stack
 * pointer. */
static void save_window(struct cfi_row *row, unsigned word_size)
{
    enum {
        FIRST_OUT = 8,
        FIRST_LOCAL = 16,
        FIRST_IN = 24
    };
    for (unsigned i = FIRST_OUT; i < FIRST_LOCAL; i++)
        set_column(row, i, CFI_IN_REGISTER, i - FIRST_OUT + FIRST_IN);
    for (unsigned i = FIRST_LOCAL; i < CFI_COLUMN_COUNT; i++)
        set_column(row, i, CFI_AT_OFFSET, (i - FIRST_LOCAL) * word_size);
}

/* The instructions that name a register and say where it is. */
static bool define_column(struct cfi_rows *rows, uint8_t opcode, struct cursor *code)
{
    struct cfi_row *row = &rows->row;
    uint64_t column = cursor_varint(code);
    switch (opcode) {
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_EXTENDED_SF:
        set_column(row, column, CFI_AT_OFFSET,
                   scaled(rows, cursor_leb128(code, opcode == CFA_OFFSET_EXTENDED_SF)));
        return true;
    case CFA_NEGATIVE_OFFSET_EXTENDED:
        set_column(row, column, CFI_AT_OFFSET, scaled(rows, -cursor_varint(code)));
        return true;
    case CFA_VAL_OFFSET:
    case CFA_VAL_OFFSET_SF:
        set_column(row, column, CFI_IS_OFFSET,
                   scaled(rows, cursor_leb128(code, opcode == CFA_VAL_OFFSET_SF)));
        return true;
    case CFA_RESTORE_EXTENDED:
        restore_column(rows, column);
        return true;
    case CFA_UNDEFINED:
        set_column(row, column, CFI_UNDEFINED, 0);
        return true;
    case CFA_SAME_VALUE:
        set_column(row, column, CFI_UNCHANGED, 0);
        return true;
    case CFA_REGISTER:
        set_column(row, column, CFI_IN_REGISTER, (int64_t)cursor_varint(code));
        return true;
    case CFA_EXPRESSION:
        set_column(row, column, CFI_AT_EXPRESSION, skip_expression(code));
        return true;
    case CFA_VAL_EXPRESSION:
        set_column(row, column, CFI_IS_EXPRESSION, skip_expression(code));
        return true;
    default:
        return false;
    }
}

static void define_cfa(struct cfi_rows *rows, uint8_t opcode, struct cursor *code)
{
    struct cfi_row *row = &rows->row;
    if (opcode == CFA_DEF_CFA || opcode == CFA_DEF_CFA_SF || opcode == CFA_DEF_CFA_REGISTER) {
        row->cfa_register = cursor_varint(code);
        row->cfa_expression = 0;
    }
    if (opcode == CFA_DEF_CFA || opcode == CFA_DEF_CFA_OFFSET)
        row->cfa_offset = (int64_t)cursor_varint(code);
    else if (opcode == CFA_DEF_CFA_SF || opcode == CFA_DEF_CFA_OFFSET_SF)
        row->cfa_offset = scaled(rows, cursor_signed_varint(code));
    else if (opcode == CFA_DEF_CFA_EXPRESSION)
        row->cfa_expression = skip_expression(code);
}

/* The instructions that stay at their address. */
static bool change_row(struct cfi_rows *rows, uint8_t opcode, struct cursor *code)
{
    struct cfi_row *row = &rows->row;
    switch (opcode & ~CFA_OPERAND_MASK ? opcode & ~CFA_OPERAND_MASK : opcode) {
    case CFA_OFFSET:
        set_column(row, opcode & CFA_OPERAND_MASK, CFI_AT_OFFSET,
                   scaled(rows, cursor_varint(code)));
        return true;
    case CFA_RESTORE:
        restore_column(rows, opcode & CFA_OPERAND_MASK);
        return true;
    case CFA_DEF_CFA:
    case CFA_DEF_CFA_SF:
    case CFA_DEF_CFA_REGISTER:
    case CFA_DEF_CFA_OFFSET:
    case CFA_DEF_CFA_OFFSET_SF:
    case CFA_DEF_CFA_EXPRESSION:
        define_cfa(rows, opcode, code);
        return true;
    case CFA_REMEMBER_STATE:
        if (rows->remembered_count == CFI_MAX_REMEMBERED)
            return false;
        rows->remembered[rows->remembered_count++] = *row;
        return true;
    case CFA_RESTORE_STATE:
        if (rows->remembered_count == 0)
            return false;
        *row = rows->remembered[--rows->remembered_count];
        return true;
    case CFA_WINDOW_SAVE:
        /* On arm64 it says that the return address is signed. We strip every one regardless. */
        if (rows->module->machine != UNWIND_AARCH64)
            save_window(row, rows->module->word_size);
        return true;
    case CFA_ARGS_SIZE:
        cursor_varint(code);
        return true;
    case CFA_NOP:
    case CFA_NEGATE_RA_STATE_WITH_PC:
        return true;
    default:
        return define_column(rows, opcode, code);
    }
}

/* Runs until an instruction moves past `address`, and returns where to; the function's end if
 * none does. */
static uint64_t run(struct cfi_rows *rows, struct cursor *code, uint64_t address)
{
    const struct cfi_function *function = rows->function;
    while (cursor_has_more(code)) {
        uint8_t opcode = cursor_byte(code);
        uint64_t next = address;
        if ((opcode & ~CFA_OPERAND_MASK) == CFA_ADVANCE_LOC) {
            next += (uint64_t)(opcode & CFA_OPERAND_MASK) * function->code_alignment;
        } else if (opcode >= CFA_ADVANCE_LOC1 && opcode <= CFA_ADVANCE_LOC4) {
            next +=
                cursor_number(code, 1u << (opcode - CFA_ADVANCE_LOC1)) * function->code_alignment;
        } else if (opcode == CFA_SET_LOC) {
            next =
                cfi_read_pointer(rows->module, cfi_section(rows->module, function->in_debug_frame),
                                 code, function->pointer_encoding);
        } else if (!change_row(rows, opcode, code)) {
            code->failed = true;
        }
        code->failed |= next < address;
        if (next > address)
            return next < function->end ? next : function->end;
    }
    return function->end;
}

static struct cursor instructions(const struct cfi_rows *rows, uint32_t start, uint32_t end)
{
    const struct elf_bytes *section = cfi_section(rows->module, rows->function->in_debug_frame);
    return cursor_at(section->data, end, start, rows->module->big_endian);
}

void cfi_rows_init(struct cfi_rows *rows, const struct unwind_module *module,
                   const struct cfi_function *function)
{
    /* No CIE is this long. Every function that shares it would run it again. */
    enum {
        MAX_INITIAL_BYTES = 1024
    };
    rows->module = module;
    rows->function = function;
    rows->position = function->program_start;
    rows->remembered_count = 0;
    rows->row = (struct cfi_row){.cfa_register = CFI_COLUMN_COUNT};
    rows->initial = rows->row;

    struct cursor code = instructions(rows, function->initial_start, function->initial_end);
    code.failed |= cursor_left(&code) > MAX_INITIAL_BYTES;
    run(rows, &code, function->start);
    rows->damaged = code.failed;
    rows->row.start = rows->row.end = function->start;
    rows->initial = rows->row;
}

bool cfi_rows_next(struct cfi_rows *rows)
{
    uint64_t start = rows->row.end;
    if (rows->damaged || start >= rows->function->end)
        return false;
    struct cursor code = instructions(rows, rows->position, rows->function->program_end);
    uint64_t end = run(rows, &code, start);
    rows->row.start = start;
    rows->row.end = code.failed ? start : end;
    rows->position = cursor_offset(&code);
    rows->damaged = code.failed;
    return !rows->damaged;
}

bool cfi_rows_seek(struct cfi_rows *rows, uint64_t address)
{
    while (address >= rows->row.end) {
        if (!cfi_rows_next(rows))
            return false;
    }
    return address >= rows->row.start;
}
