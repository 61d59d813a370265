/* Split DWARF: the unit that a skeleton stands for, from a package (.dwp) or its own file (.dwo).
 */
#ifndef SYMBOLIZER_DWARF_SPLIT_H
#define SYMBOLIZER_DWARF_SPLIT_H

#include "symbolizer/dwarf/unit.h"

/* The open unit that has the entries of `unit`. That is `unit` itself if it is no skeleton, or if
 * no file has a unit with its ID. */
struct unit *split_resolve(struct unit *unit);

#endif
