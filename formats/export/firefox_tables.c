/* One thread's stacks, frames, functions and strings, as the Firefox Profiler's tables. */
#include "formats/export/firefox_tables.h"

#include "formats/export/json.h"

#define RESOURCE_IS_LIBRARY 1
#define NO_ADDRESS          (-1)
#define NO_RESOURCE         (-1)

json_t *firefox_table(json_t *thread, const char *name, const char *const *columns)
{
    json_t *table = json_object();
    for (; *columns; columns++)
        json_put(table, *columns, json_array());
    json_put(table, "length", json_integer(0));
    json_put(thread, name, table);
    return table;
}

size_t firefox_row(json_t *table, json_t *values)
{
    void *column = json_object_iter(table); /* jansson keeps the order of insertion */
    for (size_t i = 0; i < json_array_size(values); i++) {
        json_array_append(json_object_iter_value(column), json_array_get(values, i));
        column = json_object_iter_next(table, column);
    }
    json_decref(values);
    json_t *length = json_object_iter_value(column);
    json_int_t row = json_integer_value(length);
    json_integer_set(length, row + 1);
    return (size_t)row;
}

void firefox_tables_init(struct firefox_tables *tables, json_t *thread, struct profile *profile,
                         bool no_inline)
{
    *tables = (struct firefox_tables){.profile = profile, .no_inline = no_inline};
    tables->stacks = firefox_table(thread, "stackTable",
                                   FIREFOX_COLUMNS("prefix", "frame", "category", "subcategory"));
    tables->frames = firefox_table(
        thread, "frameTable",
        FIREFOX_COLUMNS("address", "inlineDepth", "category", "subcategory", "func", "line",
                        "column", "nativeSymbol", "innerWindowID", "implementation"));
    tables->functions =
        firefox_table(thread, "funcTable",
                      FIREFOX_COLUMNS("name", "resource", "fileName", "isJS", "relevantForJS",
                                      "lineNumber", "columnNumber"));
    tables->resources =
        firefox_table(thread, "resourceTable", FIREFOX_COLUMNS("lib", "name", "type", "host"));
    firefox_table(thread, "nativeSymbols",
                  FIREFOX_COLUMNS("libIndex", "address", "name", "functionSize"));
    tables->strings = json_array();
    json_put(thread, "stringArray", tables->strings);
}

void firefox_tables_deinit(struct firefox_tables *tables)
{
    map_deinit(&tables->stack_rows);
    map_deinit(&tables->prefix_rows);
    map_deinit(&tables->frame_rows);
    map_deinit(&tables->function_rows);
    map_deinit(&tables->resource_rows);
    string_set_deinit(&tables->texts);
    VEC_FREE(&tables->path);
}

size_t firefox_tables_string(struct firefox_tables *tables, const char *text)
{
    size_t row = string_set_number(&tables->texts, text, strlen(text));
    if (row == json_array_size(tables->strings))
        json_push(tables->strings, json_text(text));
    return row;
}

static json_t *string_or_null(struct firefox_tables *tables, const char *text)
{
    return text ? json_count(firefox_tables_string(tables, text)) : json_null();
}

static json_int_t resource_of(struct firefox_tables *tables, uint32_t module)
{
    if (!module)
        return NO_RESOURCE;
    struct map_entry *entry = map_insert(&tables->resource_rows, module);
    if (!entry->value) {
        const char *name = text_base_name(tables->profile->modules.items[module].description.path);
        entry->value =
            1 + firefox_row(tables->resources,
                            json_pack("[o o i n]", json_count(module - 1),
                                      string_or_null(tables, name), RESOURCE_IS_LIBRARY));
    }
    return (json_int_t)entry->value - 1;
}

