/* Makes a copy of a recording that needs no binaries: its own blocks, and after them annex blocks
 * with the lines of each sampled address. */
#include "symbolizer/pack.h"

#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/map.h"
#include "base/text.h"
#include "formats/ring/reader.h"

enum {
    PACK_WRITER = RING_FIRST_ANNEX_WRITER + 0x10,
    BLOCK_BYTES = 1 << 20,
};

/* A location that had no name, with its short lines. The profile has its full ones. */
struct added_location {
    uint32_t number, module, first_short_line;
};

typedef VEC(struct added_location) added_locations;

struct annex {
    struct buffer *out;
    uint32_t ring_id, sequence;
    struct buffer records;
    const struct profile_module *module; /* that of the open block */
};

static void put_number(struct buffer *out, unsigned field, uint64_t value)
{
    if (!value)
        return;
    buffer_append_varint(out, field << 1);
    buffer_append_varint(out, value);
}

static void put_bytes(struct buffer *out, unsigned field, const void *bytes, size_t size)
{
    if (!size)
        return;
    buffer_append_varint(out, field << 1 | 1);
    buffer_append_varint(out, size);
    buffer_append(out, bytes, size);
}

static void put_text(struct buffer *out, unsigned field, const char *text)
{
    put_bytes(out, field, text, text ? strnlen(text, MSHOT_MAX_NAME_BYTES) : 0);
}

/* The module claims every frame of its block, so a frame is the module's own address. */
static void put_module(struct buffer *out, const struct profile_module *module)
{
    const struct module_description *description = &module->description;
    buffer_append_byte(out, MSHOT_RECORD_MODULE);
    put_number(out, MSHOT_MODULE_SIZE, UINT64_MAX);
    put_number(out, MSHOT_MODULE_KIND, description->kind);
    put_number(out, MSHOT_MODULE_FLAGS, description->flags);
    put_text(out, MSHOT_MODULE_PATH, description->path);
    put_bytes(out, MSHOT_MODULE_BUILD_ID, description->build_id.bytes, description->build_id.size);
    put_number(out, MSHOT_MODULE_FILE_BYTES, description->file_bytes);
    put_number(out, MSHOT_MODULE_FILE_MTIME_NS, description->file_mtime_ns);
    put_text(out, MSHOT_MODULE_PROCESS, description->process);
    if (module->names_from) {
        AUTO_FREE char *origin = alloc_format(NAMES_FROM_PACK "%s", module->names_from);
        put_text(out, MSHOT_MODULE_NAMES_FROM, origin);
    }
    buffer_append_byte(out, 0);
}

static void end_block(struct annex *annex)
{
    if (annex->module)
        ring_append_block(annex->out, annex->ring_id, PACK_WRITER, annex->sequence++,
                          annex->records.data, annex->records.size);
    annex->records.size = 0;
    annex->module = NULL;
}

static struct buffer *begin_record(struct annex *annex, const struct profile_module *module,
                                   enum mshot_record_type type)
{
    if (annex->module != module || annex->records.size >= BLOCK_BYTES) {
        end_block(annex);
        annex->module = module;
        put_module(&annex->records, module);
    }
    buffer_append_byte(&annex->records, type);
    return &annex->records;
}

static void put_location(struct annex *annex, const struct profile *profile,
                         const struct added_location *added)
{
    const struct profile_location *location = &profile->locations.items[added->number];
    struct buffer *out =
        begin_record(annex, &profile->modules.items[added->module], MSHOT_RECORD_LOCATION);
    put_number(out, MSHOT_LOCATION_FRAME, location->address);
    for (size_t i = 0; i < location->line_count; i++) {
        const struct profile_line *line = &profile->lines.items[added->first_short_line + i];
        const struct profile_function *function = &profile->functions.items[line->function];
        const char *full =
            profile->functions.items[profile_lines(profile, added->number)[i].function].name;
        put_text(out, MSHOT_LOCATION_FUNCTION, function->name);
        put_text(out, MSHOT_LOCATION_FULL_NAME, full == function->name ? NULL : full);
        put_text(out, MSHOT_LOCATION_FILE, line->file);
        put_number(out, MSHOT_LOCATION_LINE, line->line);
        put_number(out, MSHOT_LOCATION_UNNAMED, function->unnamed);
    }
    buffer_append_byte(out, 0);
}

/* Readers repair firmware's stacks from its code, symbols and unwind tables. The other DWARF is
 * most of the file, so it is made empty where it lies, and then compresses to nothing. */
static void blank_dwarf(const struct elf_file *file, uint8_t *image)
{
    uint8_t *header = image + ELF_FIELD(file, image, Ehdr, e_shoff);
    size_t size_field =
        file->word_bytes == 8 ? offsetof(Elf64_Shdr, sh_size) : offsetof(Elf32_Shdr, sh_size);
    VEC_FOREACH(section, &file->sections) {
        if (strstr(section->name, "debug_") && !text_ends_with(section->name, "debug_frame") &&
            section->offset <= file->file_bytes &&
            section->size <= file->file_bytes - section->offset) {
            memset(image + section->offset, 0, section->size);
            memset(header + size_field, 0, file->word_bytes);
        }
        header += ELF_SIZE(file, Shdr);
    }
}

