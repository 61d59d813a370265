/* Decodes one line table. */
#include "symbolizer/dwarf/line_program.h"

#include <dwarf.h>
#include <string.h>

enum {
    MIN_VERSION = 2,
    MAX_VERSION = 5,
    MD5_BYTES = 16,
    LAST_OPCODE = 255,
};

struct header_reader {
    const struct dwarf_sections *sections, *supplement;
    struct cursor cursor;
    unsigned offset_bytes;
};

struct path_field {
    const char *text;
    uint64_t number;
};

static const struct line_state first_state = {.file = 1, .line = 1};

static struct path_field read_field(struct header_reader *reader, uint64_t form)
{
    struct cursor *cursor = &reader->cursor;
    struct path_field field = {0};
    switch (form) {
    case DW_FORM_string:
        field.text = cursor_string(cursor);
        break;
    case DW_FORM_line_strp:
    case DW_FORM_strp:
        field.text =
            dwarf_string(reader->sections, form == DW_FORM_strp ? SECTION_STR : SECTION_LINE_STR,
                         cursor_number(cursor, reader->offset_bytes));
        break;
    case DW_FORM_strp_sup:
    case DW_FORM_GNU_strp_alt:
        field.text = dwarf_string(reader->supplement, SECTION_STR,
                                  cursor_number(cursor, reader->offset_bytes));
        break;
    case DW_FORM_udata:
        field.number = cursor_varint(cursor);
        break;
    case DW_FORM_data1:
        field.number = cursor_number(cursor, 1);
        break;
    case DW_FORM_data2:
    case DW_FORM_data4:
    case DW_FORM_data8:
        field.number = cursor_number(cursor, 2u << (form - DW_FORM_data2));
        break;
    case DW_FORM_data16:
        cursor_skip(cursor, MD5_BYTES);
        break;
    case DW_FORM_block:
        cursor_skip(cursor, cursor_varint(cursor));
        break;
    default:
        cursor_fail(cursor);
    }
    return field;
}

/* DWARF 5: pairs of a meaning and a form, and then the entries, each with those fields. */
static void read_described_paths(struct header_reader *reader, line_paths *paths)
{
    uint64_t field_count = cursor_number(&reader->cursor, 1);
    struct cursor description = reader->cursor;
    for (uint64_t i = 0; i < 2 * field_count; i++)
        cursor_varint(&reader->cursor);
    for (uint64_t count = cursor_varint(&reader->cursor);
         field_count && count-- && !reader->cursor.failed;) {
        struct cursor fields = description;
        struct line_path path = {0};
        for (uint64_t i = 0; i < field_count; i++) {
            uint64_t meaning = cursor_varint(&fields);
            struct path_field field = read_field(reader, cursor_varint(&fields));
            if (meaning == DW_LNCT_path)
                path.name = field.text;
            else if (meaning == DW_LNCT_directory_index)
                path.directory = field.number;
        }
        VEC_PUSH(paths, path);
    }
}

static void read_old_paths(struct cursor *cursor, line_paths *paths, bool are_files)
{
    VEC_PUSH(paths, (struct line_path){0});
    for (const char *name; *(name = cursor_string(cursor));) {
        VEC_PUSH(paths, (struct line_path){name, are_files ? cursor_varint(cursor) : 0});
        if (are_files) {
            cursor_varint(cursor); /* its time */
            cursor_varint(cursor); /* its size */
        }
    }
}

void line_program_init(struct line_program *program, const struct dwarf_sections *sections,
                       const struct dwarf_sections *supplement, uint64_t offset)
{
    struct cursor section = dwarf_cursor(sections, SECTION_LINE, offset);
    struct header_reader reader = {.sections = sections, .supplement = supplement};
    struct cursor *header = &reader.cursor;
    *header = dwarf_take_unit(&section, &reader.offset_bytes);
    uint64_t version = cursor_number(header, 2);
    cursor_skip(header, version >= 5 ? 2 : 0); /* the sizes of an address and a segment */
    uint64_t header_bytes = cursor_number(header, reader.offset_bytes);
    *program = (struct line_program){.row = first_state, .code = *header};
    cursor_skip(&program->code, header_bytes);

    program->address_step = (uint8_t)cursor_number(header, 1);
    cursor_skip(header,
                version >= 4 ? 2 : 1); /* operations per instruction, and the default of is_stmt */
    program->line_base = (int8_t)cursor_number(header, 1);
    program->line_range = (uint8_t)cursor_number(header, 1);
    program->opcode_base = (uint8_t)cursor_number(header, 1);
    program->operand_counts = header->at;
    cursor_skip(header, program->opcode_base - UINT64_C(1));
    if (version >= 5) {
        read_described_paths(&reader, &program->directories);
        read_described_paths(&reader, &program->files);
    } else {
        read_old_paths(header, &program->directories, false);
        read_old_paths(header, &program->files, true);
    }
    if (header->failed || version < MIN_VERSION || version > MAX_VERSION || !program->line_range)
        cursor_fail(&program->code);
}

static void run_extended(struct line_program *program)
{
    uint64_t size = cursor_varint(&program->code);
    struct cursor operation = program->code;
    if (!size || !cursor_skip(&program->code, size))
        return;
    uint64_t opcode = cursor_number(&operation, 1);
    program->row.ends_sequence = opcode == DW_LNE_end_sequence;
    if (opcode == DW_LNE_set_address)
        program->row.address = cursor_number(&operation, size - 1);
}

/* Returns whether the opcode makes a row. */
static bool run_standard(struct line_program *program, unsigned opcode)
{
    struct cursor *code = &program->code;
    struct line_state *row = &program->row;
    switch (opcode) {
    case 0:
        run_extended(program);
        return row->ends_sequence;
    case DW_LNS_copy:
        return true;
    case DW_LNS_advance_pc:
        row->address += cursor_varint(code) * program->address_step;
        return false;
    case DW_LNS_advance_line:
        row->line += (uint32_t)cursor_signed_varint(code);
        return false;
    case DW_LNS_set_file:
        row->file = (uint32_t)cursor_varint(code);
        return false;
    case DW_LNS_const_add_pc:
        row->address += (uint64_t)((LAST_OPCODE - program->opcode_base) / program->line_range) *
                        program->address_step;
        return false;
    case DW_LNS_fixed_advance_pc:
        row->address += cursor_number(code, 2);
        return false;
    default:
        for (unsigned count = program->operand_counts[opcode - 1]; count--;)
            cursor_varint(code);
        return false;
    }
}

bool line_program_next(struct line_program *program)
{
    if (program->row.ends_sequence)
        program->row = first_state;
    while (cursor_left(&program->code)) {
        unsigned opcode = *program->code.at++;
        if (opcode >= program->opcode_base) {
            unsigned step = opcode - program->opcode_base;
            program->row.address += (uint64_t)(step / program->line_range) * program->address_step;
            program->row.line += (uint32_t)(program->line_base + (int)(step % program->line_range));
            return true;
        }
        if (run_standard(program, opcode))
            return true;
    }
    return false;
}
