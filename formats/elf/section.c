/* The contents of ELF sections, decompressed on first use. */
#include "formats/elf/section.h"

#include <string.h>

#include "base/text.h"
#include "formats/elf/compression.h"

static struct elf_compressed parse_compressed(const struct elf_file *file,
                                              const struct elf_section *section,
                                              const uint8_t *bytes, size_t size)
{
    struct cursor stored = cursor_at(bytes, bytes ? size : 0, 0, file->big_endian);
    return elf_compressed_parse(section, stored, file->word_bytes);
}

static struct error *load(struct elf_file *file, struct elf_section *section)
{
    uint64_t size = section->size;
    const uint8_t *bytes = elf_file_bytes(file, section->offset, size);
    if (!bytes)
        return error_new("section %s lies outside the file", section->name);
    if (elf_section_is_compressed(section)) {
        struct elf_compressed compressed = parse_compressed(file, section, bytes, size);
        if (compressed.method == ELF_COMPRESSION_UNKNOWN)
            return error_new("section %s has an unknown compression", section->name);
        size = compressed.expanded_size;
        bytes = section->expanded = elf_compressed_expand(&compressed);
        if (!bytes)
            return error_new("section %s cannot be decompressed", section->name);
    }
    section->contents = (struct elf_bytes){bytes, size, section->address};
    return NULL;
}

struct error *elf_section_read(struct elf_file *file, struct elf_section *section,
                               struct elf_bytes *contents)
{
    *contents = (struct elf_bytes){0};
    if (!section || section->type == SHT_NOBITS || !section->size)
        return NULL;
    if (!section->contents.data)
        TRY(load(file, section));
    *contents = section->contents;
    return NULL;
}

uint64_t elf_section_size(struct elf_file *file, const struct elf_section *section)
{
    if (section->type == SHT_NOBITS)
        return 0;
    if (!elf_section_is_compressed(section))
        return section->size;
    size_t size = MIN_OF(section->size, ELF_MAX_COMPRESSION_HEADER_BYTES);
    const uint8_t *header = elf_file_bytes(file, section->offset, size);
    return parse_compressed(file, section, header, size).expanded_size;
}

struct elf_section *elf_file_debug_section(const struct elf_file *file, const char *name)
{
    VEC_FOREACH(section, &file->sections) {
        const char *rest = section->name + (section->name[0] == '.');
        rest += *rest == 'z';
        if (text_starts_with(rest, "debug_") && strcmp(rest + strlen("debug_"), name) == 0 &&
            section->type != SHT_NOBITS && section->size)
            return section;
    }
    return NULL;
}
