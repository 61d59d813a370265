/* The DWARF sections that name addresses. */
#include "symbolizer/dwarf/sections.h"

#include <stdatomic.h>
#include <string.h>

#include "base/thread.h"
#include "formats/elf/section.h"

enum {
    BYTES_WORTH_A_THREAD = 256 << 10
};

struct loading {
    struct elf_file *file;
    struct dwarf_sections *sections;
    struct elf_section *sources[SECTION_COUNT];
    struct error *errors[SECTION_COUNT];
    atomic_uint next;
};

const char *dwarf_section_name(enum dwarf_section section, bool is_split)
{
    static const char *const names[SECTION_COUNT][2] = {
        [SECTION_INFO] = {".debug_info", ".debug_info.dwo"},
        [SECTION_ABBREV] = {".debug_abbrev", ".debug_abbrev.dwo"},
        [SECTION_STR] = {".debug_str", ".debug_str.dwo"},
        [SECTION_STR_OFFSETS] = {".debug_str_offsets", ".debug_str_offsets.dwo"},
        [SECTION_LINE] = {".debug_line", ".debug_line.dwo"},
        [SECTION_LINE_STR] = {".debug_line_str", ".debug_line_str.dwo"},
        [SECTION_ADDR] = {".debug_addr", ".debug_addr.dwo"},
        [SECTION_RANGES] = {".debug_ranges", ".debug_ranges.dwo"},
        [SECTION_RNGLISTS] = {".debug_rnglists", ".debug_rnglists.dwo"},
        [SECTION_ARANGES] = {".debug_aranges", ".debug_aranges.dwo"},
        [SECTION_CU_INDEX] = {".debug_cu_index", ".debug_cu_index"},
    };
    return names[section][is_split];
}

static void *load_remaining(void *argument)
{
    struct loading *loading = argument;
    for (unsigned i; (i = loading->next++) < SECTION_COUNT;)
        loading->errors[i] =
            elf_section_read(loading->file, loading->sources[i], &loading->sections->bytes[i]);
    return NULL;
}

struct error *dwarf_sections_read(struct dwarf_sections *sections, struct elf_file *file,
                                  bool is_split)
{
    *sections = (struct dwarf_sections){
        .word_bytes = file->word_bytes, .big_endian = file->big_endian, .is_split = is_split};
    struct loading loading = {.file = file, .sections = sections};
    for (enum dwarf_section i = 0; i < SECTION_COUNT; i++)
        loading.sources[i] =
            elf_file_debug_section(file, dwarf_section_name(i, is_split) + strlen(".debug_"));

    /* .debug_info is about as large as all the rest, so more than one helper would only wait. */
    const struct elf_section *info = loading.sources[SECTION_INFO];
    pthread_t helper;
    bool wants_help = file->image && info && info->size >= BYTES_WORTH_A_THREAD &&
                      elf_section_size(file, info) != info->size;
    struct error *refusal = wants_help ? thread_start(&helper, load_remaining, &loading) : NULL;
    load_remaining(&loading);
    if (wants_help && !refusal)
        pthread_join(helper, NULL);
    error_free(refusal);

    struct error *first = NULL;
    for (enum dwarf_section i = 0; i < SECTION_COUNT; i++)
        error_keep_first(&first, loading.errors[i]);
    return error_wrap(first, "%s is damaged", file->path);
}

const char *dwarf_string(const struct dwarf_sections *sections, enum dwarf_section section,
                         uint64_t offset)
{
    struct cursor cursor = dwarf_cursor(sections, section, offset);
    return memchr(cursor.at, 0, cursor_left(&cursor)) ? (const char *)cursor.at : NULL;
}
