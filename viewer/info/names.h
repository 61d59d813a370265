/* What people call the machines and registers that a recording gives by number. */
#ifndef VIEWER_INFO_NAMES_H
#define VIEWER_INFO_NAMES_H

#include "base/signals.h"
#include "base/units.h"
#include "formats/profile/profile.h"

const char *machine_name(uint16_t machine); /* NULL if unknown */
struct units_text register_name(uint16_t machine, uint32_t dwarf_number);

/* The text of a crash or an exit, or else its signal's name. The caller frees it. */
char *moment_cause(const struct profile_moment *moment);

#endif
