/* Split DWARF: the unit that a skeleton stands for. */
#include "symbolizer/dwarf/split.h"

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "formats/elf/section.h"

/* A package's index: a header of four words, a hash table of IDs, the table of their row numbers,
 * a row that says which section each column is, the rows of offsets, and the rows of sizes. */
enum {
    WORD_BYTES = 4,
    ID_BYTES = 8,
    INDEX_HEADER_BYTES = 4 * WORD_BYTES,
    MAX_COLUMNS = 16,
};

static uint64_t index_number(const struct dwarf_sections *package, uint64_t offset, size_t size)
{
    struct cursor cursor = dwarf_cursor(package, SECTION_CU_INDEX, offset);
    return cursor_number(&cursor, size);
}

/* Rows count from 1; 0 means that the package lacks the unit. */
static uint64_t find_row(const struct dwarf_sections *package, uint64_t slots, uint64_t id)
{
    uint64_t mask = slots - 1, step = (id >> 32 & mask) | 1;
    for (uint64_t tries = 0, slot = id & mask; tries < slots;
         tries++, slot = (slot + step) & mask) {
        uint64_t row = index_number(
            package, INDEX_HEADER_BYTES + slots * ID_BYTES + slot * WORD_BYTES, WORD_BYTES);
        if (!row || index_number(package, INDEX_HEADER_BYTES + slot * ID_BYTES, ID_BYTES) == id)
            return row;
    }
    return 0;
}

/* GNU's index has other numbers than DWARF 5's, but not for the sections that both have. */
static enum dwarf_section column_section(uint64_t column, unsigned version)
{
    switch (column) {
    case DW_SECT_INFO:
        return SECTION_INFO;
    case DW_SECT_ABBREV:
        return SECTION_ABBREV;
    case DW_SECT_STR_OFFSETS:
        return SECTION_STR_OFFSETS;
    case DW_SECT_RNGLISTS:
        return version >= 5 ? SECTION_RNGLISTS : SECTION_COUNT;
    default:
        return SECTION_COUNT;
    }
}

/* Cuts the sections down to one unit's parts. */
static bool narrow_to_unit(struct dwarf_sections *sections, const struct unit_header *header)
{
    uint64_t columns = index_number(sections, WORD_BYTES, WORD_BYTES);
    uint64_t rows = index_number(sections, 2 * WORD_BYTES, WORD_BYTES);
    uint64_t slots = index_number(sections, 3 * WORD_BYTES, WORD_BYTES);
    uint64_t row = find_row(sections, slots, header->dwo_id);
    uint64_t table = INDEX_HEADER_BYTES + slots * (ID_BYTES + WORD_BYTES);
    if (!row || columns > MAX_COLUMNS)
        return false;
    for (uint64_t at = table; at < table + columns * WORD_BYTES; at += WORD_BYTES) {
        enum dwarf_section section =
            column_section(index_number(sections, at, WORD_BYTES), header->version);
        uint64_t offset = index_number(sections, at + row * columns * WORD_BYTES, WORD_BYTES);
        uint64_t size =
            index_number(sections, at + (rows + row) * columns * WORD_BYTES, WORD_BYTES);
        if (section == SECTION_COUNT || !size)
            continue;
        if (offset + size > sections->bytes[section].size)
            return false;
        sections->bytes[section] =
            (struct elf_bytes){sections->bytes[section].data + offset, size, 0};
    }
    return true;
}

static struct unit *find_in(const struct dwarf_sections *sections, const struct unit *skeleton)
{
    struct unit_file *file = arena_alloc(&skeleton->reader->arena, sizeof *file);
    file->sections = *sections;
    unit_file_scan(file, skeleton->reader);
    VEC_FOREACH(unit, &file->units) {
        if (!unit_open(unit))
            continue;
        if (unit->state->header.dwo_id == skeleton->state->header.dwo_id)
            return unit;
        unit_close(unit);
    }
    return NULL;
}

static struct elf_file *open_split(struct dwarf_reader *reader, const char *path,
                                   struct dwarf_sections *sections)
{
    AUTO_ELF struct elf_file *file = NULL;
    error_free(elf_file_open(path, ELF_MAP, &file));
    struct error *error = file ? dwarf_sections_read(sections, file, true) : NULL;
    reader->damaged |= error != NULL;
    bool usable = file && !error;
    error_free(error);
    return usable ? TAKE(file) : NULL;
}

static struct unit *find_in_package(const struct dwarf_sections *package,
                                    const struct unit *skeleton)
{
    struct dwarf_sections sections = *package;
    return narrow_to_unit(&sections, &skeleton->state->header) ? find_in(&sections, skeleton)
                                                               : NULL;
}

/* A package has no build ID, so the first that holds a wanted unit is the module's. */
static struct unit *search_packages(const struct unit *skeleton)
{
    struct dwarf_reader *reader = skeleton->reader;
    if (reader->package.is_split)
        return find_in_package(&reader->package, skeleton);

    AUTO_PATHS struct path_list paths = {0};
    const char *owners[] = {reader->source->module_path, reader->source->files->dwarf->path};
    for (size_t i = 0; i < COUNT_OF(owners); i++) {
        AUTO_FREE char *name = alloc_format("%s.dwp", text_base_name(owners[i]));
        search_list_companions(reader->source->search, owners[i], NULL, name, &paths);
    }
    VEC_FOREACH(path, &paths) {
        struct dwarf_sections sections;
        struct elf_file *file = open_split(reader, *path, &sections);
        struct unit *unit = file ? find_in_package(&sections, skeleton) : NULL;
        if (unit) {
            reader->package = sections;
            return unit;
        }
        elf_file_close(file);
    }
    return NULL;
}

/* gcc gives each unit of types a section of its own, all of the same name. */
static struct unit *search_file(const char *path, const struct unit *skeleton)
{
    struct dwarf_sections sections;
    struct elf_file *file = open_split(skeleton->reader, path, &sections);
    for (size_t i = file ? file->sections.count : 0; i--;) {
        struct elf_section *section = &file->sections.items[i];
        if (!text_ends_with(section->name, "debug_info.dwo"))
            continue;
        error_free(elf_section_read(file, section, &sections.bytes[SECTION_INFO]));
        struct unit *unit = find_in(&sections, skeleton);
        if (unit)
            return unit;
    }
    elf_file_close(file);
    return NULL;
}

static struct unit *search_files(const struct unit *skeleton, const char *name)
{
    const struct dwarf_source *source = skeleton->reader->source;
    AUTO_PATHS struct path_list paths = {0};
    search_list_companions(source->search, source->module_path,
                           unit_text(skeleton, skeleton->state->root.directory), name, &paths);
    search_list_companions(source->search, source->files->dwarf->path, NULL, name, &paths);
    struct unit *unit = NULL;
    for (size_t i = 0; i < paths.count && !unit; i++)
        unit = search_file(paths.items[i], skeleton);
    return unit;
}

struct unit *split_resolve(struct unit *unit)
{
    struct unit_state *state = unit->state;
    const char *name = unit_text(unit, state->root.dwo_name);
    if (name && !state->split_sought) {
        state->split_sought = true;
        state->split = search_packages(unit);
        if (!state->split)
            state->split = search_files(unit, name);
        if (state->split)
            state->split->state->skeleton = unit;
        else if (!unit->reader->missing_dwo)
            unit->reader->missing_dwo = name;
    }
    return state->split ? state->split : unit;
}
