/* Names for the addresses of one ELF file, apart from any recording. */
#include "symbolizer/lookup.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "symbolizer/binary.h"

struct lookup {
    struct binary binary;
    char *real_path;
    bool full_names;
    struct map functions, files; /* what is shown, by the pointer to the binary's text */
    struct string_set texts;
    VEC(struct source_frame) frames;
};

struct error *lookup_open(const char *path, const struct symbolizer_options *options,
                          struct lookup **lookup)
{
    AUTO_ELF struct elf_file *file = NULL;
    TRY(elf_file_open(path, ELF_MAP, &file));
    if (file->type != ET_EXEC && file->type != ET_DYN)
        return error_hint(error_new("%s is not linked, so its code has no addresses", path),
                          "give the program or the shared library");
    struct lookup *opened = *lookup = ALLOC(struct lookup);
    opened->full_names = options->full_names;
    opened->real_path = realpath(path, NULL);
    if (!opened->real_path)
        opened->real_path = alloc_string(path);
    opened->binary = (struct binary){
        .path = opened->real_path, .search = search_new(options), .notifier = options->notifier};
    search_from_file(opened->binary.search, opened->real_path, TAKE(file), &opened->binary.files);
    return NULL;
}

void lookup_close(struct lookup *lookup)
{
    if (!lookup)
        return;
    binary_deinit(&lookup->binary);
    search_free(lookup->binary.search);
    map_deinit(&lookup->functions);
    map_deinit(&lookup->files);
    string_set_deinit(&lookup->texts);
    VEC_FREE(&lookup->frames);
    free(lookup->real_path);
    free(lookup);
}

struct error *lookup_prepare(struct lookup *lookup, const uint64_t *addresses, size_t count)
{
    const struct elf_file *changed = count ? module_files_changed(&lookup->binary.files) : NULL;
    if (changed)
        return error_hint(error_new("%s was written to while it was being read", changed->path),
                          "start again, or work on a copy");
    binary_look_up(&lookup->binary, addresses, count);
    return NULL;
}

static const char *printable(struct lookup *lookup, const char *text)
{
    AUTO_BUFFER struct buffer shown = {0};
    text_append_printable(&shown, text, strlen(text));
    return string_set_add(&lookup->texts, buffer_text(&shown), shown.size);
}

static const char *shown_file(struct lookup *lookup, const char *file)
{
    struct map_entry *entry = map_insert(&lookup->files, (uintptr_t)file);
    if (file && !entry->pointer)
        entry->pointer = (void *)printable(lookup, file);
    return entry->pointer;
}

static const char *shown_function(struct lookup *lookup, const char *name)
{
    struct map_entry *entry = map_insert(&lookup->functions, (uintptr_t)name);
    if (!entry->pointer) {
        AUTO_BUFFER struct buffer demangled = {0};
        binary_show_name(&lookup->binary, name, lookup->full_names, &demangled);
        entry->pointer = (void *)printable(lookup, buffer_text(&demangled));
    }
    return entry->pointer;
}

static const char *unnamed_function(struct lookup *lookup, uint64_t address)
{
    uint64_t start;
    if (!binary_function_start(&lookup->binary, address, &start))
        return "[unknown]";
    AUTO_FREE char *name = alloc_format("%s+0x%" PRIx64, text_base_name(lookup->real_path), start);
    return printable(lookup, name);
}

struct frame_chain lookup_frames(struct lookup *lookup, uint64_t address)
{
    binary_look_up(&lookup->binary, &address, 1);
    const struct frame_chain *chain = binary_frames(&lookup->binary, address);
    lookup->frames.count = 0;
    for (const struct source_frame *frame = chain->frames; frame < chain->frames + chain->count;
         frame++)
        VEC_PUSH(&lookup->frames,
                 (struct source_frame){frame->function ? shown_function(lookup, frame->function)
                                                       : unnamed_function(lookup, address),
                                       shown_file(lookup, frame->file), frame->line});
    return (struct frame_chain){lookup->frames.items, chain->count};
}
