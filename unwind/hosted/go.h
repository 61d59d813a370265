/* What Go's own table of functions adds to CFI. It survives stripping. */
#ifndef UNWIND_HOSTED_GO_H
#define UNWIND_HOSTED_GO_H

#include "unwind/hosted/file.h"

/* Gives a program built by Go 1.18 or later its landmarks, and CFI if it has none. Other files
 * are left as they are. */
void unwind_read_go_table(struct unwind_file *file, const struct elf_image *elf);

#endif
