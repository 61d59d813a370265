/* The headers of an ELF file of any class and byte order. This is their only parser: file.h builds
 * on it. Needs no libc and allocates nothing, so it may run in a signal handler. */
#ifndef FORMATS_ELF_IMAGE_H
#define FORMATS_ELF_IMAGE_H

#include "base/cursor.h"

/* ELF's numbers, for code that has no <elf.h>. */
enum {
    ELF_SEGMENT_LOAD = 1,
    ELF_SEGMENT_DYNAMIC = 2,
    ELF_SEGMENT_EH_FRAME_HDR = 0x6474e550,
    ELF_SEGMENT_IS_EXECUTABLE = 1,
    ELF_SEGMENT_IS_READABLE = 4,
    ELF_SECTION_NO_BITS = 8,
    ELF_SECTION_IS_COMPRESSED = 0x800,
    ELF_MAX_HEADER_BYTES = 64,
};

/* Bytes, and the address that the file gives the first of them. Empty if there are none. */
struct elf_bytes {
    const uint8_t *data;
    size_t size;
    uint64_t address;
};

struct elf_header {
    uint8_t word_bytes;
    bool big_endian;
    uint16_t type, machine;
    uint32_t flags;
    uint64_t entry;
    uint64_t segments_offset, segment_count;
    uint64_t sections_offset, section_count, names_section;
    bool sections_damaged; /* their headers have the wrong size, so none is counted */
};

struct elf_segment {
    uint32_t type, flags;
    uint64_t offset, address, load_address, file_bytes, memory_bytes, alignment;
};

struct elf_section {
    const char *name; /* never NULL */
    uint32_t name_offset, type, link, info;
    uint64_t flags, address, offset, size, alignment;

    /* Private to formats/elf/section.h. */
    struct elf_bytes contents;
    void *expanded;
};

enum elf_verdict {
    ELF_SOUND,
    ELF_NOT_ELF,
    ELF_DAMAGED, /* what could be read is filled in */
};

/* `bytes` are the first of the file. ELF_MAX_HEADER_BYTES are enough. */
enum elf_verdict elf_header_parse(struct elf_header *header, const void *bytes, size_t size);

/* Fills in the numbers that were too large for the header, and so are kept in section 0. */
void elf_header_extend(struct elf_header *header, const struct elf_section *first);

/* The size of one entry of each table. */
static inline size_t elf_segment_entry_bytes(const struct elf_header *header)
{
    return header->word_bytes == 8 ? 56 : 32;
}

static inline size_t elf_section_entry_bytes(const struct elf_header *header)
{
    return header->word_bytes == 8 ? 64 : 40;
}

/* `entry` is a whole entry of its table. A section's name is left empty. */
struct elf_section elf_section_parse(const struct elf_header *header, const uint8_t *entry);

/* Inlined, because the signal handler reads a few fields of each segment at every sample. */
static inline __attribute__((always_inline)) struct elf_segment
elf_segment_parse(const struct elf_header *header, const uint8_t *entry)
{
    size_t word = header->word_bytes;
    bool big = header->big_endian;
    return (struct elf_segment){
        .type = (uint32_t)bytes_number(entry, 4, big),
        .flags = (uint32_t)bytes_number(entry + (word == 8 ? 4 : 24), 4, big),
        .offset = bytes_number(entry + word, word, big),
        .address = bytes_number(entry + 2 * word, word, big),
        .load_address = bytes_number(entry + 3 * word, word, big),
        .file_bytes = bytes_number(entry + 4 * word, word, big),
        .memory_bytes = bytes_number(entry + 5 * word, word, big),
        .alignment = bytes_number(entry + (word == 8 ? 48 : 28), word, big),
    };
}

/* A file in memory, whose bytes the caller keeps alive. Nothing outside them is ever read. */
struct elf_image {
    const uint8_t *bytes;
    size_t size;
    struct elf_header header;
};

/* False if it is no ELF file, or its header is damaged. */
bool elf_image_init(struct elf_image *image, const void *bytes, size_t size);

/* An image of nothing but the program headers of an object that is loaded in this process. */
static inline struct elf_image elf_image_of_own_segments(const void *program_headers, size_t count)
{
    struct elf_header header = {.word_bytes = sizeof(void *),
                                .big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__,
                                .segment_count = count};
    return (struct elf_image){program_headers, count * elf_segment_entry_bytes(&header), header};
}

/* NULL unless all of them are in the image. */
static inline const uint8_t *elf_image_bytes(const struct elf_image *image, uint64_t offset,
                                             uint64_t size)
{
    return offset <= image->size && size <= image->size - offset ? image->bytes + offset : NULL;
}

/* Both are false past the end of their table. */
static inline __attribute__((always_inline)) bool
elf_image_segment(const struct elf_image *image, uint64_t index, struct elf_segment *segment)
{
    const struct elf_header *header = &image->header;
    size_t step = elf_segment_entry_bytes(header);
    const uint8_t *table = elf_image_bytes(image, header->segments_offset, (index + 1) * step);
    if (index >= header->segment_count || !table)
        return false;
    *segment = elf_segment_parse(header, table + index * step);
    return true;
}

bool elf_image_section(const struct elf_image *image, uint64_t index, struct elf_section *section);

/* The first section of that name. `section->name` becomes `name`. */
bool elf_image_find_section(const struct elf_image *image, const char *name,
                            struct elf_section *section);

/* A section's bytes as the file has them, which may be compressed. */
struct elf_bytes elf_image_section_bytes(const struct elf_image *image,
                                         const struct elf_section *section);

#endif
