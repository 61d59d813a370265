/* Decodes one line table of DWARF 2 to 5.
 *
 * This is not left to libdwarf. Version 20210528 starts DWARF 5's programs in file 0 instead of
 * file 1, which gives one address in twenty of glibc the wrong file; and it allocates every row. */
#ifndef SYMBOLIZER_DWARF_LINE_PROGRAM_H
#define SYMBOLIZER_DWARF_LINE_PROGRAM_H

#include "symbolizer/dwarf/sections.h"

/* A directory or a file. */
struct line_path {
    const char *name; /* in the sections; or NULL */
    uint64_t directory;
};

typedef VEC(struct line_path) line_paths;

struct line_state {
    uint64_t address;
    uint32_t file, line;
    bool ends_sequence;
};

struct line_program {
    line_paths directories, files; /* by their numbers; before DWARF 5, number 0 has no name */
    struct line_state row;
    struct cursor code; /* has failed if the table is damaged */

    /* Private. */
    const uint8_t *operand_counts;
    uint8_t address_step, line_range, opcode_base;
    int8_t line_base;
};

/* Reads the header. `supplement` has the strings that dwz moved. The caller frees both lists. */
void line_program_init(struct line_program *program, const struct dwarf_sections *sections,
                       const struct dwarf_sections *supplement, uint64_t offset);

/* Runs up to the next row. False at the end. */
bool line_program_next(struct line_program *program);

#endif
