/* The only file that calls libdwarf. It builds with 20210528, and with 0.10 and later. */
#include "symbolizer/dwarf/libdwarf.h"

#include <libdwarf.h>

#include "base/alloc.h"

#ifdef DW_LIBDWARF_VERSION_MAJOR
typedef Dwarf_Obj_Access_Section_a object_section;
typedef Dwarf_Obj_Access_Interface_a object_interface;
typedef Dwarf_Unsigned section_number;
typedef Dwarf_Small byte_order;
#define MEMBER(name) as_##name
#define ORDER_BIG    DW_END_big
#define ORDER_LITTLE DW_END_little
#else
typedef Dwarf_Obj_Access_Section object_section;
typedef Dwarf_Obj_Access_Interface object_interface;
typedef Dwarf_Half section_number;
typedef Dwarf_Endianness byte_order;
#define MEMBER(name) name
#define ORDER_BIG    DW_OBJECT_MSB
#define ORDER_LITTLE DW_OBJECT_LSB
#endif

struct libdwarf_unit {
    Dwarf_Debug debug;
    object_interface object;
    struct dwarf_sections sections;
    bool *damaged;
    Dwarf_Error error;
};

/* The sections after the null one. Given the range lists, libdwarf would index all of them. */
static const enum dwarf_section shown[] = {SECTION_INFO,        SECTION_ABBREV,   SECTION_STR,
                                           SECTION_STR_OFFSETS, SECTION_LINE_STR, SECTION_ADDR};

static int describe_section(void *object, section_number number, object_section *section,
                            int *error)
{
    const struct dwarf_sections *sections = object;
    *section = (object_section){.MEMBER(name) = ""};
    *error = 0;
    if (number && sections->bytes[shown[number - 1]].size) {
        section->MEMBER(name) = dwarf_section_name(shown[number - 1], sections->is_split);
        section->MEMBER(size) = sections->bytes[shown[number - 1]].size;
        section->MEMBER(type) = SHT_PROGBITS;
    }
    return DW_DLV_OK;
}

static int load_section(void *object, section_number number, Dwarf_Small **bytes, int *error)
{
    const struct dwarf_sections *sections = object;
    *error = 0;
    *bytes = number ? (Dwarf_Small *)sections->bytes[shown[number - 1]].data : NULL;
    return *bytes ? DW_DLV_OK : DW_DLV_NO_ENTRY;
}

static byte_order get_byte_order(void *object)
{
    return ((const struct dwarf_sections *)object)->big_endian ? ORDER_BIG : ORDER_LITTLE;
}

static Dwarf_Small get_word_bytes(void *object)
{
    return (Dwarf_Small)((const struct dwarf_sections *)object)->word_bytes;
}

static Dwarf_Unsigned count_sections(void *object)
{
    (void)object;
    return COUNT_OF(shown) + 1;
}

#ifdef DW_LIBDWARF_VERSION_MAJOR
static Dwarf_Unsigned get_file_bytes(void *object)
{
    (void)object;
    return INT64_MAX; /* it only bounds the sections, which are already in memory */
}

static const Dwarf_Obj_Access_Methods_a methods = {
    .om_get_section_info = describe_section,
    .om_get_byte_order = get_byte_order,
    .om_get_length_size = get_word_bytes,
    .om_get_pointer_size = get_word_bytes,
    .om_get_filesize = get_file_bytes,
    .om_get_section_count = count_sections,
    .om_load_section = load_section,
};

static void finish(struct libdwarf_unit *unit)
{
    dwarf_object_finish(unit->debug);
}
#else
static const Dwarf_Obj_Access_Methods methods = {
    .get_section_info = describe_section,
    .get_byte_order = get_byte_order,
    .get_length_size = get_word_bytes,
    .get_pointer_size = get_word_bytes,
    .get_section_count = count_sections,
    .load_section = load_section,
};

static void finish(struct libdwarf_unit *unit)
{
    dwarf_object_finish(unit->debug, &unit->error);
}
#endif

static bool succeeded(struct libdwarf_unit *unit, int status)
{
    if (status == DW_DLV_ERROR) {
        *unit->damaged = true;
        dwarf_dealloc_error(unit->debug, unit->error);
    }
    return status == DW_DLV_OK;
}

