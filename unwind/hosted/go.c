/* Uses .gopclntab. On x86-64, Go's CFI marks neither where a stack begins nor where the runtime
 * moves to another, and would lead a walk on into stale memory at both. And a stripped program has
 * no CFI, but the table still gives the size of the frame at every address. */
#include "unwind/hosted/go.h"

#include <string.h>

#include "base/buffer.h"
#include "base/vec.h"
#include "formats/elf/go_table.h"
#include "unwind/freestanding/cfi/cfi.h"
#include "unwind/freestanding/cfi/opcodes.h"

static bool is_named(const struct go_function *function, const char *wanted)
{
    struct cursor name = function->name;
    return cursor_match(&name, wanted, strlen(wanted) + 1);
}

/* False for an ordinary function. */
static bool classify(const struct go_function *function, enum unwind_landmark_kind *kind)
{
    static const struct {
        const char *name;
        bool writes_sp; /* which tells it from a wrapper of the same name */
        enum unwind_landmark_kind kind;
    } known[] = {
        {"runtime.goexit", false, UNWIND_LANDMARK_ROOT},
        {"runtime.mstart", false, UNWIND_LANDMARK_ROOT},
        {"runtime.rt0_go", false, UNWIND_LANDMARK_ROOT},
        /* It parks the goroutine: the scheduler runs on nobody's behalf. */
        {"runtime.mcall", false, UNWIND_LANDMARK_ROOT},
        /* These start at the top of the thread's own stack. If it is in use already, the first
         * jumps and so leaves no frame, and the second aborts. */
        {"runtime.systemstack", true, UNWIND_LANDMARK_NEW_STACK},
        {"runtime.morestack", true, UNWIND_LANDMARK_NEW_STACK},
        /* The one call that systemstack makes before it moves. */
        {"gosave_systemstack_switch", false, UNWIND_LANDMARK_SWITCH},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        *kind = known[i].kind;
        if ((function->writes_sp || !known[i].writes_sp) && is_named(function, known[i].name))
            return true;
    }
    *kind = UNWIND_LANDMARK_SWITCH;
    return function->writes_sp;
}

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
                       int64_t frame_size, uint64_t length)
{
    buffer_append_byte(out, CFA_DEF_CFA_OFFSET);
    buffer_append_varint(out, frame_size + unwind_call_size(arch));
    if (arch->has_link_register) {
        buffer_append_byte(out, (frame_size > 0 ? CFA_OFFSET : CFA_RESTORE) | arch->extra);
        if (frame_size > 0)
            buffer_append_varint(out, frame_size);
    }
    buffer_append_byte(out, CFA_ADVANCE_LOC4);
    append_number(out, length, 4);
}

static void append_fde(struct buffer *out, const struct go_table *table,
                       const struct go_function *function, const struct unwind_architecture *arch)
{
    AUTO_BUFFER struct buffer body = {0};
    append_number(&body, function->start, arch->word_size);
    append_number(&body, function->end - function->start, arch->word_size);
    struct cursor sizes = function->frame_sizes;
    uint32_t frame_size = UINT32_MAX;
    for (uint32_t change; (change = cursor_zigzag(&sizes));) {
        frame_size += change;
        append_row(&body, arch, (int32_t)frame_size,
                   cursor_varint(&sizes) * table->instruction_bytes);
    }
    if (!sizes.failed)
        append_entry(out, 0, &body);
}

static void make_debug_frame(struct unwind_file *file, const struct go_table *table)
{
    struct unwind_module *module = &file->module;
    const struct unwind_architecture *arch = unwind_architecture_of(module->machine);
    if (!unwind_module_is_for(module, arch))
        return;
    struct buffer out = {0};
    append_cie(&out, arch);

    /* Real CFI is a fraction of the table. A damaged one can give every function a huge list. */
    struct go_function function;
    for (uint64_t i = 0, budget = 4 * cursor_left(&table->all);
         go_table_function(table, i, &function); i++) {
        size_t before = out.size;
        if (function.has_frame_sizes)
            append_fde(&out, table, &function, arch);
        if (out.size > budget || (function.has_frame_sizes && out.size == before))
            break;
    }
    file->debug_frame = out.data;
    module->debug_frame = (struct elf_bytes){.data = (uint8_t *)out.data, .size = out.size};
}

void unwind_read_go_table(struct unwind_file *file, const struct elf_image *elf)
{
    struct go_table table;
    if (!go_table_init(&table, elf))
        return;
    if (!file->module.debug_frame.size)
        make_debug_frame(file, &table);

    VEC(struct unwind_landmark) landmarks = {0};
    struct go_function function;
    for (uint64_t i = 0, previous_end = 0; go_table_function(&table, i, &function); i++) {
        if (function.start < previous_end || function.end < function.start)
            break;
        previous_end = function.end;
        enum unwind_landmark_kind kind;
        if (classify(&function, &kind))
            VEC_PUSH(&landmarks, (struct unwind_landmark){function.start, function.end, kind});
    }
    file->module.landmarks = file->landmarks = landmarks.items;
    file->module.landmark_count = landmarks.count;
}
