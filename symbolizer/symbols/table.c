/* The symbols of one module by address. */
#include "symbolizer/symbols/table.h"

#include <string.h>

#include "base/cleanup.h"
#include "base/hash.h"
#include "base/map.h"
#include "base/text.h"
#include "formats/elf/symbols.h"

void symbol_table_add(struct symbol_table *table, const char *name, uint64_t start, uint64_t end)
{
    VEC_PUSH(&table->symbols, (struct symbol){name, start, end, STB_LOCAL, false});
}

/* Assemblers leave marks that are no names: $x and $t for the kind of code, .L for jumps. */
static bool is_code(const struct elf_symbol *symbol, const struct elf_section *section)
{
    if (symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC)
        return true;
    return symbol->type == STT_NOTYPE && (section->flags & SHF_EXECINSTR) &&
           symbol->name[0] != '$' && !text_starts_with(symbol->name, ".L");
}

/* mold adds symbols of its own for stubs and slots. Ours for the stubs are the same for all. */
static bool is_linkers_own(const char *name)
{
    const char *mark = strrchr(name, '$');
    return mark && (!strcmp(mark, "$plt") || !strcmp(mark, "$pltgot") || !strcmp(mark, "$got"));
}

/* NASM lists the label .loop of a function as FUNCTION.loop, and one of a macro as ..@7.loop.
 * `names` gets the hashes of all names when it is first needed. */
static bool is_inner_label(const struct elf_symbols *symbols, const struct elf_symbol *symbol,
                           struct map *names)
{
    bool is_label = symbol->type == STT_NOTYPE && symbol->binding == STB_LOCAL && !symbol->size;
    const char *dot = is_label ? strchr(symbol->name, '.') : NULL;
    if (!dot || dot == symbol->name)
        return dot && text_starts_with(dot, "..@");
    for (size_t i = names->count ? symbols->count : 0; i < symbols->count; i++) {
        const char *name = elf_symbols_get(symbols, i).name;
        map_insert(names, hash_bytes(name, strlen(name)))->pointer = (void *)name;
    }
    return map_pointer(names, hash_bytes(symbol->name, (size_t)(dot - symbol->name)));
}

struct error *symbol_table_add_elf(struct symbol_table *table, struct elf_file *file, uint32_t type,
                                   enum symbol_kind kind)
{
    struct elf_symbols symbols;
    TRY(elf_symbols_init(&symbols, file, type));
    CLEANUP(map_deinit) struct map names = {0};
    for (size_t i = 0; i < symbols.count; i++) {
        struct elf_symbol found = elf_symbols_get(&symbols, i);
        size_t section_count = file->sections.count ? file->sections.count : SHN_LORESERVE;
        if (found.section == SHN_UNDEF || found.section >= section_count)
            continue;
        const struct elf_section *section =
            file->sections.count ? &file->sections.items[found.section] : &(struct elf_section){0};
        bool wanted = kind == SYMBOLS_OF_CODE ? is_code(&found, section)
                                              : found.type == STT_OBJECT && found.size;
        if (!wanted || !found.name[0] || (!found.size && is_linkers_own(found.name)) ||
            is_inner_label(&symbols, &found, &names))
            continue;
        /* Exported symbols are few, so the code after one is likely another function's. */
        uint64_t label_end =
            type == SHT_SYMTAB ? section->address + section->size : found.address + 1;
        VEC_PUSH(&table->symbols, (struct symbol){
                                      .name = found.name,
                                      .start = found.address,
                                      .end = found.size ? found.address + found.size : label_end,
                                      .binding = found.binding,
                                      .is_label = !found.size,
                                  });
    }
    return NULL;
}

void symbol_table_sort(struct symbol_table *table)
{
    table->sized.ranges.count = table->labels.ranges.count = 0;
    VEC_FOREACH(symbol, &table->symbols)
        range_index_add(symbol->is_label ? &table->labels : &table->sized, symbol->start,
                        symbol->end, (uint64_t)(symbol - table->symbols.items));
    range_index_sort(&table->sized);
    range_index_sort(&table->labels);
}

/* Lower is better. Callers write `malloc`, not its aliases `__libc_malloc` or `__GI_malloc`. */
static unsigned obscurity(const struct symbol *symbol)
{
    const char *name = symbol->name, *version = strchr(name, '@');
    if (text_starts_with(name, "__vdso_"))
        return 0; /* its alias has the name of the libc function that calls it */
    bool superseded = version && version[1] != '@';
    unsigned underscores = (unsigned)strspn(name, "_");
    return 1 + (symbol->binding == STB_LOCAL) * 16 + MIN_OF(underscores, 3) * 4 + superseded * 2;
}

static bool is_better_alias(const struct symbol *a, const struct symbol *b)
{
    if (obscurity(a) != obscurity(b))
        return obscurity(a) < obscurity(b);
    size_t a_length = strcspn(a->name, "@"), b_length = strcspn(b->name, "@");
    if (a_length != b_length)
        return a_length < b_length;
    return strcmp(a->name, b->name) < 0;
}

static const struct symbol *best_alias(const struct symbol_table *table,
                                       const struct range_index *index, uint64_t address)
{
    const struct symbol *best = NULL;
    for (const struct indexed_range *range = NULL;
         (range = range_index_find(index, address, range)) &&
         (!best || range->start == best->start);) {
        const struct symbol *symbol = &table->symbols.items[range->value];
        if (!best || is_better_alias(symbol, best))
            best = symbol;
    }
    return best;
}

const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address)
{
    return best_alias(table, &table->sized, address);
}

const struct symbol *symbol_table_find_label(const struct symbol_table *table, uint64_t address)
{
    const struct symbol *label = best_alias(table, &table->labels, address);
    return label && range_index_reach(&table->sized, address) <= label->start ? label : NULL;
}

void symbol_table_deinit(struct symbol_table *table)
{
    VEC_FREE(&table->symbols);
    range_index_deinit(&table->sized);
    range_index_deinit(&table->labels);
    arena_deinit(&table->names);
}