/* Calls a function of libdwarf, all of which take the place for an error last. */
#define CALL(unit, function, ...) succeeded(unit, function(__VA_ARGS__, &(unit)->error))

static bool read_header(struct libdwarf_unit *unit, struct unit_header *header)
{
    Dwarf_Half version, address_bytes, offset_bytes, type;
    Dwarf_Sig8 id = {0};
    Dwarf_Off abbreviations, root_offset = 0;
    Dwarf_Unsigned next;
    Dwarf_Die root;
    if (!CALL(unit, dwarf_next_cu_header_d, unit->debug, true, NULL, &version, &abbreviations,
              &address_bytes, &offset_bytes, NULL, &id, NULL, &next, &type) ||
        !CALL(unit, dwarf_siblingof_b, unit->debug, NULL, true, &root))
        return false;
    bool whole = CALL(unit, dwarf_dieoffset, root, &root_offset);
    dwarf_dealloc_die(root);
    *header = (struct unit_header){
        .version = version,
        .address_bytes = address_bytes,
        .offset_bytes = offset_bytes,
        .dwo_id = bytes_number((const uint8_t *)id.signature, sizeof id.signature,
                               unit->sections.big_endian),
        .abbreviations = abbreviations,
        .root = root_offset,
    };
    return whole;
}

/* Version 20210528 refuses the form that `dwz -5` writes for a reference. We give it the form for a
 * string instead, which has the same four bytes and is an offset in the supplement too. */
void libdwarf_adapt_abbreviations(struct dwarf_sections *sections, struct arena *arena)
{
    struct elf_bytes *table = &sections->bytes[SECTION_ABBREV];
    if (!table->size)
        return;
    table->data = arena_copy(arena, table->data, table->size);
    for (struct cursor cursor = dwarf_cursor(sections, SECTION_ABBREV, 0); cursor_left(&cursor);) {
        if (!cursor_varint(&cursor))
            continue;            /* the end of one unit's table */
        cursor_varint(&cursor);  /* the tag */
        cursor_skip(&cursor, 1); /* whether it has children */
        for (uint64_t name = 1; name;) {
            name = cursor_varint(&cursor);
            uint8_t *place = (uint8_t *)cursor.at;
            uint64_t form = cursor_varint(&cursor);
            if (form == DW_FORM_ref_sup4)
                *place = DW_FORM_strp_sup;
            else if (form == DW_FORM_implicit_const)
                cursor_signed_varint(&cursor);
        }
    }
}

struct libdwarf_unit *libdwarf_open(const struct dwarf_sections *sections, bool *damaged,
                                    struct unit_header *header)
{
    /* Otherwise libdwarf keeps a tree of all that it allocates, which doubles its time. */
    dwarf_set_de_alloc_flag(0);

    struct libdwarf_unit *unit = ALLOC(struct libdwarf_unit);
    unit->sections = *sections;
    unit->damaged = damaged;
    unit->object = (object_interface){&unit->sections, &methods};
    unsigned group = sections->is_split ? DW_GROUPNUMBER_DWO : DW_GROUPNUMBER_BASE;
    if (CALL(unit, dwarf_object_init_b, &unit->object, NULL, NULL, group, &unit->debug) &&
        read_header(unit, header))
        return unit;
    *damaged = true;
    libdwarf_close(unit);
    return NULL;
}

void libdwarf_close(struct libdwarf_unit *unit)
{
    if (unit && unit->debug)
        finish(unit);
    free(unit);
}

static struct die_value *member_for(struct die_attributes *attributes, Dwarf_Half name)
{
    switch (name) {
    case DW_AT_name:
        return &attributes->name;
    case DW_AT_linkage_name:
    case DW_AT_MIPS_linkage_name:
        return &attributes->linkage_name;
    case DW_AT_abstract_origin:
        return &attributes->origin;
    case DW_AT_specification:
        return &attributes->specification;
    case DW_AT_low_pc:
        return &attributes->low_pc;
    case DW_AT_high_pc:
        return &attributes->high_pc;
    case DW_AT_ranges:
        return &attributes->ranges;
    case DW_AT_call_file:
        return &attributes->call_file;
    case DW_AT_call_line:
        return &attributes->call_line;
    case DW_AT_language:
        return &attributes->language;
    case DW_AT_comp_dir:
        return &attributes->directory;
    case DW_AT_stmt_list:
        return &attributes->lines;
    case DW_AT_dwo_name:
    case DW_AT_GNU_dwo_name:
        return &attributes->dwo_name;
    case DW_AT_GNU_dwo_id:
        return &attributes->dwo_id;
    case DW_AT_addr_base:
    case DW_AT_GNU_addr_base:
        return &attributes->addr_base;
    case DW_AT_rnglists_base:
        return &attributes->rnglists_base;
    case DW_AT_GNU_ranges_base:
        return &attributes->gnu_ranges_base;
    default:
        return NULL;
    }
}