static size_t function_of(struct firefox_tables *tables, uint32_t number)
{
    struct map_entry *entry = map_insert(&tables->function_rows, number);
    if (!entry->value) {
        const struct profile_function *function = &tables->profile->functions.items[number];
        json_t *name = string_or_null(tables, function->name);
        json_int_t resource = resource_of(tables, function->module);
        json_t *file = string_or_null(tables, function->file);
        entry->value = 1 + firefox_row(tables->functions, json_pack("[o I o b b n n]", name,
                                                                    resource, file, false, false));
    }
    return entry->value - 1;
}

struct frame {
    uint64_t key; /* tells it from every other */
    const struct profile_line *line;
    json_int_t address;
    int inline_depth;
};

/* Prefixes and results are rows plus one, so that 0 is the root. */
static size_t push_frame(struct firefox_tables *tables, size_t prefix, const struct frame *frame)
{
    const struct profile_function *function =
        &tables->profile->functions.items[frame->line->function];
    struct map_entry *known = map_insert(&tables->frame_rows, frame->key);
    if (!known->value) {
        /* A function has one file there, and a line of another would point at the wrong text. */
        bool has_line = frame->line->line && frame->line->file == function->file;
        known->value =
            1 + firefox_row(tables->frames,
                            json_pack("[I i i i o o n n n n]", frame->address, frame->inline_depth,
                                      function->kind, 0,
                                      json_count(function_of(tables, frame->line->function)),
                                      has_line ? json_count(frame->line->line) : json_null()));
    }
    struct map_entry *stack =
        map_insert(&tables->prefix_rows, (uint64_t)prefix << 32 | known->value);
    if (!stack->value)
        stack->value =
            1 + firefox_row(tables->stacks,
                            json_pack("[o o i i]", prefix ? json_count(prefix - 1) : json_null(),
                                      json_count(known->value - 1), function->kind, 0));
    return stack->value;
}

static size_t push_marker(struct firefox_tables *tables, size_t prefix, uint32_t function)
{
    struct profile_line line = {.function = function};
    return push_frame(tables, prefix, &(struct frame){function, &line, NO_ADDRESS, 0});
}

static size_t push_location(struct firefox_tables *tables, size_t prefix, uint32_t number)
{
    struct profile *profile = tables->profile;
    const struct profile_location *location = &profile->locations.items[number];
    if (!location->line_count)
        return push_marker(tables, prefix, profile_unnamed_function(profile, 0, 0));
    /* The profiler keeps addresses in 31 bits, which a kernel's or a JIT's exceed. */
    bool has_address = location->module && location->address <= INT32_MAX;
    int depths = tables->no_inline ? 1 : location->line_count;
    for (int depth = 0; depth < depths; depth++) {
        struct frame frame = {(uint64_t)number << 32 | (uint32_t)depth,
                              &profile_lines(profile, number)[location->line_count - 1 - depth],
                              has_address ? (json_int_t)location->address : NO_ADDRESS, depth};
        prefix = push_frame(tables, prefix, &frame);
    }
    return prefix;
}

size_t firefox_tables_stack(struct firefox_tables *tables, const struct profile_sample *sample)
{
    struct profile *profile = tables->profile;
    /* Folded text has [truncated] among its frames already. */
    bool truncated = sample->flags & MSHOT_SAMPLE_TRUNCATED &&
                     profile->threads.items[sample->thread].process_name;
    uint64_t variant = (uint64_t)truncated << 32;

    struct map_entry *known = NULL;
    for (uint32_t at = sample->stack; at && !(known = map_find(&tables->stack_rows, variant | at));
         at = profile->stacks.items[at].parent)
        VEC_PUSH(&tables->path, at);
    size_t row = known       ? known->value
                 : truncated ? push_marker(tables, 0, profile_marker(profile, "[truncated]"))
                             : 0;
    if (!sample->stack)
        row = push_location(tables, row, 0);
    while (tables->path.count) {
        uint32_t at = tables->path.items[--tables->path.count];
        row = push_location(tables, row, profile->stacks.items[at].location);
        map_insert(&tables->stack_rows, variant | at)->value = row;
    }
    return row - 1;
}
