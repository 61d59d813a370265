/* From an address to its unit and its frames. */
#include "symbolizer/dwarf/reader.h"

#include "base/alloc.h"
#include "base/cleanup.h"
#include "symbolizer/dwarf/lines.h"
#include "symbolizer/dwarf/scopes.h"
#include "symbolizer/dwarf/split.h"

enum {
    ARANGES_VERSION = 2
};

static void add_unit_range(struct dwarf_reader *reader, const struct unit *unit, uint64_t start,
                           uint64_t end)
{
    if (reader_has_code(reader, start, end))
        range_index_add(&reader->units, start, end, (uint64_t)(unit - reader->main.units.items));
}

/* Reads one unit's entry of .debug_aranges, and returns that unit if the entry is sound. */
static const struct unit *read_address_table(struct dwarf_reader *reader, struct cursor *section)
{
    const uint8_t *start = section->at;
    unsigned offset_bytes;
    struct cursor table = dwarf_take_unit(section, &offset_bytes);
    uint64_t version = cursor_number(&table, 2), offset = cursor_number(&table, offset_bytes);
    size_t size = cursor_number(&table, 1), segment_bytes = cursor_number(&table, 1);
    const struct unit *unit = unit_file_find(&reader->main, offset);
    if (version != ARANGES_VERSION || !size || segment_bytes || !unit || unit->offset != offset)
        return NULL;
    cursor_skip(&table, -(size_t)(table.at - start) % (2 * size));
    while (cursor_left(&table) >= 2 * size) {
        uint64_t address = cursor_number(&table, size);
        add_unit_range(reader, unit, address, address + cursor_number(&table, size));
    }
    return table.failed ? NULL : unit;
}

static void index_from_root(struct dwarf_reader *reader, struct unit *unit)
{
    if (!unit_open(unit))
        return;
    AUTO_VEC address_ranges ranges = {0};
    unit_ranges(unit, &unit->state->root, &ranges);
    VEC_FOREACH(range, &ranges)
        add_unit_range(reader, unit, range->start, range->end);
    unit_close(unit);
}

void reader_index(struct dwarf_reader *reader)
{
    VEC_FOREACH(section, &reader->source->files->dwarf->sections)
        if (section->flags & SHF_EXECINSTR)
            range_index_add(&reader->code, section->address, section->address + section->size, 0);
    range_index_sort(&reader->code);
    if (elf_file_section(reader->source->files->dwarf, ".debug_sup"))
        libdwarf_adapt_abbreviations(&reader->main.sections, &reader->arena);
    unit_file_scan(&reader->main, reader);
    unit_file_scan(&reader->supplement, reader);

    /* clang writes no .debug_aranges, so a program may have it for some of its units only. */
    AUTO_FREE bool *listed = alloc_zeroed(reader->main.units.count + 1, sizeof *listed);
    struct cursor section = dwarf_cursor(&reader->main.sections, SECTION_ARANGES, 0);
    while (cursor_left(&section)) {
        const struct unit *unit = read_address_table(reader, &section);
        if (unit)
            listed[unit - reader->main.units.items] = true;
    }
    for (size_t i = 0; i < reader->main.units.count; i++)
        if (!listed[i])
            index_from_root(reader, &reader->main.units.items[i]);
    range_index_sort(&reader->units);
}

static void answer_from(struct unit *unit, uint64_t address, bool thorough, source_frames *frames)
{
    struct unit *entries = split_resolve(unit);
    uint64_t function = scopes_find_function(entries, address, thorough);
    struct source_frame place = {0};
    bool has_line = lines_find(unit, address, &place);
    if (function) {
        inlines_find(entries, function, address, frames);
        frames->items[0].file = place.file;
        frames->items[0].line = place.line;
    } else if (has_line) {
        VEC_PUSH(frames, place);
    }
}

void reader_answer(struct dwarf_reader *reader, uint64_t address, bool thorough,
                   source_frames *frames)
{
    for (const struct indexed_range *range = NULL;
         !frames->count && (range = range_index_find(&reader->units, address, range));)
        if (unit_open(&reader->main.units.items[range->value]))
            answer_from(&reader->main.units.items[range->value], address, thorough, frames);
}
