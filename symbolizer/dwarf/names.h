/* The name of a function that DWARF describes. */
#ifndef SYMBOLIZER_DWARF_NAMES_H
#define SYMBOLIZER_DWARF_NAMES_H

#include "symbolizer/dwarf/unit.h"

/* Its mangled name if it has one; else its name, in C++ after those of its scopes; or NULL. */
const char *names_of_function(struct die_reference function);

#endif
