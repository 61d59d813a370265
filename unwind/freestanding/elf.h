/* The little of ELF that finding unwind tables takes, without libelf, which allocates. */
#ifndef UNWIND_FREESTANDING_ELF_H
#define UNWIND_FREESTANDING_ELF_H

#include "unwind/freestanding/module.h"

struct unwind_elf {
    const uint8_t *bytes;
    size_t size;
    uint8_t word_size;
    bool big_endian;
    uint16_t machine;
    uint64_t entry;
    uint64_t segments_offset, segment_count;
    uint64_t sections_offset, section_count, names_section;
};

bool unwind_elf_init(struct unwind_elf *elf, const void *bytes, size_t size);

/* Empty if the file lacks the section or its bytes. `compressed` is the SHF_COMPRESSED flag. */
struct unwind_section unwind_elf_section(const struct unwind_elf *elf, const char *name,
                                         bool *compressed);

struct unwind_segment {
    uint32_t type, flags;
    uint64_t offset, address, file_size;
};

bool unwind_elf_segment(const struct unwind_elf *elf, uint64_t index,
                        struct unwind_segment *segment);

#endif
