/* Steps through a unit's tree of entries. Each abbreviation is compiled into a few steps, most of
 * them into one: pass so many bytes. */
#include "symbolizer/dwarf/entries.h"

#include <string.h>

#include "base/alloc.h"

enum {
    MAX_CODE = 1 << 20,
    VARIABLE_SIZE = -1,
    /* Values of step.form that are not forms of DWARF. */
    STEP_END = 0,
    STEP_SIBLING = UINT16_MAX,
};

/* One step in skipping an entry: pass `bytes` of fixed size, and then a value of `form`. */
struct step {
    uint32_t bytes, form;
};

struct abbreviation {
    uint32_t first_step;
    uint16_t tag; /* 0 if the code is not defined */
    bool has_children, has_code;
};

struct abbreviations {
    VEC(struct abbreviation) by_code;
    VEC(struct step) steps;
};

static int form_size(uint64_t form, const struct unit_header *header)
{
    static const uint8_t fixed[] = {
        [DW_FORM_data1] = 1,   [DW_FORM_flag] = 1,  [DW_FORM_ref1] = 1,     [DW_FORM_strx1] = 1,
        [DW_FORM_addrx1] = 1,  [DW_FORM_data2] = 2, [DW_FORM_ref2] = 2,     [DW_FORM_strx2] = 2,
        [DW_FORM_addrx2] = 2,  [DW_FORM_strx3] = 3, [DW_FORM_addrx3] = 3,   [DW_FORM_data4] = 4,
        [DW_FORM_ref4] = 4,    [DW_FORM_strx4] = 4, [DW_FORM_addrx4] = 4,   [DW_FORM_ref_sup4] = 4,
        [DW_FORM_data8] = 8,   [DW_FORM_ref8] = 8,  [DW_FORM_ref_sig8] = 8, [DW_FORM_ref_sup8] = 8,
        [DW_FORM_data16] = 16,
    };
    switch (form) {
    case DW_FORM_flag_present:
    case DW_FORM_implicit_const:
        return 0;
    case DW_FORM_addr:
        return (int)header->address_bytes;
    case DW_FORM_ref_addr:
        return (int)(header->version == 2 ? header->address_bytes : header->offset_bytes);
    case DW_FORM_strp:
    case DW_FORM_line_strp:
    case DW_FORM_sec_offset:
    case DW_FORM_strp_sup:
    case DW_FORM_GNU_ref_alt:
    case DW_FORM_GNU_strp_alt:
        return (int)header->offset_bytes;
    default:
        return form < COUNT_OF(fixed) && fixed[form] ? fixed[form] : VARIABLE_SIZE;
    }
}

static void skip_value(struct cursor *cursor, uint64_t form, const struct unit_header *header)
{
    if (form == DW_FORM_indirect)
        form = cursor_varint(cursor);
    switch (form) {
    case DW_FORM_string:
        cursor_skip(cursor, strnlen((const char *)cursor->at, cursor_left(cursor)) + 1);
        break;
    case DW_FORM_block:
    case DW_FORM_exprloc:
        cursor_skip(cursor, cursor_varint(cursor));
        break;
    case DW_FORM_block1:
        cursor_skip(cursor, cursor_number(cursor, 1));
        break;
    case DW_FORM_block2:
    case DW_FORM_block4:
        cursor_skip(cursor, cursor_number(cursor, form == DW_FORM_block2 ? 2 : 4));
        break;
    case DW_FORM_sdata:
    case DW_FORM_udata:
    case DW_FORM_ref_udata:
    case DW_FORM_strx:
    case DW_FORM_addrx:
    case DW_FORM_loclistx:
    case DW_FORM_rnglistx:
    case DW_FORM_GNU_addr_index:
    case DW_FORM_GNU_str_index:
        while (cursor_number(cursor, 1) & 0x80)
            continue;
        break;
    default:
        cursor_skip(cursor, (uint64_t)form_size(form, header)); /* fails for an unknown one */
    }
}

