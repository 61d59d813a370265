/* The namespaces, types and functions of a unit. */
#include "symbolizer/dwarf/scopes.h"

#include "base/alloc.h"
#include "symbolizer/dwarf/entries.h"

/* An entry that has children. They are adjacent in the tree's array. */
struct scope {
    uint64_t offset, end;
    uint32_t first_child, child_count;
    uint16_t tag;
    bool expanded;
};

enum search_depth {
    SEARCHED_NOTHING,
    SEARCHED_NAMESPACES,
    SEARCHED_EVERYTHING,
};

struct scope_tree {
    VEC(struct scope) scopes; /* the first is the unit */
    struct range_index functions;
    size_t sorted_count;
    enum search_depth searched;
};

static bool is_namespace(unsigned tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_module;
}

static bool is_type(unsigned tag)
{
    return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

bool scopes_is_block(unsigned tag)
{
    return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

bool scopes_are_cpp(const struct unit *unit)
{
    switch (unit->state->root.language.number) {
    case DW_LANG_C_plus_plus:
    case DW_LANG_C_plus_plus_03:
    case DW_LANG_C_plus_plus_11:
    case DW_LANG_C_plus_plus_14:
    case DW_LANG_ObjC_plus_plus:
    case 0: /* dwz's partial units name no language */
        return true;
    default:
        return false;
    }
}

static struct scope_tree *tree_of(struct unit *unit)
{
    struct unit_state *state = unit->state;
    if (!state->scopes) {
        state->scopes = ALLOC(struct scope_tree);
        VEC_PUSH(&state->scopes->scopes,
                 (struct scope){.offset = state->header.root, .end = unit->size});
    }
    return state->scopes;
}

static void add_function(struct unit *unit, uint64_t offset)
{
    AUTO_VEC address_ranges ranges = {0};
    struct die_attributes attributes;
    unit_read(unit, offset, &attributes);
    unit_ranges(unit, &attributes, &ranges);
    VEC_FOREACH(range, &ranges)
        if (reader_has_code(unit->reader, range->start, range->end))
            range_index_add(&unit->state->scopes->functions, range->start, range->end, offset);
}

static struct scope expand(struct unit *unit, size_t number)
{
    struct scope_tree *tree = unit->state->scopes;
    struct scope scope = tree->scopes.items[number];
    struct entry entry;
    if (scope.expanded)
        return scope;
    scope.expanded = true;
    scope.first_child = (uint32_t)tree->scopes.count;
    bool follows_scope = false;
    for (bool more = entry_first_child(unit, scope.offset, &entry); more;
         more = entry_next(unit, &entry)) {
        if (follows_scope)
            VEC_LAST(&tree->scopes).end = entry.offset;
        if (entry.tag == DW_TAG_subprogram && entry.has_code)
            add_function(unit, entry.offset);
        follows_scope =
            (is_namespace(entry.tag) || is_type(entry.tag) || scopes_is_block(entry.tag) ||
             entry.tag == DW_TAG_subprogram || entry.tag == DW_TAG_enumeration_type) &&
            entry.has_children;
        if (follows_scope)
            VEC_PUSH(&tree->scopes,
                     (struct scope){entry.offset, scope.end, .tag = (uint16_t)entry.tag});
    }
    scope.child_count = (uint32_t)tree->scopes.count - scope.first_child;
    return tree->scopes.items[number] = scope;
}

/* C++ compilers describe the code of a method outside its class, unless the class is local. */
static void search(struct unit *unit, size_t number, bool in_function, unsigned nesting)
{
    struct scope_tree *tree = unit->state->scopes;
    struct scope scope = expand(unit, number);
    for (size_t i = scope.first_child; i < scope.first_child + scope.child_count; i++) {
        unsigned tag = tree->scopes.items[i].tag;
        bool is_function = tag == DW_TAG_subprogram;
        bool may_hold_code = in_function || is_function || !scopes_are_cpp(unit);
        if (nesting < MAX_NESTING &&
            (is_namespace(tag) || (tree->searched == SEARCHED_EVERYTHING && may_hold_code)))
            search(unit, i, in_function || is_function, nesting + 1);
    }
}

uint64_t scopes_find_function(struct unit *unit, uint64_t address, bool thorough)
{
    struct scope_tree *tree = tree_of(unit);
    for (;;) {
        if (tree->sorted_count != tree->functions.ranges.count)
            range_index_sort(&tree->functions);
        tree->sorted_count = tree->functions.ranges.count;
        const struct indexed_range *range =
            tree->searched ? range_index_find(&tree->functions, address, NULL) : NULL;
        if (range || tree->searched >= (thorough ? SEARCHED_EVERYTHING : SEARCHED_NAMESPACES))
            return range ? range->value : 0;
        tree->searched++;
        search(unit, 0, false, 0);
    }
}

static int compare_with_scope(const void *key, const void *item)
{
    const struct scope *scope = item;
    uint64_t offset = *(const uint64_t *)key;
    return offset <= scope->offset ? -1 : offset >= scope->end;
}

uint64_t scopes_find_parent(struct unit *unit, uint64_t offset, unsigned *tag)
{
    struct scope_tree *tree = tree_of(unit);
    uint64_t parent = 0;
    for (size_t number = 0;;) {
        struct scope scope = expand(unit, number);
        const struct scope *child = bsearch(&offset, tree->scopes.items + scope.first_child,
                                            scope.child_count, sizeof scope, compare_with_scope);
        if (!child)
            return parent;
        if (!scopes_is_block(child->tag)) {
            parent = child->offset;
            *tag = child->tag;
        }
        number = (size_t)(child - tree->scopes.items);
    }
}
