/* Where things are in an ELF file: from offsets to addresses, and from addresses to bytes. */
#include "formats/elf/file.h"

#include <string.h>

const struct elf_segment *elf_file_segment(const struct elf_file *file, uint32_t type)
{
    VEC_FOREACH(segment, &file->segments)
        if (segment->type == type)
            return segment;
    return NULL;
}

struct elf_section *elf_file_section(const struct elf_file *file, const char *name)
{
    VEC_FOREACH(section, &file->sections)
        if (strcmp(section->name, name) == 0)
            return section;
    return NULL;
}

bool elf_file_offset_to_address(const struct elf_file *file, uint64_t offset, uint64_t *address)
{
    return elf_file_mapping_address(file, offset, 1, true, address);
}

bool elf_file_mapping_address(const struct elf_file *file, uint64_t offset, uint64_t size,
                              bool executable, uint64_t *address)
{
    const struct elf_segment *best = NULL;
    bool best_fits = false;
    uint64_t best_overlap = 0;
    VEC_FOREACH(segment, &file->segments) {
        uint64_t start = MAX_OF(offset, segment->offset);
        uint64_t end = MIN_OF(offset + size, segment->offset + segment->file_bytes);
        if (segment->type != PT_LOAD || start >= end)
            continue;
        bool fits = !!(segment->flags & PF_X) == executable;
        if (fits > best_fits || (fits == best_fits && end - start > best_overlap)) {
            best = segment;
            best_fits = fits;
            best_overlap = end - start;
        }
    }
    if (best)
        *address = best->address - best->offset + offset;
    return best;
}

struct elf_bytes elf_file_bytes_at(struct elf_file *file, uint64_t address, uint64_t size)
{
    /* The program headers of a separate debug file still describe the code that it lacks. */
    VEC_FOREACH(section, &file->sections)
        if (section->type == SHT_NOBITS && (section->flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC &&
            address - section->address < section->size)
            return (struct elf_bytes){0};
    VEC_FOREACH(segment, &file->segments) {
        uint64_t within = address - segment->address;
        if (segment->type != PT_LOAD || within >= segment->file_bytes)
            continue;
        size = MIN_OF(size, segment->file_bytes - within);
        const uint8_t *data = size ? elf_file_bytes(file, segment->offset + within, size) : NULL;
        return data ? (struct elf_bytes){data, size, address} : (struct elf_bytes){0};
    }
    return (struct elf_bytes){0};
}
