/* The ELF files of one board, as --elf names them. */
#ifndef CLI_SUPPORT_FIRMWARE_FILES_H
#define CLI_SUPPORT_FIRMWARE_FILES_H

#include "cli/support/options.h"
#include "formats/elf/file.h"

typedef VEC(struct elf_file *) firmware_files;

/* Opens them with ELF_COPY. Fails unless they are for one processor and their code lies apart.
 * Release the list in either case. */
struct error *firmware_files_open(firmware_files *files, const struct option_list *paths) MUST_USE;
void firmware_files_deinit(firmware_files *files);

#endif
