/* Reads .gopclntab. */
#include "formats/elf/go_table.h"

#define MAGIC_1_18     0xfffffff0
#define MAGIC_1_20     0xfffffff1
#define FLAG_WRITES_SP 2

enum {
    TEXT_WORD_IN_MODULE = 22,
    TABLE_ALIGNMENT = 8,
};

static struct cursor cursor_of(const struct elf_image *image, struct elf_bytes bytes, size_t offset)
{
    return cursor_at(bytes.data, bytes.size, offset, image->header.big_endian);
}

static struct elf_bytes bytes_of(const struct elf_image *image, const char *name)
{
    struct elf_section section;
    return elf_image_find_section(image, name, &section) ? elf_image_section_bytes(image, &section)
                                                         : (struct elf_bytes){0};
}

/* Some linkers leave a pointer blank, and give its value only in its relocation. */
static uint64_t pointer_at(const struct elf_image *image, struct elf_bytes bytes, size_t offset)
{
    size_t word = image->header.word_bytes;
    struct cursor place = cursor_of(image, bytes, offset);
    uint64_t value = cursor_number(&place, word);
    struct cursor entry = cursor_of(image, bytes_of(image, ".rela.dyn"), 0);
    while (!value && !place.failed && cursor_left(&entry) >= 3 * word) {
        uint64_t address = cursor_number(&entry, word);
        cursor_skip(&entry, word);
        uint64_t addend = cursor_number(&entry, word);
        value = address == bytes.address + offset ? addend : 0;
    }
    return value;
}

/* Since Go 1.26 only the runtime's description of the module says where Go's code starts. It begins
 * .text only if no C code was linked in, which brings .init with it. Returns 0 if it is unknown. */
static uint64_t find_text_start(const struct elf_image *image)
{
    uint64_t start = pointer_at(image, bytes_of(image, ".go.module"),
                                (size_t)TEXT_WORD_IN_MODULE * image->header.word_bytes);
    return start || bytes_of(image, ".init").size ? start : bytes_of(image, ".text").address;
}

static bool parse_header(struct go_table *table, const struct elf_image *image,
                         struct elf_bytes bytes)
{
    struct cursor header = table->all = cursor_of(image, bytes, 0);
    size_t word = image->header.word_bytes;
    table->magic = (uint32_t)cursor_number(&header, 4);
    if ((table->magic != MAGIC_1_18 && table->magic != MAGIC_1_20) || cursor_number(&header, 2))
        return false;
    table->instruction_bytes = cursor_byte(&header);
    size_t pointer_bytes = cursor_byte(&header);
    table->function_count = cursor_number(&header, word);
    cursor_skip(&header, 2 * word); /* the number of files, and the start of the code */
    table->names_offset = cursor_number(&header, word);
    cursor_skip(&header, 2 * word); /* the offsets of units and of files */
    table->values_offset = cursor_number(&header, word);
    table->functions_offset = cursor_number(&header, word);
    return !header.failed && pointer_bytes == word && table->function_count <= bytes.size / 8 &&
           table->names_offset < table->values_offset &&
           table->values_offset < table->functions_offset && table->functions_offset < bytes.size;
}

/* In a position-independent program with C code, the system's linker merges it with other data. */
static struct elf_bytes find_table(struct go_table *table, const struct elf_image *image)
{
    struct elf_bytes bytes = bytes_of(image, ".gopclntab");
    if (!bytes.size)
        bytes = bytes_of(image, ".data.rel.ro.gopclntab");
    if (bytes.size || !bytes_of(image, ".go.buildinfo").size)
        return bytes;
    bytes = bytes_of(image, ".data.rel.ro");
    while (bytes.size > TABLE_ALIGNMENT && !parse_header(table, image, bytes))
        bytes = (struct elf_bytes){bytes.data + TABLE_ALIGNMENT, bytes.size - TABLE_ALIGNMENT,
                                   bytes.address + TABLE_ALIGNMENT};
    return bytes;
}

bool go_table_init(struct go_table *table, const struct elf_image *image)
{
    struct elf_bytes bytes = find_table(table, image);
    if (!parse_header(table, image, bytes))
        return false;
    table->text_start = pointer_at(image, bytes, 8 + 2 * (size_t)image->header.word_bytes);
    if (!table->text_start)
        table->text_start = find_text_start(image);
    return table->text_start;
}

static struct cursor seek(const struct go_table *table, uint64_t part, uint64_t offset)
{
    struct cursor cursor = table->all;
    cursor_skip(&cursor, part);
    cursor_skip(&cursor, offset);
    return cursor;
}

bool go_table_function(const struct go_table *table, uint64_t index, struct go_function *function)
{
    /* An entry is a function's start and the offset of its record. One more ends the last. */
    struct cursor entry = seek(table, table->functions_offset, 8 * index);
    function->start = table->text_start + cursor_number(&entry, 4);
    struct cursor record = seek(table, table->functions_offset, cursor_number(&entry, 4));
    function->end = table->text_start + cursor_number(&entry, 4);

    cursor_skip(&record, 4); /* its start again */
    function->name = seek(table, table->names_offset, cursor_number(&record, 4));
    function->name.failed |= record.failed;
    cursor_skip(&record, 8); /* its arguments and deferred calls */
    uint64_t frame_sizes = cursor_number(&record, 4);
    function->has_frame_sizes = frame_sizes;
    function->frame_sizes = seek(table, table->values_offset, frame_sizes);
    cursor_skip(&record, (table->magic == MAGIC_1_18 ? 4 : 5) * 4 + 1); /* lines, and its kind */
    function->writes_sp = cursor_byte(&record) & FLAG_WRITES_SP;
    function->frame_sizes.failed |= record.failed;
    return index < table->function_count && !entry.failed;
}
