/* Names for code that no symbol covers. Each adds to `table`; `known` has the symbols. */
#ifndef SYMBOLIZER_SYMBOLS_STUBS_H
#define SYMBOLIZER_SYMBOLS_STUBS_H

#include "symbolizer/symbols/table.h"
#include "unwind/freestanding/module.h"

/* NAME@plt for each stub that jumps to another module's function, on x86-64 and AArch64. */
void stubs_name_plt(struct symbol_table *table, const struct symbol_table *known,
                    struct elf_file *file);

/* A function of the vDSO that is nothing but a jump gives its name to the code at the target. */
void stubs_name_vdso_bodies(struct symbol_table *table, const struct symbol_table *known,
                            struct elf_file *file, const struct unwind_module *unwind);

#endif
