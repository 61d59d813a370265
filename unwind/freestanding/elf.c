/* Reads ELF headers of any class and byte order. */
#include "unwind/freestanding/elf.h"

#include "unwind/freestanding/cursor.h"

enum {
    IDENT_SIZE = 16,
    IDENT_CLASS = 4,
    IDENT_DATA = 5,
    CLASS_32 = 1,
    CLASS_64 = 2,
    DATA_BIG_ENDIAN = 2,
    SECTION_NO_BITS = 8,
    SECTION_COMPRESSED = 0x800,
    INDEX_ESCAPE = 0xffff,
};

struct section_header {
    uint32_t name, type, link;
    uint64_t flags, address, offset, size;
};

static struct cursor table_entry(const struct unwind_elf *elf, uint64_t table, uint64_t offset)
{
    struct cursor cursor = cursor_at(elf->bytes, table, elf->size, elf->big_endian);
    cursor_skip(&cursor, offset);
    return cursor;
}

static bool read_section_header(const struct unwind_elf *elf, uint64_t index,
                                struct section_header *header)
{
    unsigned word = elf->word_size;
    struct cursor cursor = table_entry(elf, elf->sections_offset, index * (word == 8 ? 64 : 40));
    header->name = cursor_unsigned(&cursor, 4);
    header->type = cursor_unsigned(&cursor, 4);
    header->flags = cursor_unsigned(&cursor, word);
    header->address = cursor_unsigned(&cursor, word);
    header->offset = cursor_unsigned(&cursor, word);
    header->size = cursor_unsigned(&cursor, word);
    header->link = cursor_unsigned(&cursor, 4);
    return !cursor.failed;
}

bool unwind_elf_init(struct unwind_elf *elf, const void *bytes, size_t size)
{
    const uint8_t *ident = bytes;
    if (size < IDENT_SIZE || ident[0] != 0x7f || ident[1] != 'E' || ident[2] != 'L' ||
        ident[3] != 'F' || (ident[IDENT_CLASS] != CLASS_32 && ident[IDENT_CLASS] != CLASS_64))
        return false;
    *elf = (struct unwind_elf){
        .bytes = bytes,
        .size = size,
        .word_size = ident[IDENT_CLASS] == CLASS_64 ? 8 : 4,
        .big_endian = ident[IDENT_DATA] == DATA_BIG_ENDIAN,
    };
    struct cursor cursor = cursor_at(bytes, IDENT_SIZE + 2, size, elf->big_endian);
    elf->machine = cursor_unsigned(&cursor, 2);
    cursor_skip(&cursor, 4); /* e_version */
    elf->entry = cursor_unsigned(&cursor, elf->word_size);
    elf->segments_offset = cursor_unsigned(&cursor, elf->word_size);
    elf->sections_offset = cursor_unsigned(&cursor, elf->word_size);
    cursor_skip(&cursor, 8); /* e_flags, e_ehsize, e_phentsize */
    elf->segment_count = cursor_unsigned(&cursor, 2);
    cursor_skip(&cursor, 2); /* e_shentsize */
    elf->section_count = cursor_unsigned(&cursor, 2);
    elf->names_section = cursor_unsigned(&cursor, 2);

    /* Numbers too large for the header are kept in the first section's. */
    struct section_header first;
    if (elf->sections_offset && read_section_header(elf, 0, &first)) {
        if (elf->section_count == 0)
            elf->section_count = first.size;
        if (elf->names_section == INDEX_ESCAPE)
            elf->names_section = first.link;
    }
    return !cursor.failed;
}

static struct unwind_section contents(const struct unwind_elf *elf,
                                      const struct section_header *header)
{
    if (header->type == SECTION_NO_BITS || header->offset > elf->size ||
        header->size > elf->size - header->offset)
        return (struct unwind_section){0};
    return (struct unwind_section){elf->bytes + header->offset, header->size, header->address};
}

static bool name_is(const struct unwind_section *names, size_t offset, const char *name)
{
    for (; offset < names->size && names->bytes[offset] == (uint8_t)*name; offset++, name++) {
        if (!*name)
            return true;
    }
    return false;
}

struct unwind_section unwind_elf_section(const struct unwind_elf *elf, const char *name,
                                         bool *compressed)
{
    struct section_header header;
    *compressed = false;
    if (!read_section_header(elf, elf->names_section, &header))
        return (struct unwind_section){0};
    struct unwind_section names = contents(elf, &header);
    for (uint64_t i = 1; i < elf->section_count && read_section_header(elf, i, &header); i++) {
        if (name_is(&names, header.name, name)) {
            *compressed = header.flags & SECTION_COMPRESSED;
            return contents(elf, &header);
        }
    }
    return (struct unwind_section){0};
}

bool unwind_elf_segment(const struct unwind_elf *elf, uint64_t index,
                        struct unwind_segment *segment)
{
    unsigned word = elf->word_size;
    struct cursor cursor = table_entry(elf, elf->segments_offset, index * (word == 8 ? 56 : 32));
    segment->type = cursor_unsigned(&cursor, 4);
    if (word == 8)
        segment->flags = cursor_unsigned(&cursor, 4);
    segment->offset = cursor_unsigned(&cursor, word);
    segment->address = cursor_unsigned(&cursor, word);
    cursor_skip(&cursor, word); /* p_paddr */
    segment->file_size = cursor_unsigned(&cursor, word);
    cursor_skip(&cursor, word); /* p_memsz */
    if (word == 4)
        segment->flags = cursor_unsigned(&cursor, 4);
    return index < elf->segment_count && !cursor.failed;
}
