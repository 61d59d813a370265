/* The functions of a Go program. The layout is that of pcHeader and _func in Go's runtime. */
#include "symbolizer/symbols/go.h"

#include <string.h>

#include "formats/elf/section.h"

#define MAGIC_GO_1_18 0xfffffff0
#define MAGIC_GO_1_20 0xfffffff1

/* The header is 8 bytes and then these words. */
enum header_word {
    FUNCTION_COUNT = 0,
    TEXT_START = 2,
    NAMES_OFFSET = 3,
    FUNCTIONS_OFFSET = 7,
    HEADER_WORDS,
};

/* An entry is the function's offset in the text, and that of its record. So is a record's start,
 * with the offset of its name in second place. One more entry gives the end of the last. */
enum {
    HEADER_START_BYTES = 8,
    FIELD_BYTES = 4,
    ENTRY_BYTES = 2 * FIELD_BYTES,
};

static uint64_t number_at(const struct elf_file *file, struct elf_bytes bytes, uint64_t offset,
                          size_t size)
{
    return offset < bytes.size && bytes.size - offset >= size
               ? elf_number(bytes.data + offset, size, file->big_endian)
               : 0;
}

static uint64_t header_word(const struct elf_file *file, struct elf_bytes bytes,
                            enum header_word word)
{
    return number_at(file, bytes, HEADER_START_BYTES + word * file->word_bytes, file->word_bytes);
}

bool go_add_functions(struct symbol_table *table, struct elf_file *file)
{
    struct elf_section *section = elf_file_section(file, ".gopclntab");
    struct elf_bytes bytes;
    error_free(elf_section_read(
        file, section ? section : elf_file_section(file, ".data.rel.ro.gopclntab"), &bytes));
    uint64_t magic = number_at(file, bytes, 0, FIELD_BYTES);
    uint64_t count = header_word(file, bytes, FUNCTION_COUNT);
    uint64_t text = header_word(file, bytes, TEXT_START);
    uint64_t names = header_word(file, bytes, NAMES_OFFSET);
    uint64_t entries = header_word(file, bytes, FUNCTIONS_OFFSET);
    /* Where the start is left to a relocation, it is known only if no C code was linked in. */
    const struct elf_section *code = elf_file_section(file, ".text");
    if (!text && code && !elf_file_section(file, ".init"))
        text = code->address;
    if ((magic != MAGIC_GO_1_18 && magic != MAGIC_GO_1_20) || !text ||
        count > bytes.size / ENTRY_BYTES)
        return false;

    for (uint64_t entry = entries; count--; entry += ENTRY_BYTES) {
        uint64_t record = entries + number_at(file, bytes, entry + FIELD_BYTES, FIELD_BYTES);
        uint64_t name = names + number_at(file, bytes, record + FIELD_BYTES, FIELD_BYTES);
        if (name < bytes.size && bytes.data[name] &&
            memchr(bytes.data + name, 0, bytes.size - name))
            symbol_table_add(table, (const char *)bytes.data + name,
                             text + number_at(file, bytes, entry, FIELD_BYTES),
                             text + number_at(file, bytes, entry + ENTRY_BYTES, FIELD_BYTES));
    }
    return true;
}
