/* The contents of ELF sections, decompressed on first use. */
#include "formats/elf/section.h"

#include <libdeflate.h>
#include <string.h>
#include <zstd.h>

#include "base/cleanup.h"
#include "base/text.h"

enum compression {
    COMPRESSION_NONE = 0,
    COMPRESSION_ZLIB = 1, /* these two are ELF's own numbers */
    COMPRESSION_ZSTD = 2,
    COMPRESSION_UNKNOWN,
};

enum {
    ZDEBUG_HEADER_BYTES = 12, /* "ZLIB" and a big-endian size */
    /* No stream of either format expands more than this: zstd's 128 KiB from a block of 4 bytes. */
    MAX_EXPANSION = 1 << 15,
};

struct packing {
    enum compression compression;
    size_t header_bytes;
    uint64_t size;
};

static struct packing read_packing(struct elf_file *file, const struct elf_section *section)
{
    bool standard = section->flags & SHF_COMPRESSED;
    if (!standard && !text_starts_with(section->name, ".zdebug_"))
        return (struct packing){COMPRESSION_NONE, 0, section->size};

    size_t header_bytes = standard ? ELF_SIZE(file, Chdr) : ZDEBUG_HEADER_BYTES;
    const uint8_t *header = elf_file_bytes(file, section->offset, header_bytes);
    struct packing packing = {COMPRESSION_UNKNOWN, header_bytes, 0};
    if (!header || section->size < header_bytes)
        return packing;
    uint64_t type = standard ? ELF_FIELD(file, header, Chdr, ch_type) : !memcmp(header, "ZLIB", 4);
    packing.size =
        standard ? ELF_FIELD(file, header, Chdr, ch_size) : elf_number(header + 4, 8, true);
    if ((type == COMPRESSION_ZLIB || type == COMPRESSION_ZSTD) &&
        packing.size / MAX_EXPANSION <= section->size)
        packing.compression = (enum compression)type;
    return packing;
}

static bool expand(const struct packing *packing, const uint8_t *in, size_t size, uint8_t *out)
{
    if (packing->compression == COMPRESSION_ZSTD)
        return ZSTD_decompress(out, packing->size, in, size) == packing->size;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool whole = inflater && libdeflate_zlib_decompress(inflater, in, size, out, packing->size,
                                                        NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return whole;
}

static struct error *load(struct elf_file *file, struct elf_section *section)
{
    struct packing packing = read_packing(file, section);
    const uint8_t *bytes = elf_file_bytes(file, section->offset, section->size);
    if (!bytes)
        return error_new("section %s lies outside the file", section->name);
    if (packing.compression == COMPRESSION_UNKNOWN)
        return error_new("section %s has an unknown compression", section->name);
    if (packing.compression != COMPRESSION_NONE) {
        /* The size is only a claim, so failing to get that much is the file's fault. */
        AUTO_FREE uint8_t *expanded = malloc(packing.size + 1);
        if (!expanded || !expand(&packing, bytes + packing.header_bytes,
                                 section->size - packing.header_bytes, expanded))
            return error_new("section %s cannot be decompressed", section->name);
        bytes = section->expanded = TAKE(expanded);
    }
    section->contents = (struct elf_bytes){bytes, packing.size, section->address};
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
    return section->type == SHT_NOBITS ? 0 : read_packing(file, section).size;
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

struct elf_bytes elf_file_debug_frame(struct elf_file *file)
{
    struct elf_bytes frames;
    error_free(elf_section_read(file, elf_file_debug_section(file, "frame"), &frames));
    return frames;
}
