/* The address ranges of an entry: a pair of attributes, or a list in DWARF 5's or the older form.
 */
#include "symbolizer/dwarf/unit.h"

/* What follows the length in the header of a table of range lists. */
#define RNGLISTS_HEADER_REST_BYTES 8

struct range_walk {
    const struct unit *unit;
    struct cursor cursor;
    uint64_t base;
    bool base_discarded;
    address_ranges *ranges;
};

static void add(struct range_walk *walk, uint64_t start, uint64_t end)
{
    if (start < end)
        VEC_PUSH(walk->ranges, (struct address_range){start, end});
}

static void add_from_base(struct range_walk *walk, uint64_t start, uint64_t end)
{
    if (!walk->base_discarded)
        add(walk, walk->base + start, walk->base + end);
}

/* Offsets from the base of a discarded function could land in another's code. A base of 0 is also
 * how clang returns to plain addresses, but only in the older form. */
static void set_base(struct range_walk *walk, uint64_t base)
{
    walk->base = base;
    walk->base_discarded = !range_index_find(&walk->unit->reader->code, base, NULL) &&
                           (base || walk->unit->state->header.version >= 5);
}

static uint64_t read_address(struct range_walk *walk)
{
    return cursor_number(&walk->cursor, walk->unit->state->header.address_bytes);
}

static uint64_t read_indexed_address(struct range_walk *walk)
{
    return unit_address(walk->unit,
                        (struct die_value){VALUE_INDEX, .number = cursor_varint(&walk->cursor)});
}

static void walk_old_list(struct range_walk *walk)
{
    uint64_t selects_base = walk->unit->state->header.address_bytes == 8 ? UINT64_MAX : UINT32_MAX;
    for (;;) {
        uint64_t start = read_address(walk), end = read_address(walk);
        if (!start && !end)
            return;
        if (start == selects_base)
            set_base(walk, end);
        else
            add_from_base(walk, start, end);
    }
}

static void walk_list(struct range_walk *walk)
{
    for (uint64_t start;;) {
        switch (cursor_number(&walk->cursor, 1)) {
        case DW_RLE_end_of_list:
            return;
        case DW_RLE_base_addressx:
            set_base(walk, read_indexed_address(walk));
            break;
        case DW_RLE_base_address:
            set_base(walk, read_address(walk));
            break;
        case DW_RLE_offset_pair:
            start = cursor_varint(&walk->cursor);
            add_from_base(walk, start, cursor_varint(&walk->cursor));
            break;
        case DW_RLE_startx_endx:
            start = read_indexed_address(walk);
            add(walk, start, read_indexed_address(walk));
            break;
        case DW_RLE_startx_length:
            start = read_indexed_address(walk);
            add(walk, start, start + cursor_varint(&walk->cursor));
            break;
        case DW_RLE_start_end:
            start = read_address(walk);
            add(walk, start, read_address(walk));
            break;
        case DW_RLE_start_length:
            start = read_address(walk);
            add(walk, start, start + cursor_varint(&walk->cursor));
            break;
        default:
            cursor_fail(&walk->cursor);
            return;
        }
    }
}

/* A split unit's lists are in its own file, right after the header. The base that its skeleton
 * gives is only for the skeleton. */
static struct cursor find_list(const struct unit *unit, struct die_value list)
{
    const struct dwarf_sections *sections = &unit->file->sections;
    unsigned offset_bytes = unit->state->header.offset_bytes;
    if (list.kind != VALUE_INDEX)
        return dwarf_cursor(sections, SECTION_RNGLISTS, list.number);
    uint64_t base = sections->is_split ? (offset_bytes == 8 ? 12 : 4) + RNGLISTS_HEADER_REST_BYTES
                                       : unit->state->root.rnglists_base.number;
    struct cursor offsets =
        dwarf_cursor(sections, SECTION_RNGLISTS, base + list.number * offset_bytes);
    uint64_t offset = cursor_number(&offsets, offset_bytes);
    return offsets.failed ? offsets : dwarf_cursor(sections, SECTION_RNGLISTS, base + offset);
}

/* Before DWARF 5, a split unit's lists stay with the skeleton. */
static struct cursor find_old_list(const struct unit *unit, struct die_value list)
{
    const struct unit *skeleton = unit->state->skeleton;
    uint64_t base = skeleton == unit ? 0 : skeleton->state->root.gnu_ranges_base.number;
    return dwarf_cursor(&skeleton->file->sections, SECTION_RANGES, base + list.number);
}

void unit_ranges(const struct unit *unit, const struct die_attributes *attributes,
                 address_ranges *ranges)
{
    struct range_walk walk = {
        .unit = unit, .base = unit->state->skeleton->state->base_address, .ranges = ranges};
    if (attributes->ranges.kind && unit->state->header.version >= 5) {
        walk.cursor = find_list(unit, attributes->ranges);
        walk_list(&walk);
    } else if (attributes->ranges.kind) {
        walk.cursor = find_old_list(unit, attributes->ranges);
        walk_old_list(&walk);
    } else if (attributes->low_pc.kind && attributes->high_pc.kind) {
        uint64_t start = unit_address(unit, attributes->low_pc);
        add(&walk, start,
            attributes->high_pc.kind == VALUE_NUMBER ? start + attributes->high_pc.number
                                                     : unit_address(unit, attributes->high_pc));
    }
    unit->reader->damaged |= walk.cursor.failed;
}
