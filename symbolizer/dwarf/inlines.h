/* The calls that were inlined into a function. */
#ifndef SYMBOLIZER_DWARF_INLINES_H
#define SYMBOLIZER_DWARF_INLINES_H

#include "symbolizer/dwarf/unit.h"

typedef VEC(struct source_frame) source_frames;

/* Appends the frames at `address` in the function at `offset`, innermost first. The first is left
 * without a file and a line, which only the line table knows. */
void inlines_find(struct unit *unit, uint64_t offset, uint64_t address, source_frames *frames);

#endif
