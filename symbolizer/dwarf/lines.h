/* A unit's line table, read on first use. Both functions take an open unit that is not split. */
#ifndef SYMBOLIZER_DWARF_LINES_H
#define SYMBOLIZER_DWARF_LINES_H

#include "symbolizer/dwarf/unit.h"

/* Sets the file and the line of `frame`, if the table covers the address. */
bool lines_find(struct unit *unit, uint64_t address, struct source_frame *frame);

/* The path of the table's file `number`, or NULL. */
const char *lines_file(struct unit *unit, uint64_t number);

#endif
