/* Source files, found where the debug information says or where the user says that they went. */
#include "viewer/terminal/annotate/source.h"

#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"

#define MAX_SOURCE_BYTES (64 << 20)
#define MAX_LINE_BYTES   1000
#define TAB_COLUMNS      4
#define BYTE_ORDER_MARK  "\xef\xbb\xbf"

struct error *sources_check_mappings(const struct sources *sources)
{
    for (size_t i = 0; i < sources->mapping_count; i++)
        if (!strchr(sources->mappings[i], '='))
            return error_hint(error_usage("'%s' is not of the form OLD=NEW", sources->mappings[i]),
                              "for example: --source-map /build/app=$HOME/src/app");
    return NULL;
}

/* NULL unless OLD is whole folders of the path: /build is no part of /builds/a.c. */
static char *mapped_path(const char *mapping, const char *path)
{
    size_t length = strcspn(mapping, "=");
    const char *replacement = mapping + length + 1;
    while (length && mapping[length - 1] == '/')
        length--;
    if (strncmp(path, mapping, length) != 0 || (length && path[length] && path[length] != '/'))
        return NULL;
    const char *rest = path + length;
    return alloc_format("%s%s%s", *replacement ? replacement : ".",
                        !*rest || *rest == '/' ? "" : "/", rest);
}

static void try_reading(struct source_text *file, const char *path)
{
    struct stat status;
    file->bytes.size = 0;
    struct error *error = file_read(path, MAX_SOURCE_BYTES, &file->bytes);
    /* If no path opens, the message names the one that the user's own mapping gave. */
    if (!error || !file->path) {
        free(file->path);
        free(file->trouble);
        file->path = alloc_string(path);
        file->trouble = error ? alloc_string(error->message) : NULL;
    }
    if (!error && stat(path, &status) == 0)
        file->modified_unix_ns = status.st_mtim.tv_sec * NS_PER_SECOND + status.st_mtim.tv_nsec;
    error_free(error);
}

static void find_lines(struct source_text *file)
{
    const char *text = buffer_text(&file->bytes);
    size_t at = text_starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    while (at < file->bytes.size) {
        VEC_PUSH(&file->line_starts, at);
        while (at < file->bytes.size && text[at] != '\n' && text[at] != '\r')
            at++;
        at += text[at] == '\r' && text[at + 1] == '\n' ? 2 : 1;
    }
}

const struct source_text *sources_find(struct sources *sources, const char *path)
{
    struct map_entry *entry = map_insert(&sources->files, (uintptr_t)path);
    if (entry->pointer)
        return entry->pointer;
    struct source_text *file = entry->pointer = ALLOC(struct source_text);
    for (size_t i = 0; i <= sources->mapping_count && (!file->path || file->trouble); i++) {
        AUTO_FREE char *candidate = i < sources->mapping_count
                                        ? mapped_path(sources->mappings[i], path)
                                        : alloc_string(path);
        if (candidate)
            try_reading(file, candidate);
    }
    if (!file->trouble)
        find_lines(file);
    return file;
}

char *source_text_caveat(const struct source_text *file, const struct profile *profile)
{
    uint64_t recorded = profile->sources.items[0].run.start_unix_ns;
    if (file->trouble)
        return alloc_string(file->trouble);
    return recorded && file->modified_unix_ns > recorded
               ? alloc_format("%s was written after the recording, so its lines may have moved",
                              file->path)
               : NULL;
}

bool source_text_line(const struct source_text *file, uint32_t number, struct buffer *out)
{
    if (!number || number > file->line_starts.count)
        return false;
    const char *text = file->bytes.data + file->line_starts.items[number - 1];
    size_t start = out->size;
    for (; *text && *text != '\n' && *text != '\r'; text++) {
        bool between_characters = (*text & 0xc0) != 0x80;
        if (out->size - start >= MAX_LINE_BYTES && between_characters) {
            buffer_append_text(out, "…");
            break;
        }
        do
            buffer_append_byte(out, *text == '\t' ? ' ' : *text);
        while (*text == '\t' && (out->size - start) % TAB_COLUMNS);
    }
    return true;
}

void sources_deinit(struct sources *sources)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&sources->files, entry));) {
        struct source_text *file = entry->pointer;
        free(file->path);
        free(file->trouble);
        buffer_deinit(&file->bytes);
        VEC_FREE(&file->line_starts);
        free(file);
    }
    map_deinit(&sources->files);
}
