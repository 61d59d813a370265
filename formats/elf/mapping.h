/* Read-only mappings of files that another program may cut meanwhile, as `cp` over one does.
 *
 * The part that is gone reads as zeros: the first mapping takes over SIGBUS to that end, and passes
 * on any other. Every thread may use these. */
#ifndef FORMATS_ELF_MAPPING_H
#define FORMATS_ELF_MAPPING_H

#include <stddef.h>

/* NULL if the file cannot be mapped. `fd` may be closed afterwards. */
const void *elf_mapping_open(int fd, size_t size);
void elf_mapping_close(const void *bytes); /* NULL is allowed */

#endif
