/* The DWARF sections that name addresses. The others are never read, nor decompressed. */
#ifndef SYMBOLIZER_DWARF_SECTIONS_H
#define SYMBOLIZER_DWARF_SECTIONS_H

#include "formats/elf/file.h"

enum dwarf_section {
    SECTION_INFO,
    SECTION_ABBREV,
    SECTION_STR,
    SECTION_STR_OFFSETS,
    SECTION_LINE,
    SECTION_LINE_STR,
    SECTION_ADDR,
    SECTION_RANGES,
    SECTION_RNGLISTS,
    SECTION_ARANGES,
    SECTION_CU_INDEX,
    SECTION_COUNT
};

struct dwarf_sections {
    struct elf_bytes bytes[SECTION_COUNT];
    unsigned word_bytes;
    bool big_endian;
    bool is_split; /* they are those of a .dwo or .dwp file */
};

/* Its name in the file, such as ".debug_info.dwo". */
const char *dwarf_section_name(enum dwarf_section section, bool is_split);

/* The bytes are the file's. Large compressed sections are expanded on two threads. */
struct error *dwarf_sections_read(struct dwarf_sections *sections, struct elf_file *file,
                                  bool is_split) MUST_USE;

static inline struct cursor dwarf_cursor(const struct dwarf_sections *sections,
                                         enum dwarf_section section, uint64_t offset)
{
    const struct elf_bytes *bytes = &sections->bytes[section];
    return cursor_at(bytes->data, bytes->size, offset, sections->big_endian);
}

/* Reads the length that begins a unit or a table, and passes all that it counts. Returns a cursor
 * for that. The form of the length tells how wide the offsets inside are. */
static inline struct cursor dwarf_take_unit(struct cursor *cursor, unsigned *offset_bytes)
{
    uint64_t length = cursor_number(cursor, 4);
    *offset_bytes = length == UINT32_MAX ? 8 : 4;
    return cursor_take(cursor, length == UINT32_MAX ? cursor_number(cursor, 8) : length);
}

/* The string at `offset`, or NULL if there is none. */
const char *dwarf_string(const struct dwarf_sections *sections, enum dwarf_section section,
                         uint64_t offset);

#endif
