/* Parses the headers of an ELF file. */
#include "formats/elf/freestanding/image.h"

enum {
    IDENTITY_BYTES = 16,
    CLASS_32 = 1,
    CLASS_64 = 2,
    ORDER_LITTLE = 1,
    ORDER_BIG = 2,
    INDEX_IS_IN_SECTION_0 = 0xffff,
};

enum elf_verdict elf_header_parse(struct elf_header *header, const void *bytes, size_t size)
{
    struct cursor cursor = cursor_over(bytes, size);
    struct cursor identity = cursor_take(&cursor, IDENTITY_BYTES);
    bool has_magic = cursor_match(&identity, "\177ELF", 4);
    uint8_t class = cursor_byte(&identity), order = cursor_byte(&identity);
    *header = (struct elf_header){.word_bytes = class == CLASS_64 ? 8 : 4,
                                  .big_endian = order == ORDER_BIG};
    if (!has_magic || (class != CLASS_32 && class != CLASS_64) ||
        (order != ORDER_LITTLE && order != ORDER_BIG))
        return ELF_NOT_ELF;

    cursor.big_endian = header->big_endian;
    header->type = (uint16_t)cursor_number(&cursor, 2);
    header->machine = (uint16_t)cursor_number(&cursor, 2);
    cursor_skip(&cursor, 4); /* the version */
    header->entry = cursor_number(&cursor, header->word_bytes);
    header->segments_offset = cursor_number(&cursor, header->word_bytes);
    header->sections_offset = cursor_number(&cursor, header->word_bytes);
    header->flags = (uint32_t)cursor_number(&cursor, 4);
    cursor_skip(&cursor, 2); /* the size of this header */
    bool segments_fit = cursor_number(&cursor, 2) == elf_segment_entry_bytes(header);
    header->segment_count = cursor_number(&cursor, 2);
    bool sections_fit = cursor_number(&cursor, 2) == elf_section_entry_bytes(header);
    header->section_count = cursor_number(&cursor, 2);
    header->names_section = cursor_number(&cursor, 2);

    header->sections_damaged = header->sections_offset && !sections_fit;
    if (!header->sections_offset || !sections_fit)
        header->sections_offset = header->section_count = 0;
    return cursor.failed || (header->segment_count && !segments_fit) ? ELF_DAMAGED : ELF_SOUND;
}

void elf_header_extend(struct elf_header *header, const struct elf_section *first)
{
    if (!header->section_count)
        header->section_count = first->size;
    if (header->names_section == INDEX_IS_IN_SECTION_0)
        header->names_section = first->link;
}

struct elf_section elf_section_parse(const struct elf_header *header, const uint8_t *entry)
{
    size_t word = header->word_bytes;
    bool big = header->big_endian;
    return (struct elf_section){
        .name = "",
        .name_offset = (uint32_t)bytes_number(entry, 4, big),
        .type = (uint32_t)bytes_number(entry + 4, 4, big),
        .flags = bytes_number(entry + 8, word, big),
        .address = bytes_number(entry + 8 + word, word, big),
        .offset = bytes_number(entry + 8 + 2 * word, word, big),
        .size = bytes_number(entry + 8 + 3 * word, word, big),
        .link = (uint32_t)bytes_number(entry + 8 + 4 * word, 4, big),
        .info = (uint32_t)bytes_number(entry + 12 + 4 * word, 4, big),
        .alignment = bytes_number(entry + 16 + 4 * word, word, big),
    };
}

bool elf_image_init(struct elf_image *image, const void *bytes, size_t size)
{
    struct elf_header *header = &image->header;
    *image = (struct elf_image){.bytes = bytes, .size = size};
    if (elf_header_parse(header, bytes, size) != ELF_SOUND)
        return false;
    const uint8_t *entry =
        elf_image_bytes(image, header->sections_offset, elf_section_entry_bytes(header));
    if (header->sections_offset && entry) {
        struct elf_section first = elf_section_parse(header, entry);
        elf_header_extend(header, &first);
    }
    return true;
}

bool elf_image_section(const struct elf_image *image, uint64_t index, struct elf_section *section)
{
    const struct elf_header *header = &image->header;
    size_t step = elf_section_entry_bytes(header);
    const uint8_t *table = elf_image_bytes(image, header->sections_offset, (index + 1) * step);
    if (index >= header->section_count || !table)
        return false;
    *section = elf_section_parse(header, table + index * step);
    return true;
}

struct elf_bytes elf_image_section_bytes(const struct elf_image *image,
                                         const struct elf_section *section)
{
    const uint8_t *data = elf_image_bytes(image, section->offset, section->size);
    if (!data || section->type == ELF_SECTION_NO_BITS)
        return (struct elf_bytes){0};
    return (struct elf_bytes){data, section->size, section->address};
}

static bool name_is(struct elf_bytes names, size_t offset, const char *name)
{
    for (; offset < names.size && names.data[offset] == (uint8_t)*name; offset++, name++) {
        if (!*name)
            return true;
    }
    return false;
}

bool elf_image_find_section(const struct elf_image *image, const char *name,
                            struct elf_section *section)
{
    if (!elf_image_section(image, image->header.names_section, section))
        return false;
    struct elf_bytes names = elf_image_section_bytes(image, section);
    for (uint64_t i = 1; elf_image_section(image, i, section); i++) {
        if (name_is(names, section->name_offset, name)) {
            section->name = name;
            return true;
        }
    }
    return false;
}
