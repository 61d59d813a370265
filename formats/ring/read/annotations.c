/* Adds to a profile the records that are neither definitions nor samples: moments, balances, and
 * the lines that pack stored. */
#include "formats/ring/read/loader.h"

#include <string.h>

static uint32_t read_stack(struct loader *loader, struct cursor bytes)
{
    AUTO_VEC VEC(uint64_t) frames = {0};
    while (cursor_has_more(&bytes) && frames.count < MSHOT_MAX_DEPTH)
        VEC_PUSH(&frames, cursor_varint(&bytes));
    uint32_t stack = 0;
    while (frames.count)
        stack = profile_stack(loader->profile, stack,
                              loader_location(loader, frames.items[--frames.count]));
    return stack;
}

static void read_registers(struct cursor bytes, struct profile_moment *moment)
{
    while (cursor_has_more(&bytes)) {
        uint32_t number = (uint32_t)cursor_varint(&bytes);
        VEC_PUSH(&moment->registers, (struct profile_register){number, cursor_varint(&bytes)});
    }
}

/* The fields that may come more than once. */
static void read_state(struct loader *loader, const struct content_record *record,
                       struct profile_moment *moment)
{
    struct cursor cursor = record_cursor(record);
    uint64_t address = 0;
    for (struct field field; cursor_field(&cursor, &field);) {
        if (field.number == MSHOT_MOMENT_STACK_ADDRESS && !field.bytes)
            address = field.value;
        if (field.number == MSHOT_MOMENT_REGISTERS && field.bytes)
            read_registers(cursor_over(field.bytes, field.value), moment);
        if (field.number == MSHOT_MOMENT_STACK_BYTES && field.bytes) {
            const uint8_t *bytes =
                arena_copy(&loader->profile->strings.arena, field.bytes, field.value);
            VEC_PUSH(&moment->memory, (struct profile_memory){address, bytes, field.value});
        }
    }
}

/* A fault is stored as a crash before the program's own handler runs, which may then recover from
 * it. That crash lies only a few moments back, and the search is bounded so that no file can make
 * it slow. */
static void withdraw_crash(struct profile *profile, const struct profile_moment *recovery)
{
    enum {
        SEARCHED_MOMENTS = 4096
    };
    const struct profile_thread *threads = profile->threads.items;
    size_t count = profile->moments.count;
    for (size_t i = count; i-- > 0 && count - i <= SEARCHED_MOMENTS;) {
        struct profile_moment *crash = &profile->moments.items[i];
        if (crash->type != MSHOT_RECORD_CRASH || crash->source != recovery->source ||
            crash->thread == PROFILE_NO_THREAD || recovery->thread == PROFILE_NO_THREAD ||
            threads[crash->thread].tid != threads[recovery->thread].tid)
            continue;
        VEC_FREE(&crash->registers);
        VEC_FREE(&crash->memory);
        VEC_FREE(&crash->fault_status);
        memmove(crash, crash + 1, (--profile->moments.count - i) * sizeof *crash);
        return;
    }
}

void loader_add_moment(struct loader *loader, const struct content_record *record)
{
    struct profile *profile = loader->profile;
    struct record_fields fields;
    record_read_fields(record, &fields);
    const uint64_t *numbers = fields.numbers;
    /* Firmware leaves out a key of 0 like any other zero, and its crashes always have a task. */
    bool has_thread = fields.present & 1u << MSHOT_MOMENT_THREAD ||
                      (VEC_LAST(&profile->sources).run.route == MSHOT_ROUTE_FIRMWARE &&
                       map_find(&loader->threads, 0));
    struct cursor text = fields.bytes[MSHOT_MOMENT_TEXT];
    struct profile_moment moment = {
        .type = record->type,
        .run = loader->run,
        .source = (uint32_t)profile->sources.count - 1,
        .thread =
            has_thread ? loader_thread(loader, numbers[MSHOT_MOMENT_THREAD]) : PROFILE_NO_THREAD,
        .time_ns = loader_time_ns(loader, numbers[MSHOT_MOMENT_TIME]),
        .text = profile_printable(profile, (const char *)text.at, (size_t)(text.end - text.at)),
        .signal = (int)numbers[MSHOT_MOMENT_SIGNAL],
        .code = (int)numbers[MSHOT_MOMENT_CODE],
        .has_fault_address = fields.present & 1u << MSHOT_MOMENT_FAULT_ADDRESS,
        .fault_address = numbers[MSHOT_MOMENT_FAULT_ADDRESS],
        .pc = numbers[MSHOT_MOMENT_PC],
        .stack = read_stack(loader, fields.bytes[MSHOT_MOMENT_FRAMES]),
        .flags = (uint32_t)numbers[MSHOT_MOMENT_FLAGS],
        .stack_size = (uint32_t)numbers[MSHOT_MOMENT_STACK_SIZE],
        .stack_unused =
            (uint32_t)MIN_OF(numbers[MSHOT_MOMENT_STACK_UNUSED], numbers[MSHOT_MOMENT_STACK_SIZE]),
        .has_number = record->type == MSHOT_RECORD_MARK &&
                      route_is_of_board(VEC_LAST(&profile->sources).run.route),
    };
    if (record->type == MSHOT_RECORD_RECOVERY) {
        withdraw_crash(profile, &moment);
        return;
    }
    for (struct cursor *bytes = &fields.bytes[MSHOT_MOMENT_FAULT_STATUS]; cursor_has_more(bytes);)
        VEC_PUSH(&moment.fault_status, cursor_varint(bytes));
    read_state(loader, record, &moment);
    VEC_PUSH(&profile->moments, moment);
}

