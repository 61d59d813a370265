/* The units of a module's DWARF, each read when it is first needed.
 *
 * All of this lives in a worker process (session.h) and is released by its end. */
#ifndef SYMBOLIZER_DWARF_UNIT_H
#define SYMBOLIZER_DWARF_UNIT_H

#include "base/arena.h"
#include "base/map.h"
#include "symbolizer/dwarf/libdwarf.h"
#include "symbolizer/dwarf/session.h"
#include "symbolizer/range_index.h"

/* The units in one .debug_info. */
struct unit_file {
    struct dwarf_sections sections;
    VEC(struct unit) units;   /* by offset */
    struct map abbreviations; /* the tables that entries.c compiled */
};

struct dwarf_reader {
    const struct dwarf_source *source;
    struct unit_file main, supplement;
    struct range_index code;       /* where the module's instructions are */
    struct range_index units;      /* numbers in main.units */
    struct dwarf_sections package; /* zeroed until it is found */
    struct arena arena;

    bool damaged;
    const char *missing_dwo; /* the first */
};

struct unit {
    struct dwarf_reader *reader;
    struct unit_file *file;
    uint64_t offset, size;
    struct unit_state *state; /* NULL unless it is open */
    bool unreadable;
};

struct unit_state {
    struct libdwarf_unit *entries;
    struct unit_header header;
    struct die_attributes root;
    struct unit *skeleton; /* of a split unit; of any other, itself */
    struct unit *split;    /* of a skeleton, if it was found */
    bool split_sought;
    uint64_t base_address;
    const struct abbreviations *abbreviations;
    struct line_table *lines;
    struct scope_tree *scopes;
    struct map functions; /* inline trees, by the offset of their function */
    struct map names;     /* by the offset of an entry */
};

/* An entry in any unit. `unit` is open, or NULL for none. */
struct die_reference {
    struct unit *unit;
    uint64_t offset;
};

struct address_range {
    uint64_t start, end;
};

typedef VEC(struct address_range) address_ranges;

/* Lists the units of `file->sections`, from their lengths alone. */
void unit_file_scan(struct unit_file *file, struct dwarf_reader *reader);

/* The unit that holds `offset`, or NULL. */
struct unit *unit_file_find(const struct unit_file *file, uint64_t offset);

/* False if it is damaged. Only a unit of which nothing but the root was read may be closed. */
bool unit_open(struct unit *unit);
void unit_close(struct unit *unit);

/* The rest take an open unit. */
bool unit_read(struct unit *unit, uint64_t offset, struct die_attributes *attributes);
const char *unit_text(const struct unit *unit, struct die_value value); /* or NULL */
struct die_reference unit_follow(struct unit *unit, struct die_value value);
uint64_t unit_address(const struct unit *unit, struct die_value value);

/* Appends the ranges of an entry's code. The linker may have discarded some. */
void unit_ranges(const struct unit *unit, const struct die_attributes *attributes,
                 address_ranges *ranges);

/* Whether the range is of code that is in the module. */
bool reader_has_code(const struct dwarf_reader *reader, uint64_t start, uint64_t end);

#endif
