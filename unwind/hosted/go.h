/* What the table of functions in a Go program tells the unwinder. */
#ifndef UNWIND_HOSTED_GO_H
#define UNWIND_HOSTED_GO_H

#include "unwind/hosted/file.h"

/* Gives the file its landmarks, and a .debug_frame in place of any that it has. False, with nothing
 * changed, if it has no such table. */
bool unwind_read_go_table(struct unwind_file *file, const struct elf_image *elf);

#endif