void loader_add_balance(struct loader *loader, const struct content_record *record)
{
    struct record_fields fields;
    record_read_fields(record, &fields);
    const uint64_t *numbers = fields.numbers;
    const struct loaded_event *event =
        &loader->events[numbers[MSHOT_BALANCE_EVENT] % MSHOT_MAX_EVENTS];
    if (!event->defined)
        return;
    struct balance balance = {.event = event->number,
                              .used = numbers[MSHOT_BALANCE_USED],
                              .sampled = numbers[MSHOT_BALANCE_SAMPLED]};
    uint64_t rest = balance_unsampled(&balance);
    for (int cause = 0; cause < MSHOT_UNSAMPLED_CAUSES; cause++)
        rest -= balance.causes[cause] = MIN_OF(rest, numbers[MSHOT_BALANCE_FIRST_CAUSE + cause]);

    const char *name = loader_name(loader, fields.bytes[MSHOT_BALANCE_PROCESS_NAME]);
    if (numbers[MSHOT_BALANCE_PID])
        VEC_PUSH(&VEC_LAST(&loader->profile->sources).processes,
                 (struct process_balance){(uint32_t)numbers[MSHOT_BALANCE_PID],
                                          name ? name : "[unknown]", balance});
    else
        loader->balance = balance;
}

void loader_end_balance(struct loader *loader)
{
    if (loader->balance.used)
        balance_add(&VEC_LAST(&loader->profile->sources).balance, &loader->balance);
    loader->balance = (struct balance){0};
}

struct stored_line {
    const char *name, *other_name, *file;
    uint32_t line;
    bool unnamed;
};

static void read_line_field(struct loader *loader, const struct field *field,
                            struct stored_line *line)
{
    struct cursor bytes = cursor_over(field->bytes, field->bytes ? field->value : 0);
    const struct profile *profile = loader->profile;
    bool is_full = field->number == MSHOT_LOCATION_FULL_NAME;
    if (is_full && profile->keeps_both_names)
        line->other_name = profile->full_names ? line->name : loader_name(loader, bytes);
    if (field->number == MSHOT_LOCATION_FUNCTION || (is_full && profile->full_names))
        line->name = loader_name(loader, bytes);
    else if (field->number == MSHOT_LOCATION_FILE)
        line->file = loader_text(loader, bytes);
    else if (field->number == MSHOT_LOCATION_LINE)
        line->line = (uint32_t)field->value;
    else if (field->number == MSHOT_LOCATION_UNNAMED)
        line->unnamed = field->value;
}

void loader_add_lines(struct loader *loader, const struct content_record *record)
{
    struct profile *profile = loader->profile;
    AUTO_VEC VEC(struct stored_line) stored = {0};
    struct cursor cursor = record_cursor(record);
    uint64_t frame = 0;
    for (struct field field; cursor_field(&cursor, &field);) {
        if (field.number == MSHOT_LOCATION_FRAME)
            frame = field.value;
        if (field.number == MSHOT_LOCATION_FUNCTION)
            VEC_PUSH(&stored, (struct stored_line){0});
        if (stored.count)
            read_line_field(loader, &field, &VEC_LAST(&stored));
    }

    uint32_t location = loader_location(loader, frame),
             module = profile->locations.items[location].module;
    AUTO_VEC VEC(struct profile_line) lines = {0};
    VEC_FOREACH(line, &stored) {
        uint32_t function = line->name ? profile_function(profile, module, line->name)
                                       : profile_unnamed_function(profile, 0, 0);
        profile->functions.items[function].unnamed |= line->unnamed;
        VEC_PUSH(&lines, (struct profile_line){function, line->line, line->file, line->other_name});
    }
    profile_set_lines(profile, location, lines.items, lines.count);
}

void loader_add_image(struct loader *loader, const struct content_record *record)
{
    struct profile *profile = loader->profile;
    struct record_fields fields;
    record_read_fields(record, &fields);
    struct cursor piece = fields.bytes[MSHOT_IMAGE_BYTES];
    uint32_t location = loader_location(loader, fields.numbers[MSHOT_IMAGE_FRAME]);
    struct buffer *image = &profile->modules.items[profile->locations.items[location].module].image;
    if (cursor_has_more(&piece) && fields.numbers[MSHOT_IMAGE_OFFSET] == image->size &&
        image->size < MSHOT_MAX_IMAGE_BYTES)
        buffer_append(image, piece.at, (size_t)(piece.end - piece.at));
}
