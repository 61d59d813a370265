/* The symbol tables of an ELF file. */
#ifndef FORMATS_ELF_SYMBOLS_H
#define FORMATS_ELF_SYMBOLS_H

#include "formats/elf/file.h"

struct elf_symbol {
    const char *name; /* never NULL; lives as long as the file */
    uint64_t address; /* of a Thumb function, without its low bit */
    uint64_t size;
    uint16_t section; /* an index, or SHN_UNDEF, SHN_ABS, … */
    uint8_t type, binding;
};

struct elf_symbols {
    const struct elf_file *file;
    struct elf_bytes entries, names;
    size_t count;
};

/* `type` is SHT_SYMTAB or SHT_DYNSYM. A table that is absent, or damaged, has no symbols. */
struct error *elf_symbols_init(struct elf_symbols *symbols, struct elf_file *file,
                               uint32_t type) MUST_USE;

/* `index` is below the count. */
struct elf_symbol elf_symbols_get(const struct elf_symbols *symbols, size_t index);

/* Searches both tables, one symbol after the other, for a definition of `name`. */
bool elf_file_find_symbol(struct elf_file *file, const char *name, struct elf_symbol *symbol);

#endif
