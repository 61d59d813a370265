/* Why a dump gave no recording, and how to get one that does. */
#ifndef FORMATS_DUMP_ADVICE_H
#define FORMATS_DUMP_ADVICE_H

#include "formats/dump/dump.h"
#include "formats/elf/file.h"

/* Where the ELF file says that its ring is. The size is 0 if it has no ring. */
struct dump_range dump_ring_of_firmware(struct elf_file *elf);

/* For a dump without rings. `elf` may be NULL. */
struct error *dump_explain_failure(const struct dump *dump, const char *name,
                                   struct elf_file *elf) MUST_USE;

#endif