static struct abbreviation compile(struct abbreviations *table, struct cursor *cursor,
                                   const struct unit_header *header)
{
    struct abbreviation compiled = {.first_step = (uint32_t)table->steps.count};
    compiled.tag = (uint16_t)cursor_varint(cursor);
    compiled.has_children = cursor_number(cursor, 1);
    for (uint32_t bytes = 0;;) {
        uint64_t name = cursor_varint(cursor), form = cursor_varint(cursor);
        if (form == DW_FORM_implicit_const)
            cursor_signed_varint(cursor);
        compiled.has_code |= name == DW_AT_low_pc || name == DW_AT_ranges;
        if (name == DW_AT_sibling && form == DW_FORM_ref4)
            form = STEP_SIBLING;
        int size = form_size(form, header);
        if (size == VARIABLE_SIZE)
            VEC_PUSH(&table->steps, (struct step){bytes, (uint32_t)form});
        bytes = size == VARIABLE_SIZE ? 0 : bytes + (uint32_t)size;
        if (form == STEP_END)
            return compiled;
    }
}

/* dwz lets thousands of units share one table. */
static const struct abbreviations *abbreviations_of(struct unit *unit)
{
    const struct unit_header *header = &unit->state->header;
    uint64_t key = header->abbreviations << 16 | header->version << 8 | header->address_bytes << 4 |
                   header->offset_bytes;
    struct map_entry *known = map_insert(&unit->file->abbreviations, key);
    if (known->pointer)
        return known->pointer;
    struct abbreviations *table = known->pointer = ALLOC(struct abbreviations);
    struct cursor cursor =
        dwarf_cursor(&unit->file->sections, SECTION_ABBREV, header->abbreviations);
    for (uint64_t code; (code = cursor_varint(&cursor)) && code < MAX_CODE;) {
        while (table->by_code.count <= code)
            VEC_PUSH(&table->by_code, (struct abbreviation){0});
        table->by_code.items[code] = compile(table, &cursor, header);
    }
    return table;
}

/* A list of children ends with an entry whose tag is 0. False at the unit's end, and for damage. */
static bool read_entry(struct unit *unit, uint64_t offset, struct entry *entry)
{
    struct unit_state *state = unit->state;
    if (offset >= unit->size)
        return false;
    if (!state->abbreviations)
        state->abbreviations = abbreviations_of(unit);
    const struct abbreviations *table = state->abbreviations;
    const uint8_t *start = unit->file->sections.bytes[SECTION_INFO].data + unit->offset;
    struct cursor cursor = cursor_at(start, unit->size, offset, unit->file->sections.big_endian);
    uint64_t code = cursor_varint(&cursor);
    struct abbreviation found =
        code < table->by_code.count ? table->by_code.items[code] : (struct abbreviation){0};
    *entry = (struct entry){offset, found.tag, found.has_children, .has_code = found.has_code};
    for (size_t i = found.first_step; found.tag; i++) {
        struct step step = table->steps.items[i];
        cursor_skip(&cursor, step.bytes);
        if (step.form == STEP_END)
            break;
        if (step.form == STEP_SIBLING)
            entry->sibling = cursor_number(&cursor, 4);
        else
            skip_value(&cursor, step.form, &state->header);
    }
    entry->end = cursor_offset(&cursor);
    bool sound = !cursor.failed && (found.tag || !code);
    unit->reader->damaged |= !sound;
    return sound;
}

static bool entry_at(struct unit *unit, uint64_t offset, struct entry *entry)
{
    return read_entry(unit, offset, entry) && entry->tag;
}

bool entry_first_child(struct unit *unit, uint64_t parent, struct entry *child)
{
    return entry_at(unit, parent, child) && child->has_children &&
           entry_at(unit, child->end, child);
}

bool entry_next(struct unit *unit, struct entry *entry)
{
    for (size_t depth = 0;;) {
        bool jumps = entry->sibling >= entry->end;
        if (!entry->tag)
            depth--;
        else if (entry->has_children && !jumps)
            depth++;
        if (!read_entry(unit, jumps ? entry->sibling : entry->end, entry))
            return false;
        if (!depth)
            return entry->tag;
    }
}
