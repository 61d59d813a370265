/* One thread's stacks, frames, functions and strings, as the Firefox Profiler's tables. */
#include "formats/export/firefox_tables.h"

#include "formats/export/json.h"
#include "formats/profile/wall_clock.h"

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

static void forget_thread(struct firefox_tables *tables)
{
    map_deinit(&tables->stack_rows);
    map_deinit(&tables->frame_rows);
    map_deinit(&tables->function_rows);
    map_deinit(&tables->resource_rows);
    string_set_deinit(&tables->texts);
}

void firefox_tables_begin_thread(struct firefox_tables *tables, json_t *thread)
{
    uint32_t first_state = tables->first_state + (uint32_t)tables->stack_rows.count + 1;
    forget_thread(tables);
    *tables = (struct firefox_tables){tables->profile, tables->walk, .first_state = first_state};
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

static int category_of(const struct firefox_tables *tables, uint32_t number)
{
    const struct profile *profile = tables->profile;
    const struct profile_function *function = &profile->functions.items[number];
    bool has_states = event_is_wall_clock(&profile->events.items[tables->walk.view.event]);
    return function->kind + (has_states && function->kind == FUNCTION_MARKER
                                 ? (int)wall_state_of_frame(function->name)
                                 : 0);
}

static size_t frame_of(struct firefox_tables *tables, const struct shown_frame *frame,
                       uint32_t number)
{
    bool is_code = frame->kind == FRAME_CODE;
    struct map_entry *entry =
        map_insert(&tables->frame_rows,
                   is_code ? (uint64_t)frame->location << 32 | frame->inline_depth : number);
    if (!entry->value) {
        const struct profile_function *function = &tables->profile->functions.items[number];
        const struct profile_location *location =
            &tables->profile->locations.items[frame->location];
        /* The profiler keeps addresses in 31 bits, which a kernel's or a JIT's exceed. */
        bool has_address = location->module && location->address <= INT32_MAX;
        /* A function has one file there, and a line of another would point at the wrong text. */
        bool has_line = is_code && frame->line->line && frame->line->file == function->file;
        entry->value =
            1 + firefox_row(tables->frames,
                            json_pack("[I i i i o o n n n n]",
                                      has_address ? (json_int_t)location->address : NO_ADDRESS,
                                      (int)frame->inline_depth, category_of(tables, number), 0,
                                      json_count(function_of(tables, number)),
                                      has_line ? json_count(frame->line->line) : json_null()));
    }
    return entry->value - 1;
}

/* The process and the thread are no frames there, since each thread has its own track. */
static uint32_t push_frame(struct frame_walk *walk, uint32_t state, const struct shown_frame *frame)
{
    struct firefox_tables *tables = CONTAINER_OF(walk, struct firefox_tables, walk);
    if (frame->kind == FRAME_PROCESS || frame->kind == FRAME_THREAD)
        return state;
    uint32_t function = frame_function(tables->profile, frame),
             prefix = state - tables->first_state;
    size_t row = frame_of(tables, frame, function);
    struct map_entry *stack = map_insert(&tables->stack_rows, (uint64_t)prefix << 32 | row);
    if (!stack->value)
        stack->value =
            1 + firefox_row(tables->stacks,
                            json_pack("[o o i i]", prefix ? json_count(prefix - 1) : json_null(),
                                      json_count(row), category_of(tables, function), 0));
    return tables->first_state + (uint32_t)stack->value;
}

size_t firefox_tables_stack(struct firefox_tables *tables, const struct profile_sample *sample)
{
    return frame_walk_sample(&tables->walk, tables->first_state, sample) - tables->first_state - 1;
}

void firefox_tables_init(struct firefox_tables *tables, struct profile *profile,
                         const struct profile_view *view)
{
    *tables = (struct firefox_tables){.profile = profile};
    frame_walk_init(&tables->walk, profile, view, push_frame);
}

void firefox_tables_deinit(struct firefox_tables *tables)
{
    forget_thread(tables);
    frame_walk_deinit(&tables->walk);
}
