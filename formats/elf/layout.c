/* Where things are in an ELF file: from offsets to addresses, and from addresses to bytes. */
#include "formats/elf/file.h"

#include <string.h>

/* How .eh_frame_hdr begins as every linker writes it: a version, the encoding of the pointer to
 * .eh_frame (4 signed bytes, relative to itself), two more encodings, and that pointer. */
enum {
    EH_HEADER_VERSION = 1,
    EH_POINTER_PCREL_SDATA4 = 0x1b,
    EH_POINTER_OFFSET = 4,
    EH_POINTER_BYTES = 4,
};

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

static struct elf_bytes bytes_of(struct elf_file *file, uint64_t offset, uint64_t size,
                                 uint64_t address)
{
    const uint8_t *data = size ? elf_file_bytes(file, offset, size) : NULL;
    return data ? (struct elf_bytes){data, size, address} : (struct elf_bytes){0};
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
        if (segment->type == PT_LOAD && within < segment->file_bytes)
            return bytes_of(file, segment->offset + within,
                            MIN_OF(size, segment->file_bytes - within), address);
    }
    return (struct elf_bytes){0};
}

void elf_file_eh_frame(struct elf_file *file, struct elf_bytes *frames, struct elf_bytes *header)
{
    *frames = *header = (struct elf_bytes){0};
    const struct elf_segment *segment = elf_file_segment(file, PT_GNU_EH_FRAME);
    if (segment)
        *header = elf_file_bytes_at(file, segment->address, segment->file_bytes);

    const struct elf_section *section = elf_file_section(file, ".eh_frame");
    if (section) {
        if (section->type != SHT_NOBITS)
            *frames = bytes_of(file, section->offset, section->size, section->address);
    } else if (header->size >= EH_POINTER_OFFSET + EH_POINTER_BYTES &&
               header->data[0] == EH_HEADER_VERSION && header->data[1] == EH_POINTER_PCREL_SDATA4) {
        int64_t distance = (int32_t)elf_number(header->data + EH_POINTER_OFFSET, EH_POINTER_BYTES,
                                               file->big_endian);
        *frames = elf_file_bytes_at(file, header->address + EH_POINTER_OFFSET + (uint64_t)distance,
                                    UINT64_MAX);
    }
}
