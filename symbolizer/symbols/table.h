/* The symbols of one module by address, from any number of files. A zeroed table is empty. */
#ifndef SYMBOLIZER_SYMBOLS_TABLE_H
#define SYMBOLIZER_SYMBOLS_TABLE_H

#include "base/arena.h"
#include "formats/elf/file.h"
#include "symbolizer/range_index.h"

struct symbol {
    const char *name;
    uint64_t start, end;
    uint8_t binding;
    bool is_label; /* it has no size, so `end` is only where its section ends */
};

struct symbol_table {
    VEC(struct symbol) symbols;
    struct range_index sized, labels;
    struct arena names; /* those that no file holds */
};

enum symbol_kind {
    SYMBOLS_OF_CODE,
    SYMBOLS_OF_DATA,
};

/* Adds those of the file's SHT_SYMTAB or SHT_DYNSYM. The file must outlive the table. */
struct error *symbol_table_add_elf(struct symbol_table *table, struct elf_file *file, uint32_t type,
                                   enum symbol_kind kind) MUST_USE;

/* Adds a function. The name must outlive the table. */
void symbol_table_add(struct symbol_table *table, const char *name, uint64_t start, uint64_t end);

/* Call it after adding and before finding. */
void symbol_table_sort(struct symbol_table *table);

/* The best known of the symbols whose size covers `address`, or NULL. */
const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address);

/* The label before `address`, if no other symbol lies between the two; or NULL. */
const struct symbol *symbol_table_find_label(const struct symbol_table *table, uint64_t address);

void symbol_table_deinit(struct symbol_table *table);

#endif
