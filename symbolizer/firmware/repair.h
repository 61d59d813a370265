/* Finishes on the host what firmware could not: checks each stack against the code, unwinds the
 * crash and the tasks with DWARF, and puts the fault into words. */
#ifndef SYMBOLIZER_FIRMWARE_REPAIR_H
#define SYMBOLIZER_FIRMWARE_REPAIR_H

#include "base/notifier.h"
#include "formats/elf/file.h"
#include "formats/profile/profile.h"

/* For one source, before its locations are named. `elf` is NULL if it was not found. A second
 * call changes nothing. */
void firmware_repair_profile(struct profile *profile, uint32_t source, struct elf_file *elf,
                             struct notifier *notifier);

#endif