static struct error *put_image(struct annex *annex, const struct profile_module *module,
                               const struct elf_file *file)
{
    if (file->file_bytes > MSHOT_MAX_IMAGE_BYTES || !file->image)
        return error_hint(error_new("cannot pack %s: it is too large", file->path),
                          "split it with objcopy --only-keep-debug and strip --strip-debug");
    AUTO_FREE uint8_t *image = alloc_copy(file->image, file->file_bytes);
    if (file->sections.count)
        blank_dwarf(file, image);
    for (size_t offset = 0; offset < file->file_bytes; offset += BLOCK_BYTES) {
        struct buffer *out = begin_record(annex, module, MSHOT_RECORD_IMAGE);
        put_number(out, MSHOT_IMAGE_OFFSET, offset);
        put_bytes(out, MSHOT_IMAGE_BYTES, image + offset,
                  MIN_OF(BLOCK_BYTES, file->file_bytes - offset));
        buffer_append_byte(out, 0);
    }
    return NULL;
}

static struct error *put_images(struct annex *annex, struct symbolizer *symbolizer,
                                const struct profile *profile)
{
    CLEANUP(map_deinit) struct map stored = {0};
    AUTO_VEC VEC(uint32_t) numbers = {0};
    VEC_FOREACH(source, &profile->sources) {
        VEC_PUSH(&numbers, source->first_module);
        VEC_FOREACH(other, &source->other_images)
            VEC_PUSH(&numbers, *other);
    }
    VEC_FOREACH(number, &numbers) {
        const struct profile_module *module = &profile->modules.items[*number];
        if (!*number || module->image.size || map_insert(&stored, *number)->value++)
            continue;
        const struct elf_file *file = symbolizer_module_elf(symbolizer, module);
        if (file)
            TRY(put_image(annex, module, file));
    }
    return NULL;
}

static struct error *read_every_run(struct profile *profile, const struct ring_scan *scan,
                                    const char *name)
{
    TRY(ring_read(profile, scan, &(struct ring_read_options){.name = name}));
    for (size_t i = 0; i < profile->sources.items[0].runs.count; i++) {
        uint32_t run = profile->sources.items[0].runs.items[i].number;
        if (!profile->sources.items[0].runs.items[i].was_read)
            TRY(ring_read(profile, scan,
                          &(struct ring_read_options){.name = name, .has_run = true, .run = run}));
    }
    return NULL;
}

static int by_module(const void *left, const void *right)
{
    const struct added_location *a = left, *b = right;
    return a->module != b->module ? COMPARE(a->module, b->module) : COMPARE(a->number, b->number);
}

/* A module packed without DWARF is named afresh, which may find only what is stored already. */
static bool has_same_lines(const struct profile *profile, const struct profile_location *a,
                           const struct profile_location *b)
{
    return a->line_count == b->line_count &&
           memcmp(&profile->lines.items[a->first_line], &profile->lines.items[b->first_line],
                  a->line_count * sizeof(struct profile_line)) == 0;
}

static bool is_named_by_late_map(const struct profile_module *module)
{
    return module->description.kind == MSHOT_MODULE_JIT && module->origin == NAMES_LOOKED_UP;
}

static bool is_worth_storing(const struct profile *profile, uint32_t location)
{
    const struct profile_module *module =
        &profile->modules.items[profile->locations.items[location].module];
    if (is_named_by_late_map(module))
        return !profile->functions.items[profile_lines(profile, location)->function].unnamed;
    return module_has_file(&module->description);
}

/* Names are stored both short and full, since the reader chooses. The second naming appends its
 * lines, so those of the first stay valid. */
static void name_twice(struct symbolizer *symbolizer, struct profile *profile,
                       added_locations *added)
{
    size_t stored_count = profile->locations.count;
    AUTO_FREE struct profile_location *stored =
        alloc_copy(profile->locations.items, stored_count * sizeof *stored);
    symbolizer_unwind_firmware(symbolizer, profile);
    symbolizer_name_profile(symbolizer, profile);
    for (uint32_t i = 1; i < profile->locations.count; i++) {
        struct profile_location *location = &profile->locations.items[i];
        bool is_new = i >= stored_count || !has_same_lines(profile, location, &stored[i]);
        if (is_new && !location->symbol && location->module && is_worth_storing(profile, i)) {
            VEC_PUSH(added, (struct added_location){i, location->module, location->first_line});
            location->line_count = 0;
        }
    }
    profile->full_names = true;
    symbolizer_name_profile(symbolizer, profile);
    VEC_SORT(added, by_module);
}

struct error *pack_recording(struct symbolizer *symbolizer, const struct ring_scan *scan,
                             const char *name, struct buffer *out, struct pack_summary *summary)
{
    AUTO_PROFILE struct profile profile;
    profile_init(&profile);
    TRY(read_every_run(&profile, scan, name));
    AUTO_VEC added_locations added = {0};
    name_twice(symbolizer, &profile, &added);
    symbolizer_check_named_files(symbolizer, &profile);

    struct annex annex = {.out = out, .ring_id = scan->ring_id};
    VEC_FOREACH(block, &scan->blocks)
        if (block->writer == PACK_WRITER)
            annex.sequence = block->sequence + 1;
    ring_scan_write(scan, out);

    *summary = (struct pack_summary){0};
    bool found = false, named = false;
    VEC_FOREACH(location, &added) {
        if (location == added.items || location[-1].module != location->module) {
            const struct profile_module *module = &profile.modules.items[location->module];
            found = is_named_by_late_map(module) || symbolizer_module_elf(symbolizer, module);
            named = found && module->names_from;
            ++*(named ? &summary->modules : &summary->missing_modules);
        }
        if (found) /* even with no names, it tells where each function starts */
            put_location(&annex, &profile, location);
        summary->addresses += named;
    }
    struct error *error = put_images(&annex, symbolizer, &profile);
    end_block(&annex);
    buffer_deinit(&annex.records);
    return error;
}
