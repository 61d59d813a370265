/* What the dynamic loader reads, for a file that has no section headers. */
#ifndef FORMATS_ELF_DYNAMIC_H
#define FORMATS_ELF_DYNAMIC_H

#include "formats/elf/file.h"

/* The dynamic symbols and their names. Either is empty if it is absent or damaged. */
void elf_dynamic_symbols(struct elf_file *file, struct elf_bytes *entries, struct elf_bytes *names);

#endif
