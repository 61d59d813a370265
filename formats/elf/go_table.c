/* Reads .gopclntab. */
#include "formats/elf/go_table.h"

#define MAGIC_1_18     0xfffffff0
#define MAGIC_1_20     0xfffffff1
#define FLAG_WRITES_SP 2

/* For a table that leaves the start of Go's code blank. That code begins .text only if no C code
 * was linked in, which brings .init with it. Returns 0 if the start is unknown. */
static uint64_t find_text_start(const struct elf_image *image)
{
    struct elf_section section;
    if (elf_image_find_section(image, ".init", &section) ||
        !elf_image_find_section(image, ".text", &section))
        return 0;
    return section.address;
}

bool go_table_init(struct go_table *table, const struct elf_image *image)
{
    struct elf_section section;
    if (!elf_image_find_section(image, ".gopclntab", &section) &&
        !elf_image_find_section(image, ".data.rel.ro.gopclntab", &section))
        return false;
    struct elf_bytes bytes = elf_image_section_bytes(image, &section);
    table->all = cursor_at(bytes.data, bytes.size, 0, image->header.big_endian);

    struct cursor header = table->all;
    size_t word = image->header.word_bytes;
    table->magic = (uint32_t)cursor_number(&header, 4);
    cursor_skip(&header, 2); /* padding */
    table->instruction_bytes = cursor_byte(&header);
    cursor_skip(&header, 1); /* the size of a pointer */
    table->function_count = cursor_number(&header, word);
    cursor_skip(&header, word); /* the number of files */
    table->text_start = cursor_number(&header, word);
    table->names_offset = cursor_number(&header, word);
    cursor_skip(&header, 2 * word); /* the offsets of units and of files */
    table->values_offset = cursor_number(&header, word);
    table->functions_offset = cursor_number(&header, word);
    if (header.failed || (table->magic != MAGIC_1_18 && table->magic != MAGIC_1_20))
        return false;
    if (!table->text_start)
        table->text_start = find_text_start(image);
    return table->text_start && table->function_count <= bytes.size / 8;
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