static struct die_value read_value(struct libdwarf_unit *unit, Dwarf_Attribute attribute,
                                   Dwarf_Half form)
{
    Dwarf_Unsigned number = 0;
    Dwarf_Signed signed_number = 0;
    char *text = NULL;
    enum die_value_kind kind = VALUE_NUMBER;
    bool read;
    switch (form) {
    case DW_FORM_addr:
        kind = VALUE_ADDRESS;
        read = CALL(unit, dwarf_formaddr, attribute, &number);
        break;
    case DW_FORM_addrx:
    case DW_FORM_addrx1 ... DW_FORM_addrx4:
    case DW_FORM_GNU_addr_index:
        kind = VALUE_INDEX;
        read = CALL(unit, dwarf_get_debug_addr_index, attribute, &number);
        break;
    case DW_FORM_string:
    case DW_FORM_strp:
    case DW_FORM_line_strp:
    case DW_FORM_strx:
    case DW_FORM_strx1 ... DW_FORM_strx4:
    case DW_FORM_GNU_str_index:
        read = CALL(unit, dwarf_formstring, attribute, &text);
        return (struct die_value){read ? VALUE_TEXT : VALUE_ABSENT, .text = text};
    case DW_FORM_ref1 ... DW_FORM_ref_udata:
        kind = VALUE_IN_UNIT;
        read = CALL(unit, dwarf_global_formref, attribute, &number);
        break;
    case DW_FORM_ref_addr:
        kind = VALUE_IN_FILE;
        read = CALL(unit, dwarf_global_formref, attribute, &number);
        break;
    case DW_FORM_GNU_ref_alt:
    case DW_FORM_GNU_strp_alt:
    case DW_FORM_ref_sup4:
    case DW_FORM_ref_sup8:
    case DW_FORM_strp_sup:
        kind = VALUE_IN_SUPPLEMENT;
        read = CALL(unit, dwarf_global_formref, attribute, &number);
        break;
    case DW_FORM_rnglistx:
        kind = VALUE_INDEX;
        read = CALL(unit, dwarf_formudata, attribute, &number);
        break;
    case DW_FORM_sec_offset:
        read = CALL(unit, dwarf_global_formref, attribute, &number);
        break;
    case DW_FORM_sdata:
    case DW_FORM_implicit_const:
        read = CALL(unit, dwarf_formsdata, attribute, &signed_number);
        number = (Dwarf_Unsigned)signed_number;
        break;
    case DW_FORM_ref_sig8:
        read = false;
        break;
    default:
        read = CALL(unit, dwarf_formudata, attribute, &number);
    }
    return (struct die_value){read ? kind : VALUE_ABSENT, .number = number};
}

bool libdwarf_read(struct libdwarf_unit *unit, uint64_t offset, struct die_attributes *attributes)
{
    Dwarf_Die die;
    Dwarf_Attribute *list = NULL;
    Dwarf_Signed count = 0;
    *attributes = (struct die_attributes){0};
    if (!CALL(unit, dwarf_offdie_b, unit->debug, offset, true, &die))
        return false;
    CALL(unit, dwarf_attrlist, die, &list, &count);
    for (Dwarf_Signed i = 0; i < count; i++) {
        Dwarf_Half name, form;
        struct die_value *member =
            CALL(unit, dwarf_whatattr, list[i], &name) ? member_for(attributes, name) : NULL;
        if (member && CALL(unit, dwarf_whatform, list[i], &form))
            *member = read_value(unit, list[i], form);
        dwarf_dealloc_attribute(list[i]);
    }
    if (list)
        dwarf_dealloc(unit->debug, list, DW_DLA_LIST);
    dwarf_dealloc_die(die);
    return true;
}
