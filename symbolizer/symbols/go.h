/* The functions of a Go program, from the table that its runtime needs and stripping keeps. */
#ifndef SYMBOLIZER_SYMBOLS_GO_H
#define SYMBOLIZER_SYMBOLS_GO_H

#include "symbolizer/symbols/table.h"

/* Reads the table of Go 1.18 and later. False if the file has none. */
bool go_add_functions(struct symbol_table *table, struct elf_file *file);

#endif
