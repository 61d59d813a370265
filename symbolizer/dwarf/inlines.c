/* The calls that were inlined into a function. Each level of them is read when an address first
 * falls into it, since an optimised function can hold thousands. */
#include "symbolizer/dwarf/inlines.h"

#include "symbolizer/dwarf/entries.h"
#include "symbolizer/dwarf/lines.h"
#include "symbolizer/dwarf/names.h"
#include "symbolizer/dwarf/scopes.h"

/* A function, or a call inlined into it. */
struct call {
    uint64_t offset;
    struct die_value origin;
    uint32_t file, line; /* of the call */
    bool has_file, expanded;
    uint32_t range_count;
    struct call_range *ranges; /* of the calls directly inside it */
};

struct call_range {
    struct address_range range;
    struct call *call;
};

typedef VEC(struct call_range) call_ranges;

static void add_call(struct unit *unit, uint64_t offset, call_ranges *found)
{
    AUTO_VEC address_ranges ranges = {0};
    struct die_attributes attributes;
    unit_read(unit, offset, &attributes);
    unit_ranges(unit, &attributes, &ranges);
    struct call *call = arena_alloc(&unit->reader->arena, sizeof *call);
    *call = (struct call){
        .offset = offset,
        .origin = attributes.origin,
        .file = (uint32_t)attributes.call_file.number,
        .line = (uint32_t)attributes.call_line.number,
        .has_file = attributes.call_file.kind,
    };
    VEC_FOREACH(range, &ranges)
        VEC_PUSH(found, (struct call_range){*range, call});
}

static void collect_calls(struct unit *unit, uint64_t parent, call_ranges *found, unsigned nesting)
{
    struct entry entry;
    for (bool more = entry_first_child(unit, parent, &entry); more;
         more = entry_next(unit, &entry)) {
        if (entry.tag == DW_TAG_inlined_subroutine)
            add_call(unit, entry.offset, found);
        else if (scopes_is_block(entry.tag) && nesting < MAX_NESTING)
            collect_calls(unit, entry.offset, found, nesting + 1);
    }
}

static void expand(struct unit *unit, struct call *call)
{
    AUTO_VEC call_ranges found = {0};
    call->expanded = true;
    collect_calls(unit, call->offset, &found, 0);
    call->range_count = (uint32_t)found.count;
    if (found.count)
        call->ranges =
            arena_copy(&unit->reader->arena, found.items, found.count * sizeof *found.items);
}

/* Where a compiler lets two calls claim an address, other tools take the later one too. */
static struct call *call_inside(struct unit *unit, struct call *outer, uint64_t address)
{
    if (!outer->expanded)
        expand(unit, outer);
    for (size_t i = outer->range_count; i--;)
        if (outer->ranges[i].range.start <= address && address < outer->ranges[i].range.end)
            return outer->ranges[i].call;
    return NULL;
}

static void append_frames(struct unit *unit, struct call *call, uint64_t address,
                          source_frames *frames, unsigned nesting)
{
    struct source_frame frame = {0};
    struct call *inner = nesting < MAX_NESTING ? call_inside(unit, call, address) : NULL;
    if (inner) {
        append_frames(unit, inner, address, frames, nesting + 1);
        frame.file = inner->has_file ? lines_file(unit->state->skeleton, inner->file) : NULL;
        frame.line = inner->line;
    }
    frame.function =
        names_of_function(call->origin.kind ? unit_follow(unit, call->origin)
                                            : (struct die_reference){unit, call->offset});
    VEC_PUSH(frames, frame);
}

void inlines_find(struct unit *unit, uint64_t offset, uint64_t address, source_frames *frames)
{
    struct map_entry *entry = map_insert(&unit->state->functions, offset);
    if (!entry->pointer) {
        entry->pointer = arena_alloc(&unit->reader->arena, sizeof(struct call));
        ((struct call *)entry->pointer)->offset = offset;
    }
    append_frames(unit, entry->pointer, address, frames, 0);
}
