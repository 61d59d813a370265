/* MiniDebugInfo: an ELF file with the symbols that stripping removed, inside the stripped one. */
#ifndef SYMBOLIZER_SYMBOLS_MINIDEBUG_H
#define SYMBOLIZER_SYMBOLS_MINIDEBUG_H

#include "formats/elf/file.h"

/* `inner` is NULL if there is none. The caller closes it. */
struct error *minidebug_open(struct elf_file *file, struct elf_file **inner) MUST_USE;

#endif
