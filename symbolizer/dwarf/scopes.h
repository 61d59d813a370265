/* The namespaces, types and functions of a unit, as a tree that is read only as deep as needed.
 * Most of a unit describes types, and few of those hold code. */
#ifndef SYMBOLIZER_DWARF_SCOPES_H
#define SYMBOLIZER_DWARF_SCOPES_H

#include "symbolizer/dwarf/unit.h"

/* Deeper nesting of entries is taken for damage. */
#define MAX_NESTING 1024

/* The offset of the function that has `address`, or 0. Only a thorough search looks for functions
 * inside types and other functions. */
uint64_t scopes_find_function(struct unit *unit, uint64_t address, bool thorough);

/* The offset of the namespace, type or function in which the entry at `offset` is, or 0. */
uint64_t scopes_find_parent(struct unit *unit, uint64_t offset, unsigned *tag);

/* Whether entries of this tag only group statements. */
bool scopes_is_block(unsigned tag);

/* Whether names in the unit are qualified as those of C++ are. */
bool scopes_are_cpp(const struct unit *unit);

#endif
