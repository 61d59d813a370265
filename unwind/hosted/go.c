/* Reads .gopclntab. On x86-64, Go's CFI marks neither where a stack begins nor where the runtime
 * moves to another, and would lead a walk on into stale memory at both. */
#include "unwind/hosted/go.h"

#include <string.h>

#include "base/vec.h"
#include "unwind/freestanding/cursor.h"

#define MAGIC_1_18     0xfffffff0
#define MAGIC_1_20     0xfffffff1
#define FLAG_WRITES_SP 2

struct table {
    struct cursor all;
    uint32_t magic;
    uint64_t function_count, text_start;
    uint64_t names, functions; /* offsets */
};

struct function {
    uint64_t start, end;
    struct cursor name;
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
    cursor_skip(&header, 4); /* padding, and the sizes of an instruction and a pointer */
    table->function_count = cursor_unsigned(&header, word);
    cursor_skip(&header, word); /* the number of files */
    table->text_start = cursor_unsigned(&header, word);
    table->names = cursor_unsigned(&header, word);
    cursor_skip(&header, 3 * word); /* units, files, and values by PC */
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
    cursor_skip(&record, (table->magic == MAGIC_1_18 ? 7 : 8) * 4 + 1);
    function->flags = cursor_byte(&record);
    return index < table->function_count && !pair.failed && !record.failed;
}

/* mcall is among them because it parks the goroutine: the scheduler runs on nobody's behalf. */
static bool is_root(const struct function *function)
{
    static const char *const roots[] = {"runtime.goexit", "runtime.mstart", "runtime.rt0_go",
                                        "runtime.mcall"};
    const struct cursor *name = &function->name;
    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        size_t size = strlen(roots[i]) + 1;
        if (size <= name->end - name->position &&
            memcmp(name->bytes + name->position, roots[i], size) == 0)
            return true;
    }
    return false;
}

void unwind_read_go_table(struct unwind_file *file, const struct unwind_elf *elf)
{
    struct table table;
    if (!open_table(&table, elf))
        return;
    VEC(struct unwind_landmark) landmarks = {0};
    struct function function;
    for (uint64_t i = 0, previous_end = 0; read_function(&table, i, &function); i++) {
        if (function.start < previous_end || function.end < function.start)
            break;
        previous_end = function.end;
        bool root = is_root(&function);
        if (root || (function.flags & FLAG_WRITES_SP))
            VEC_PUSH(&landmarks, (struct unwind_landmark){function.start, function.end, root});
    }
    file->module.landmarks = file->landmarks = landmarks.items;
    file->module.landmark_count = landmarks.count;
}
