/* The functions that a file like /proc/kallsyms lists. */
#ifndef SAMPLER_ASSEMBLER_KERNEL_SYMBOLS_H
#define SAMPLER_ASSEMBLER_KERNEL_SYMBOLS_H

#include <stdint.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/vec.h"

struct kernel_symbol {
    uint64_t start;
    uint32_t name; /* one more than its offset in `names`; 0 where code ends */
    uint32_t module;
};

/* A zeroed one is empty. */
struct kernel_symbols {
    VEC(struct kernel_symbol) symbols;
    VEC(const char *) modules;
    struct buffer names;
    struct arena arena;
};

struct kernel_function {
    const char *name; /* NULL if there is none */
    const char *module;
    uint64_t start, end;
};

/* Parts the kernel's own from those of what was loaded: modules and BPF programs. `own` may be
 * NULL. A file that cannot be read has none. */
void kernel_symbols_read(const char *path, struct kernel_symbols *own,
                         struct kernel_symbols *loaded);

struct kernel_function kernel_symbols_find(const struct kernel_symbols *table, uint64_t address);

/* Leaves it empty. */
void kernel_symbols_deinit(struct kernel_symbols *table);

#endif
