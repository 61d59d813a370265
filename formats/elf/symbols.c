/* The symbol tables of an ELF file. */
#include "formats/elf/symbols.h"

#include <string.h>

#include "formats/elf/dynamic.h"
#include "formats/elf/section.h"

struct error *elf_symbols_init(struct elf_symbols *symbols, struct elf_file *file, uint32_t type)
{
    *symbols = (struct elf_symbols){.file = file};
    if (type == SHT_DYNSYM && !file->sections.count) {
        elf_dynamic_symbols(file, &symbols->entries, &symbols->names);
        if (symbols->names.size && !symbols->names.data[symbols->names.size - 1])
            symbols->count = symbols->entries.size / ELF_SIZE(file, Sym);
    }
    VEC_FOREACH(section, &file->sections) {
        if (section->type != type)
            continue;
        if (section->link < file->sections.count)
            TRY(elf_section_read(file, &file->sections.items[section->link], &symbols->names));
        if (!symbols->names.size || symbols->names.data[symbols->names.size - 1])
            return error_new("the names of section %s are cut", section->name);
        TRY(elf_section_read(file, section, &symbols->entries));
        symbols->count = symbols->entries.size / ELF_SIZE(file, Sym);
        break;
    }
    return NULL;
}

struct elf_symbol elf_symbols_get(const struct elf_symbols *symbols, size_t index)
{
    const struct elf_file *file = symbols->file;
    const uint8_t *entry = symbols->entries.data + index * ELF_SIZE(file, Sym);
    uint64_t name = ELF_FIELD(file, entry, Sym, st_name);
    uint64_t info = ELF_FIELD(file, entry, Sym, st_info);
    struct elf_symbol symbol = {
        .name = name < symbols->names.size ? (const char *)symbols->names.data + name : "",
        .address = ELF_FIELD(file, entry, Sym, st_value),
        .size = ELF_FIELD(file, entry, Sym, st_size),
        .section = (uint16_t)ELF_FIELD(file, entry, Sym, st_shndx),
        .type = ELF64_ST_TYPE(info),
        .binding = ELF64_ST_BIND(info),
    };
    if (file->machine == EM_ARM && symbol.type == STT_FUNC)
        symbol.address &= ~UINT64_C(1);
    return symbol;
}

bool elf_file_find_symbol(struct elf_file *file, const char *name, struct elf_symbol *symbol)
{
    static const uint32_t types[] = {SHT_SYMTAB, SHT_DYNSYM};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        struct elf_symbols symbols;
        error_free(elf_symbols_init(&symbols, file, types[i]));
        for (size_t index = 0; index < symbols.count; index++) {
            *symbol = elf_symbols_get(&symbols, index);
            if (symbol->section != SHN_UNDEF && strcmp(symbol->name, name) == 0)
                return true;
        }
    }
    return false;
}
