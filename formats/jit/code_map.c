/* A process's generated code as its jitdump describes it at one time. */
#include "formats/jit/code_map.h"

#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/hash.h"
#include "base/search.h"
#include "formats/ring/freestanding/layout.h"

static const char *keep_file_name(struct code_map *map, const char *file)
{
    return file && *file ? string_set_add(&map->files, file, strnlen(file, MSHOT_MAX_NAME_BYTES))
                         : NULL;
}

static struct jit_function *load(struct code_map *map, const struct jitdump_event *event)
{
    size_t count = event->line_count, eh_frame_bytes = cursor_left(&event->eh_frame);
    struct jit_function *function =
        function_tree_put(&map->functions, event->address, event->size, event->name,
                          strnlen(event->name, MSHOT_MAX_NAME_BYTES));
    struct code_details *details = function->details =
        alloc_zeroed(1, sizeof *details + count * sizeof *details->lines + eh_frame_bytes);
    details->since_ns = event->time_ns;
    details->hashed_bytes = MIN_OF(cursor_left(&event->code), CODE_HASHED_BYTES);
    if (details->hashed_bytes)
        details->hash = hash_bytes(event->code.at, details->hashed_bytes);
    details->line_count = count;
    for (size_t i = 0; i < count; i++) {
        const struct jitdump_line *line = &event->lines[i];
        uint64_t end = i + 1 < count ? line[1].offset : event->size;
        bool has_same_file = i && line->file == line[-1].file;
        details->lines[i] = (struct ring_symbol){
            .name = function->symbol.name,
            .start = event->address + line->offset,
            .size = end - line->offset,
            .file = has_same_file ? details->lines[i - 1].file : keep_file_name(map, line->file),
            .line = line->line,
        };
    }
    details->eh_frame_bytes = eh_frame_bytes;
    if (eh_frame_bytes)
        memcpy(details->lines + count, event->eh_frame.at, eh_frame_bytes);
    return function;
}

static struct jit_function *move(struct code_map *map, const struct jitdump_event *event)
{
    struct jit_function *old = function_tree_find(&map->functions, event->old_address);
    if (!old || old->symbol.start != event->old_address || old->symbol.size != event->size) {
        function_tree_remove(&map->functions, event->address, event->size);
        return NULL;
    }
    struct code_details *details = TAKE(old->details);
    AUTO_FREE char *name = alloc_string(old->symbol.name);
    function_tree_remove(&map->functions, event->old_address, event->size);
    struct jit_function *function =
        function_tree_put(&map->functions, event->address, event->size, name, strlen(name));
    function->details = details;
    details->since_ns = event->time_ns;
    details->hashed_bytes = 0; /* its bytes have been relocated */
    details->was_replaced = false;
    for (struct ring_symbol *line = details->lines; line < details->lines + details->line_count;
         line++) {
        line->name = function->symbol.name;
        line->start += event->address - event->old_address;
        line->slot = (struct ring_slot){0};
    }
    return function;
}

struct jit_function *code_map_advance(struct code_map *map, uint64_t until_ns, uint64_t now_ns)
{
    struct jitdump_event event;
    enum jitdump_status status;
    while ((status = jitdump_next(&map->dump, until_ns, now_ns, &event)) == JITDUMP_EVENT) {
        struct jit_function *placed =
            event.kind == JITDUMP_LOAD ? load(map, &event) : move(map, &event);
        if (placed)
            return placed;
    }
    map->is_ahead = status == JITDUMP_LATER;
    return NULL;
}

struct ring_symbol *code_symbol_at(struct jit_function *function, uint64_t address)
{
    struct code_details *details = function->details;
    struct {
        struct ring_symbol *items;
        size_t count;
    } lines = {details->lines, details->line_count};
    size_t before = SEARCH_COUNT_UP_TO(&lines, start, address);
    return before && lines.items[before - 1].line ? &lines.items[before - 1] : &function->symbol;
}

void code_map_deinit(struct code_map *map)
{
    jitdump_deinit(&map->dump);
    function_tree_deinit(&map->functions);
    string_set_deinit(&map->files);
}
