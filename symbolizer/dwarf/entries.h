/* Steps through a unit's tree of entries without reading their attributes.
 *
 * This is not left to libdwarf. It passes over a subtree by decoding every attribute in it, and on
 * a Rust program that alone takes as long as all of addr2line. */
#ifndef SYMBOLIZER_DWARF_ENTRIES_H
#define SYMBOLIZER_DWARF_ENTRIES_H

#include "symbolizer/dwarf/unit.h"

struct entry {
    uint64_t offset; /* in its unit */
    uint16_t tag;
    bool has_children, has_code;

    /* Private. */
    uint64_t end;     /* of its attributes */
    uint64_t sibling; /* if it says; else 0 */
};

/* The unit is open. Each returns false if there is no such entry, and notes any damage. */
bool entry_first_child(struct unit *unit, uint64_t parent, struct entry *child);
bool entry_next(struct unit *unit, struct entry *entry); /* moves to its sibling */

#endif
