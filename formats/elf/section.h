/* The contents of ELF sections, decompressed on first use. */
#ifndef FORMATS_ELF_SECTION_H
#define FORMATS_ELF_SECTION_H

#include "formats/elf/file.h"

/* `contents` is empty for a section that is NULL or has no bytes in the file, and on failure.
 * Threads may read different sections of a mapped file at once. */
struct error *elf_section_read(struct elf_file *file, struct elf_section *section,
                               struct elf_bytes *contents) MUST_USE;

/* The size of those contents, found without reading them. */
uint64_t elf_section_size(struct elf_file *file, const struct elf_section *section);

/* The section ".debug_NAME" or its older compressed form ".zdebug_NAME", if it has bytes. */
struct elf_section *elf_file_debug_section(const struct elf_file *file, const char *name);

#endif
