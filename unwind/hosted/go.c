/* Reads .gopclntab. On x86-64, Go's CFI marks neither where a stack begins nor where the runtime
 * moves to another, and would lead a walk on into stale memory at both. And a stripped program has
 * no CFI, but the table still gives the size of the frame at every address. */
#include "unwind/hosted/go.h"

#include <string.h>

#include "base/buffer.h"
#include "base/vec.h"
#include "unwind/freestanding/cfi/cfi.h"
#include "unwind/freestanding/cfi/opcodes.h"
#include "unwind/freestanding/cursor.h"

#define MAGIC_1_18     0xfffffff0
#define MAGIC_1_20     0xfffffff1
#define FLAG_WRITES_SP 2

struct table {
    struct cursor all;
    uint32_t magic;
    uint64_t function_count, text_start;
    uint8_t instruction_size;
    uint64_t names, values, functions; /* offsets */
};

struct function {
    uint64_t start, end;
    struct cursor name;
    uint32_t frame_sizes; /* an offset among the values, or 0 */
    uint8_t flags;
};

static struct cursor seek(const struct table *table, uint64_t part, uint64_t offset)
{
    struct cursor cursor = table->all;
    cursor_skip(&cursor, part);
    cursor_skip(&cursor, offset);
    return cursor;
}

static bool open_table(struct table *table, const struct unwind_elf *elf)
{
    bool compressed;
    struct unwind_section section = unwind_elf_section(elf, ".gopclntab", &compressed);
    if (!section.bytes)
        section = unwind_elf_section(elf, ".data.rel.ro.gopclntab", &compressed);
    table->all = cursor_at(section.bytes, 0, section.size, elf->big_endian);

    struct cursor header = table->all;
    unsigned word = elf->word_size;
    table->magic = cursor_unsigned(&header, 4);
    cursor_skip(&header, 2);
    table->instruction_size = cursor_byte(&header);
    cursor_skip(&header, 1); /* the size of a pointer */
    table->function_count = cursor_unsigned(&header, word);
    cursor_skip(&header, word); /* the number of files */
    table->text_start = cursor_unsigned(&header, word);
    table->names = cursor_unsigned(&header, word);
    cursor_skip(&header, 2 * word); /* units and files */
    table->values = cursor_unsigned(&header, word);
    table->functions = cursor_unsigned(&header, word);
    if (!table->text_start) /* left to a relocation */
        table->text_start = unwind_elf_section(elf, ".text", &compressed).address;
    return !header.failed && (table->magic == MAGIC_1_18 || table->magic == MAGIC_1_20);
}

static bool read_function(const struct table *table, uint64_t index, struct function *function)
{
    struct cursor pair = seek(table, table->functions, 8 * index);
    function->start = table->text_start + cursor_unsigned(&pair, 4);
    struct cursor record = seek(table, table->functions, cursor_unsigned(&pair, 4));
    function->end = table->text_start + cursor_unsigned(&pair, 4);

    cursor_skip(&record, 4); /* its start again */
    function->name = seek(table, table->names, cursor_unsigned(&record, 4));
    cursor_skip(&record, 8); /* its arguments and deferred calls */
    function->frame_sizes = cursor_unsigned(&record, 4);
    cursor_skip(&record, (table->magic == MAGIC_1_18 ? 4 : 5) * 4 + 1); /* lines, and its kind */
    function->flags = cursor_byte(&record);
    return index < table->function_count && !pair.failed && !record.failed;
}

static bool is_named(const struct function *function, const char *wanted)
{
    const struct cursor *name = &function->name;
    size_t size = strlen(wanted) + 1;
    return size <= name->end - name->position &&
           memcmp(name->bytes + name->position, wanted, size) == 0;
}

