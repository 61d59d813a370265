/* From an address to its unit and its frames. Runs in a worker process. */
#ifndef SYMBOLIZER_DWARF_READER_H
#define SYMBOLIZER_DWARF_READER_H

#include "symbolizer/dwarf/inlines.h"

/* The caller has set the source and the sections of a zeroed reader. */
void reader_index(struct dwarf_reader *reader);

/* Appends the frames, innermost first; none if DWARF does not describe the address. */
void reader_answer(struct dwarf_reader *reader, uint64_t address, bool thorough,
                   source_frames *frames);

#endif
