/* The name of a function that DWARF describes.
 *
 * The entry with the code rarely has the name: it points to an abstract one, which may point to a
 * declaration, each perhaps in another unit or file. */
#include "symbolizer/dwarf/names.h"

#include "base/buffer.h"
#include "symbolizer/dwarf/scopes.h"
#include "symbolizer/names/demangle.h"

enum {
    MAX_HOPS = 16,
    MAX_SCOPES = 64,
};

struct declaration {
    struct die_reference entry; /* the last of the chain, which lies in the right scope */
    const char *name, *mangled;
};

static const char *qualified_name(struct die_reference entry, unsigned tag, unsigned depth);

static struct declaration find_declaration(struct die_reference entry)
{
    struct declaration found = {.entry = entry};
    struct die_attributes attributes;
    for (int hops = 0; entry.unit && !found.mangled && hops < MAX_HOPS &&
                       unit_read(entry.unit, entry.offset, &attributes);
         hops++) {
        const char *linkage = unit_text(entry.unit, attributes.linkage_name);
        found.entry = entry;
        if (!found.name)
            found.name = unit_text(entry.unit, attributes.name);
        if (linkage && name_is_mangled(linkage))
            found.mangled = linkage;
        else
            entry = unit_follow(entry.unit, attributes.origin.kind ? attributes.origin
                                                                   : attributes.specification);
    }
    return found;
}

static const char *anonymous_name(unsigned tag)
{
    if (tag == DW_TAG_subprogram)
        return NULL;
    return tag == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed type}";
}

/* gcc gives no mangled name to a function that other files cannot call. */
static const char *build_name(struct die_reference entry, unsigned tag, unsigned depth)
{
    struct declaration found = find_declaration(entry);
    const char *name = found.name ? found.name : anonymous_name(tag);
    if (found.mangled || !name || !scopes_are_cpp(found.entry.unit) || depth == MAX_SCOPES)
        return found.mangled ? found.mangled : name;

    struct die_reference parent = {found.entry.unit, 0};
    unsigned parent_tag;
    parent.offset = scopes_find_parent(parent.unit, found.entry.offset, &parent_tag);
    const char *scope = parent.offset ? qualified_name(parent, parent_tag, depth + 1) : NULL;
    if (!scope)
        return name;
    AUTO_BUFFER struct buffer text = {0};
    if (name_is_mangled(scope))
        name_demangle(&text, scope, false);
    else
        buffer_append_text(&text, scope);
    buffer_format(&text, "::%s", name);
    return arena_string(&entry.unit->reader->arena, buffer_text(&text));
}

static const char *qualified_name(struct die_reference entry, unsigned tag, unsigned depth)
{
    const struct map_entry *known = map_find(&entry.unit->state->names, entry.offset);
    if (known)
        return known->pointer;
    const char *name = build_name(entry, tag, depth);
    map_insert(&entry.unit->state->names, entry.offset)->pointer = (void *)name;
    return name;
}

const char *names_of_function(struct die_reference function)
{
    return function.unit ? qualified_name(function, DW_TAG_subprogram, 0) : NULL;
}
