/* All that we ask of libdwarf, in terms that do not change with its version.
 *
 * libdwarf is shown one unit at a time, as if it were the file's only one. It then reads nothing
 * of the others, and a unit from a package looks like one from a file of its own. */
#ifndef SYMBOLIZER_DWARF_LIBDWARF_H
#define SYMBOLIZER_DWARF_LIBDWARF_H

/* The names of DWARF's tags, attributes and forms. */
#include <dwarf.h>

#include "base/arena.h"
#include "symbolizer/dwarf/sections.h"

enum die_value_kind {
    VALUE_ABSENT,
    VALUE_NUMBER, /* a constant, or an offset in another section */
    VALUE_ADDRESS,
    VALUE_INDEX, /* into the unit's table of addresses, or of range lists */
    VALUE_TEXT,
    VALUE_IN_UNIT,       /* the offset of an entry from the start of its unit */
    VALUE_IN_FILE,       /* the same from the start of .debug_info */
    VALUE_IN_SUPPLEMENT, /* the offset of an entry or a string in the supplementary file */
};

struct die_value {
    enum die_value_kind kind;
    union {
        uint64_t number;
        const char *text; /* in the sections */
    };
};

struct die_attributes {
    struct die_value name, linkage_name, origin, specification;
    struct die_value low_pc, high_pc, ranges, call_file, call_line;
    /* Of a unit. */
    struct die_value language, directory, lines, dwo_name, dwo_id;
    struct die_value addr_base, rnglists_base, gnu_ranges_base;
};

struct libdwarf_unit;

struct unit_header {
    unsigned version, address_bytes, offset_bytes;
    uint64_t dwo_id;        /* from DWARF 5 on */
    uint64_t abbreviations; /* the offset of its table */
    uint64_t root;          /* the offset of the first entry */
};

/* Call it for a file that has a supplement. It points `sections` at a copy of the abbreviations
 * that every version can read. */
void libdwarf_adapt_abbreviations(struct dwarf_sections *sections, struct arena *arena);

/* SECTION_INFO is just the unit. The bytes must outlive it. Every failure here and below that is
 * not mere absence sets `*damaged`. */
struct libdwarf_unit *libdwarf_open(const struct dwarf_sections *sections, bool *damaged,
                                    struct unit_header *header);
void libdwarf_close(struct libdwarf_unit *unit); /* NULL is allowed */

/* Of the entry at `offset` in the unit. */
bool libdwarf_read(struct libdwarf_unit *unit, uint64_t offset, struct die_attributes *attributes);

#endif