/* False for an ordinary function. */
static bool classify(const struct function *function, enum unwind_landmark_kind *kind)
{
    static const struct {
        const char *name;
        uint8_t flags; /* which tell it from a wrapper of the same name */
        enum unwind_landmark_kind kind;
    } known[] = {
        {"runtime.goexit", 0, UNWIND_LANDMARK_ROOT},
        {"runtime.mstart", 0, UNWIND_LANDMARK_ROOT},
        {"runtime.rt0_go", 0, UNWIND_LANDMARK_ROOT},
        /* It parks the goroutine: the scheduler runs on nobody's behalf. */
        {"runtime.mcall", 0, UNWIND_LANDMARK_ROOT},
        /* These start at the top of the thread's own stack. If it is in use already, the first
         * jumps and so leaves no frame, and the second aborts. */
        {"runtime.systemstack", FLAG_WRITES_SP, UNWIND_LANDMARK_NEW_STACK},
        {"runtime.morestack", FLAG_WRITES_SP, UNWIND_LANDMARK_NEW_STACK},
        /* The one call that systemstack makes before it moves. */
        {"gosave_systemstack_switch", 0, UNWIND_LANDMARK_SWITCH},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        *kind = known[i].kind;
        if ((function->flags & known[i].flags) == known[i].flags &&
            is_named(function, known[i].name))
            return true;
    }
    *kind = UNWIND_LANDMARK_SWITCH;
    return function->flags & FLAG_WRITES_SP;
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
static void append_cie(struct buffer *out, bool x86_64)
{
    enum {
        MINUS_ONE = 0x7f,
        X86_64_RETURN = 16
    };
    const uint8_t x86[] = {1,
                           0,
                           1,
                           MINUS_ONE,
                           X86_64_RETURN,
                           CFA_DEF_CFA,
                           UNWIND_X86_64_SP,
                           8,
                           CFA_OFFSET | X86_64_RETURN,
                           8};
    const uint8_t arm[] = {1, 0, 1, MINUS_ONE, UNWIND_AARCH64_LR, CFA_DEF_CFA, UNWIND_AARCH64_SP,
                           0};
    AUTO_BUFFER struct buffer body = {0};
    buffer_append(&body, x86_64 ? x86 : arm, x86_64 ? sizeof(x86) : sizeof(arm));
    append_entry(out, UINT32_MAX, &body);
}

/* On arm64, Go saves the link register at the bottom of every frame that is not empty. */
static void append_row(struct buffer *out, bool x86_64, int64_t frame_size, uint64_t length)
{
    buffer_append_byte(out, CFA_DEF_CFA_OFFSET);
    buffer_append_varint(out, frame_size + (x86_64 ? 8 : 0));
    if (!x86_64) {
        buffer_append_byte(out, (frame_size > 0 ? CFA_OFFSET : CFA_RESTORE) | UNWIND_AARCH64_LR);
        if (frame_size > 0)
            buffer_append_varint(out, frame_size);
    }
    buffer_append_byte(out, CFA_ADVANCE_LOC4);
    append_number(out, length, 4);
}

/* The sizes are pairs of a zigzag difference and a number of instructions, from -1 until a 0. */
static void append_fde(struct buffer *out, const struct table *table,
                       const struct function *function, bool x86_64)
{
    AUTO_BUFFER struct buffer body = {0};
    append_number(&body, function->start, 8);
    append_number(&body, function->end - function->start, 8);
    struct cursor sizes = seek(table, table->values, function->frame_sizes);
    uint32_t frame_size = UINT32_MAX;
    for (uint32_t change; (change = cursor_uleb(&sizes));) {
        frame_size += change >> 1 ^ -(change & 1);
        append_row(&body, x86_64, (int32_t)frame_size,
                   cursor_uleb(&sizes) * table->instruction_size);
    }
    if (!sizes.failed)
        append_entry(out, 0, &body);
}

static void make_debug_frame(struct unwind_file *file, const struct table *table)
{
    struct unwind_module *module = &file->module;
    bool x86_64 = module->machine == UNWIND_X86_64;
    if (module->word_size != 8 || module->big_endian ||
        (!x86_64 && module->machine != UNWIND_AARCH64))
        return;
    struct buffer out = {0};
    append_cie(&out, x86_64);

    /* Real CFI is a fraction of the table. A damaged one can give every function a huge list. */
    struct function function;
    for (uint64_t i = 0, budget = 4 * table->all.end; read_function(table, i, &function); i++) {
        size_t before = out.size;
        if (function.frame_sizes)
            append_fde(&out, table, &function, x86_64);
        if (out.size > budget || (function.frame_sizes && out.size == before))
            break;
    }
    file->debug_frame = out.data;
    module->debug_frame = (struct unwind_section){.bytes = (uint8_t *)out.data, .size = out.size};
}

void unwind_read_go_table(struct unwind_file *file, const struct unwind_elf *elf)
{
    struct table table;
    if (!open_table(&table, elf))
        return;
    if (!file->module.debug_frame.size)
        make_debug_frame(file, &table);

    VEC(struct unwind_landmark) landmarks = {0};
    struct function function;
    for (uint64_t i = 0, previous_end = 0; read_function(&table, i, &function); i++) {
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
