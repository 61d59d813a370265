/* Makes CFI from .gopclntab, which gives the size of the frame at every address. A stripped program
 * has no other, and Go's own does not say where the frame pointer is saved. */
#include "unwind/hosted/go.h"

#include "base/buffer.h"
#include "unwind/freestanding/cfi/cfi.h"
#include "unwind/freestanding/cfi/opcodes.h"
#include "unwind/hosted/go_landmarks.h"

static void append_number(struct buffer *out, uint64_t value, unsigned size)
{
    for (unsigned i = 0; i < size; i++)
        buffer_append_byte(out, (uint8_t)(value >> 8 * i));
}

static void append_entry(struct buffer *out, uint32_t cie, struct buffer *body)
{
    append_number(out, sizeof(cie) + body->size, 4);
    append_number(out, cie, 4);
    buffer_append(out, body->data, body->size);
}

/* Version 1, no augmentation, code in bytes, and saved registers in bytes below the CFA. */
static void append_cie(struct buffer *out, const struct unwind_architecture *arch)
{
    enum {
        MINUS_ONE = 0x7f
    };
    uint8_t pushed = unwind_call_size(arch);
    const uint8_t start[] = {1,           0,        1,     MINUS_ONE, arch->return_column,
                             CFA_DEF_CFA, arch->sp, pushed};
    AUTO_BUFFER struct buffer body = {0};
    buffer_append(&body, start, sizeof(start));
    if (pushed)
        buffer_append(&body, (uint8_t[]){CFA_OFFSET | arch->return_column, pushed}, 2);
    append_entry(out, UINT32_MAX, &body);
}

/* Go saves a link register at the bottom of every frame that is not empty. */
static void append_row(struct buffer *out, const struct unwind_architecture *arch,
                       int64_t frame_size, bool has_saved_fp, uint64_t length)
{
    buffer_append_byte(out, CFA_DEF_CFA_OFFSET);
    buffer_append_varint(out, frame_size + unwind_call_size(arch));
    bool is_saved = arch->has_link_register ? frame_size > 0 : has_saved_fp;
    buffer_append_byte(out, (is_saved ? CFA_OFFSET : CFA_RESTORE) |
                                (arch->has_link_register ? arch->extra : arch->fp));
    if (is_saved)
        buffer_append_varint(out,
                             arch->has_link_register ? frame_size : 2 * (int64_t)arch->word_size);
    buffer_append_byte(out, CFA_ADVANCE_LOC4);
    append_number(out, length, 4);
}

static void append_fde(struct buffer *out, const struct unwind_module *module,
                       const struct go_table *table, const struct go_function *function)
{
    const struct unwind_architecture *arch = unwind_architecture_of(module->machine);
    AUTO_BUFFER struct buffer body = {0};
    append_number(&body, function->start, arch->word_size);
    append_number(&body, function->end - function->start, arch->word_size);
    uint64_t saved_from = go_find_saved_fp(module, table, function);
    struct go_frame_row row = go_frame_rows(function);
    while (go_frame_row_next(table, &row)) {
        uint64_t split = row.size > 0 ? MIN_OF(MAX_OF(saved_from, row.start), row.end) : row.end;
        if (split > row.start)
            append_row(&body, arch, row.size, false, split - row.start);
        if (split < row.end)
            append_row(&body, arch, row.size, true, row.end - split);
    }
    if (!row.rest.failed)
        append_entry(out, 0, &body);
}

static void make_debug_frame(struct unwind_file *file, const struct go_table *table)
{
    struct unwind_module *module = &file->module;
    const struct unwind_architecture *arch = unwind_architecture_of(module->machine);
    struct buffer out = {0};
    append_cie(&out, arch);

    /* Real CFI is a fraction of the table. A damaged one can give every function a huge list. */
    struct go_function function;
    for (uint64_t i = 0, budget = 4 * cursor_left(&table->all);
         go_table_function(table, i, &function); i++) {
        size_t before = out.size;
        if (function.has_frame_sizes)
            append_fde(&out, module, table, &function);
        if (out.size > budget || (function.has_frame_sizes && out.size == before))
            break;
    }
    file->debug_frame = out.data;
    module->debug_frame = (struct elf_bytes){.data = (uint8_t *)out.data, .size = out.size};
}

bool unwind_read_go_table(struct unwind_file *file, const struct elf_image *elf)
{
    struct unwind_module *module = &file->module;
    struct go_table table;
    if (!unwind_module_is_for(module, unwind_architecture_of(module->machine)) ||
        !go_table_init(&table, elf))
        return false;
    make_debug_frame(file, &table);
    module->landmarks = file->landmarks =
        go_find_landmarks(module, &table, &module->landmark_count);
    return true;
}
