/* The units of a module's DWARF. */
#include "symbolizer/dwarf/unit.h"

#include "base/alloc.h"

void unit_file_scan(struct unit_file *file, struct dwarf_reader *reader)
{
    struct cursor cursor = dwarf_cursor(&file->sections, SECTION_INFO, 0);
    for (const uint8_t *start = cursor.at; cursor_left(&cursor);) {
        uint64_t offset = (uint64_t)(cursor.at - start);
        unsigned offset_bytes;
        struct cursor content = dwarf_take_unit(&cursor, &offset_bytes);
        reader->damaged |= content.failed;
        if (cursor_left(&content))
            VEC_PUSH(&file->units, (struct unit){reader, file, offset,
                                                 .size = (uint64_t)(cursor.at - start) - offset});
    }
}

static int compare_with_unit(const void *key, const void *item)
{
    const struct unit *unit = item;
    uint64_t offset = *(const uint64_t *)key;
    return offset < unit->offset ? -1 : offset - unit->offset >= unit->size;
}

struct unit *unit_file_find(const struct unit_file *file, uint64_t offset)
{
    return file->units.count ? bsearch(&offset, file->units.items, file->units.count,
                                       sizeof(struct unit), compare_with_unit)
                             : NULL;
}

bool unit_open(struct unit *unit)
{
    if (unit->state || unit->unreadable)
        return unit->state;
    struct dwarf_sections sections = unit->file->sections;
    sections.bytes[SECTION_INFO].data += unit->offset;
    sections.bytes[SECTION_INFO].size = unit->size;

    struct unit_state *state = unit->state = ALLOC(struct unit_state);
    state->skeleton = unit;
    state->entries = libdwarf_open(&sections, &unit->reader->damaged, &state->header);
    unit->unreadable = !state->entries || !unit_read(unit, state->header.root, &state->root);
    if (unit->unreadable) {
        unit_close(unit);
        return false;
    }
    if (state->root.dwo_id.kind)
        state->header.dwo_id = state->root.dwo_id.number;
    if (!sections.is_split)
        state->base_address = unit_address(unit, state->root.low_pc);
    return true;
}

void unit_close(struct unit *unit)
{
    libdwarf_close(unit->state->entries);
    free(unit->state);
    unit->state = NULL;
}

bool unit_read(struct unit *unit, uint64_t offset, struct die_attributes *attributes)
{
    return libdwarf_read(unit->state->entries, offset, attributes);
}

const char *unit_text(const struct unit *unit, struct die_value value)
{
    if (value.kind == VALUE_IN_SUPPLEMENT)
        return dwarf_string(&unit->reader->supplement.sections, SECTION_STR, value.number);
    return value.kind == VALUE_TEXT ? value.text : NULL;
}

struct die_reference unit_follow(struct unit *unit, struct die_value value)
{
    if (value.kind == VALUE_IN_UNIT)
        return (struct die_reference){unit, value.number};
    struct unit *other = NULL;
    if (value.kind == VALUE_IN_FILE)
        other = unit_file_find(unit->file, value.number);
    else if (value.kind == VALUE_IN_SUPPLEMENT)
        other = unit_file_find(&unit->reader->supplement, value.number);
    if (!other || !unit_open(other))
        return (struct die_reference){0};
    return (struct die_reference){other, value.number - other->offset};
}

uint64_t unit_address(const struct unit *unit, struct die_value value)
{
    if (value.kind != VALUE_INDEX)
        return value.number;
    const struct unit *skeleton = unit->state->skeleton;
    unsigned size = skeleton->state->header.address_bytes;
    struct cursor cursor =
        dwarf_cursor(&skeleton->file->sections, SECTION_ADDR,
                     skeleton->state->root.addr_base.number + value.number * size);
    uint64_t address = cursor_number(&cursor, size);
    unit->reader->damaged |= cursor.failed;
    return address;
}

/* Linkers leave the entries of discarded functions in place, with an address of 0, 1 or all ones.
 * In firmware a real function can be at 0, and the symbol table tells how long that one is. */
bool reader_has_code(const struct dwarf_reader *reader, uint64_t start, uint64_t end)
{
    uint64_t first_end = reader->source->first_function_end;
    if (start >= end || (start <= 1 && (!first_end || end < first_end)))
        return false;
    return range_index_find(&reader->code, start, NULL);
}
