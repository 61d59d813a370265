/* Reads pprof's protocol buffer. Its messages come in any order and refer to each other, so one
 * pass finds them all, and the samples are read after it. */
#include "formats/import/pprof.h"

#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "formats/export/pprof_fields.h"
#include "formats/import/protobuf.h"
#include "formats/profile/frames.h"
#include "formats/text/folded.h"

enum {
    NO_COLUMN = -1,
    MAX_SPLIT_ENTRIES =
        1 << 16, /* an entry holds a count of 32 bits, and a larger one takes more */
    MAX_COMMENTS = 8,
    NOTABLE_FIELDS = 3,
};

/* One type of value, and the event that it becomes. */
struct column {
    const char *type, *unit;
    int counted_by; /* the column that says how many samples a value stands for */
    uint64_t period, total;
    uint16_t event;
    bool is_event;
};

/* A mapping, a location or a function. It is read when a sample first needs it. */
struct entry {
    struct cursor message;
    uint32_t ours;           /* the number of a module or a location; 0 until then */
    uint64_t shift;          /* from a mapping's addresses to its module's */
    const char *name, *file; /* of a function; NULL until then */
};

struct table {
    VEC(struct entry) entries;
    struct map by_id;
};

struct pprof_reader {
    struct profile *profile;
    name_demangler *demangle;
    VEC(struct cursor) strings, types, comments;
    struct cursor period_type;
    uint64_t period, default_type;
    struct table mappings, locations, functions;
    struct column columns[PPROF_MAX_TYPES];
    VEC(uint64_t) path;
    VEC(struct profile_line) lines;
    uint64_t split_entries;
    const char *problem;
};

static void reader_deinit(struct pprof_reader *reader)
{
    struct table *tables[] = {&reader->mappings, &reader->locations, &reader->functions};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        VEC_FREE(&tables[i]->entries);
        map_deinit(&tables[i]->by_id);
    }
    VEC_FREE(&reader->strings);
    VEC_FREE(&reader->types);
    VEC_FREE(&reader->comments);
    VEC_FREE(&reader->path);
    VEC_FREE(&reader->lines);
}

/* There is no magic number. But text does not keep to the types of the fields, nor has it the
 * bytes that begin a type of value or the table of strings. */
bool pprof_detect(const struct buffer *bytes)
{
    struct cursor file = cursor_over(bytes->data, bytes->size);
    size_t fields = 0;
    bool has_mark = false;
    for (struct protobuf_field field; protobuf_next(&file, &field); fields++) {
        bool is_message = field.number <= PROFILE_STRING || field.number == PROFILE_PERIOD_TYPE;
        if (!field.number || (is_message && !field.is_bytes))
            return false;
        size_t size = cursor_left(&field.bytes);
        has_mark |= field.number == PROFILE_STRING && !size;
        has_mark |=
            field.number == PROFILE_SAMPLE_TYPE && size && *field.bytes.at == VALUE_TYPE << 3;
        if (!has_mark && fields > PPROF_MAX_TYPES)
            return false;
    }
    return has_mark && fields >= NOTABLE_FIELDS;
}

static void table_add(struct table *table, struct cursor message)
{
    map_insert(&table->by_id, protobuf_number(message, LOCATION_ID))->value = table->entries.count;
    VEC_PUSH(&table->entries, (struct entry){.message = message});
}

static void find_messages(struct pprof_reader *reader, struct cursor file)
{
    for (struct protobuf_field field; protobuf_next(&file, &field);) {
        if (field.number == PROFILE_SAMPLE_TYPE)
            VEC_PUSH(&reader->types, field.bytes);
        else if (field.number == PROFILE_MAPPING)
            table_add(&reader->mappings, field.bytes);
        else if (field.number == PROFILE_LOCATION)
            table_add(&reader->locations, field.bytes);
        else if (field.number == PROFILE_FUNCTION)
            table_add(&reader->functions, field.bytes);
        else if (field.number == PROFILE_STRING)
            VEC_PUSH(&reader->strings, field.bytes);
        else if (field.number == PROFILE_COMMENT && reader->comments.count < MAX_COMMENTS)
            VEC_PUSH(&reader->comments, field.bytes);
        else if (field.number == PROFILE_PERIOD_TYPE)
            reader->period_type = field.bytes;
        else if (field.number == PROFILE_PERIOD)
            reader->period = field.value;
        else if (field.number == PROFILE_DEFAULT_TYPE)
            reader->default_type = field.value;
    }
    if (file.failed)
        reader->problem = "it is cut short or damaged";
}

static struct cursor string_at(struct pprof_reader *reader, uint64_t index)
{
    if (index < reader->strings.count)
        return reader->strings.items[index];
    reader->problem = "it is cut short, or refers to a string that it lacks";
    return cursor_over(NULL, 0);
}

/* The profile's printable copy of the string that a field refers to; "" for none. */
static const char *text_of(struct pprof_reader *reader, struct cursor message, unsigned field)
{
    struct cursor text = string_at(reader, protobuf_number(message, field));
    const char *copy =
        profile_printable(reader->profile, (const char *)text.at, cursor_left(&text));
    return copy ? copy : "";
}

static struct entry *find_entry(struct pprof_reader *reader, const struct table *table, uint64_t id)
{
    const struct map_entry *known = map_find(&table->by_id, id);
    if (!known)
        reader->problem = "it refers to a location, a function or a mapping that it lacks";
    return known ? &table->entries.items[known->value] : NULL;
}

static bool is_count(const struct column *column)
{
    return strcmp(column->unit, "count") == 0;
}

static void add_event(struct pprof_reader *reader, struct column *column)
{
    bool is_time = strcmp(column->unit, "nanoseconds") == 0;
    if (reader->profile->events.count >= MSHOT_MAX_EVENTS)
        reader->problem = "the files have more than 256 events together";
    column->event = (uint16_t)profile_event(
        reader->profile,
        &(struct event_description){.name = *column->type ? column->type : "[unknown]",
                                    .period = column->period,
                                    .flags = is_time ? MSHOT_EVENT_IS_TIME : 0});
}

/* Go writes a count and then what it adds up to: samples and cpu, alloc_objects and alloc_space.
 * The default type, or else the last, comes first among the events. */
static void read_types(struct pprof_reader *reader)
{
    int count = (int)MIN_OF(reader->types.count, PPROF_MAX_TYPES), chosen = count - 1;
    if (!count || reader->types.count > PPROF_MAX_TYPES) {
        reader->problem = "it must have from 1 to 32 types of value";
        return;
    }
    const char *sampled = text_of(reader, reader->period_type, VALUE_TYPE);
    for (int i = 0; i < count; i++) {
        struct column *column = &reader->columns[i];
        struct cursor type = reader->types.items[i];
        column->type = text_of(reader, type, VALUE_TYPE);
        column->unit = text_of(reader, type, VALUE_UNIT);
        column->is_event = count == 1 || i == count - 1 || strcmp(column->type, "samples") != 0;
        column->period = strcmp(column->type, sampled) == 0 ? reader->period : 0;
        bool follows_count =
            i && is_count(column - 1) && (!column[-1].is_event || !is_count(column));
        column->counted_by = follows_count ? i - 1 : NO_COLUMN;
        if (column->is_event && reader->default_type &&
            protobuf_number(type, VALUE_TYPE) == reader->default_type)
            chosen = i;
    }
    add_event(reader, &reader->columns[chosen]);
    for (int i = 0; i < count; i++)
        if (reader->columns[i].is_event)
            add_event(reader, &reader->columns[i]);
}

static struct build_id parse_build_id(const char *hex)
{
    struct build_id id = {0};
    size_t length = strlen(hex);
    if (length % 2 || length > 2 * sizeof id.bytes || hex[strspn(hex, "0123456789abcdef")])
        return id;
    for (; *hex; hex += 2)
        id.bytes[id.size++] = (uint8_t)strtoul((char[]){hex[0], hex[1], 0}, NULL, 16);
    return id;
}

/* Makes `address` an offset in the module's file. Our own export has no start, and its addresses
 * are the ELF's. */
static uint32_t module_of(struct pprof_reader *reader, uint64_t id, uint64_t *address,
                          bool in_kernel)
{
    struct entry *entry = id ? find_entry(reader, &reader->mappings, id) : NULL;
    if (!entry)
        return 0;
    if (!entry->ours) {
        uint64_t start = protobuf_number(entry->message, MAPPING_START);
        entry->shift = protobuf_number(entry->message, MAPPING_OFFSET) - start;
        const char *path = text_of(reader, entry->message, MAPPING_FILE);
        struct module_description module = {
            .path = *path ? path : "[program]",
            .build_id = parse_build_id(text_of(reader, entry->message, MAPPING_BUILD_ID)),
            .kind = in_kernel ? MSHOT_MODULE_KERNEL : import_module_kind(path),
            .flags = start ? MSHOT_MODULE_FILE_OFFSETS : 0};
        entry->ours = profile_module(reader->profile, &module, 0);
    }
    *address += entry->shift;
    return entry->ours;
}

/* Of the function that a line refers to. */
static const char *name_of(struct pprof_reader *reader, struct cursor line, const char **file)
{
    struct entry *entry =
        find_entry(reader, &reader->functions, protobuf_number(line, LINE_FUNCTION));
    if (!entry)
        return "";
    if (!entry->name) {
        uint64_t index = protobuf_number(entry->message, FUNCTION_NAME);
        struct cursor name = string_at(
            reader, index ? index : protobuf_number(entry->message, FUNCTION_SYSTEM_NAME));
        entry->name = import_name(reader->profile, reader->demangle, (const char *)name.at,
                                  cursor_left(&name));
        entry->file = text_of(reader, entry->message, FUNCTION_FILE);
    }
    *file = entry->file;
    return entry->name;
}

static uint32_t function_named(struct profile *profile, uint32_t module, const char *name)
{
    if (!*name || strcmp(name, FRAME_NAME_UNKNOWN) == 0)
        return profile_unnamed_function(profile, 0, 0);
    if (!module && name[0] == '[' && text_ends_with(name, "]"))
        return profile_marker(profile, name);
    const struct module_description *description = &profile->modules.items[module].description;
    bool has_suffix = description->kind == MSHOT_MODULE_KERNEL && text_ends_with(name, "_[k]");
    AUTO_FREE char *bare = alloc_copy(name, strlen(name) - (has_suffix ? strlen("_[k]") : 0));
    uint32_t function = profile_function(profile, module, bare);
    const char *file = text_base_name(description->path);
    profile->functions.items[function].unnamed =
        text_starts_with(name, file) && text_starts_with(name + strlen(file), "+0x");
    return function;
}

static uint32_t read_location(struct pprof_reader *reader, struct cursor message, uint64_t id)
{
    struct profile *profile = reader->profile;
    uint64_t address = protobuf_number(message, LOCATION_ADDRESS);
    uint64_t mapping = protobuf_number(message, LOCATION_MAPPING);
    bool has_address = address;
    uint32_t module = 0;
    reader->lines.count = 0;
    for (struct protobuf_field field; protobuf_next(&message, &field);) {
        if (field.number != LOCATION_LINE)
            continue;
        const char *file = "", *name = name_of(reader, field.bytes, &file);
        if (!reader->lines.count)
            module = module_of(reader, mapping, &address, text_ends_with(name, "_[k]"));
        VEC_PUSH(&reader->lines,
                 (struct profile_line){.function = function_named(profile, module, name),
                                       .line = (uint32_t)protobuf_number(field.bytes, LINE_NUMBER),
                                       .file = *file ? file : NULL});
    }
    if (!reader->lines.count) {
        module = module_of(reader, mapping, &address, false);
        return profile_location(profile, module, address, 0);
    }
    /* Without addresses, only the IDs keep a function's lines apart. */
    uint32_t location = profile_location(profile, module, has_address ? address : id,
                                         reader->lines.items->function);
    if (!profile->locations.items[location].line_count)
        profile_set_lines(profile, location, reader->lines.items, reader->lines.count);
    profile->modules.items[module].origin = module ? NAMES_STORED : NAMES_NONE;
    profile->modules.items[module].names_from = module ? "the pprof file" : NULL;
    return location;
}

static void read_stack(struct pprof_reader *reader, struct profile_sample *sample)
{
    struct profile *profile = reader->profile;
    if (reader->path.count > FOLDED_MAX_DEPTH)
        reader->problem = "a stack is deeper than 65,536 frames";
    for (size_t i = reader->path.count; i-- && !reader->problem;) {
        struct entry *entry = find_entry(reader, &reader->locations, reader->path.items[i]);
        if (!entry)
            return;
        if (!entry->ours)
            entry->ours = read_location(reader, entry->message, reader->path.items[i]);
        uint32_t function = profile->locations.items[entry->ours].symbol;
        if (!sample->stack &&
            strcmp(profile->functions.items[function].name, FRAME_NAME_TRUNCATED) == 0)
            sample->flags |= MSHOT_SAMPLE_TRUNCATED;
        else
            sample->stack = profile_stack(profile, sample->stack, entry->ours);
    }
}

/* The labels that our own export writes. */
static void read_label(struct pprof_reader *reader, struct cursor label,
                       struct profile_thread *thread)
{
    const char *key = text_of(reader, label, LABEL_KEY), *text = text_of(reader, label, LABEL_TEXT);
    if (strcmp(key, "process") == 0 && *text)
        thread->process_name = text;
    else if (strcmp(key, "thread") == 0 && *text)
        thread->name = text;
    else if (strcmp(key, "pid") == 0)
        thread->pid = (uint32_t)protobuf_number(label, LABEL_NUMBER);
    else if (strcmp(key, "tid") == 0)
        thread->tid = (uint32_t)protobuf_number(label, LABEL_NUMBER);
}

static void add_samples(struct pprof_reader *reader, struct profile_sample sample, uint64_t count,
                        uint64_t weight)
{
    struct profile *profile = reader->profile;
    reader->split_entries += (count - 1) / UINT32_MAX;
    if (reader->split_entries > MAX_SPLIT_ENTRIES)
        reader->problem = "its counts add up to more than 2^48";
    VEC_LAST(&profile->sources).received = VEC_LAST(&profile->sources).samples += count;
    profile->events.items[sample.event].samples_read += count;
    while (count && !reader->problem) {
        uint32_t part = (uint32_t)MIN_OF(count, UINT32_MAX);
        sample.weight = (uint64_t)((unsigned __int128)weight * part / count);
        sample.extra = (uint32_t)profile->extras.count;
        double squares = (double)sample.weight * (double)sample.weight / part;
        VEC_PUSH(&profile->extras,
                 (struct profile_extra){
                     .cpu = -1, .periods = part, .is_merged = true, .squares = squares});
        VEC_PUSH(&profile->samples, sample);
        count -= part;
        weight -= sample.weight;
    }
}

/* With nothing to say how many samples a value stands for, a count is its own. */
static uint64_t count_of(const struct column *column, const uint64_t *values, uint64_t value)
{
    return column->counted_by != NO_COLUMN ? values[column->counted_by]
           : is_count(column)              ? value
           : column->period                ? value / column->period
                                           : 1;
}

static void read_sample(struct pprof_reader *reader, struct cursor message)
{
    uint64_t values[PPROF_MAX_TYPES] = {0};
    size_t value_count = 0;
    struct profile_thread thread = {0};
    reader->path.count = 0;
    for (struct protobuf_field field; protobuf_next(&message, &field);) {
        while (field.number == SAMPLE_LOCATIONS && cursor_has_more(&field.bytes))
            VEC_PUSH(&reader->path, cursor_varint(&field.bytes));
        while (field.number == SAMPLE_VALUES && cursor_has_more(&field.bytes))
            values[value_count++ % PPROF_MAX_TYPES] = cursor_varint(&field.bytes);
        if (field.number == SAMPLE_LABEL)
            read_label(reader, field.bytes, &thread);
    }
    if (message.failed || value_count != reader->types.count)
        reader->problem = "a sample is damaged";
    if (!thread.process_name)
        thread = (struct profile_thread){0};
    thread.name = thread.name ? thread.name : thread.process_name;
    struct profile_sample sample = {.thread = profile_thread(reader->profile, &thread)};
    read_stack(reader, &sample);
    for (size_t i = 0; i < value_count && !reader->problem; i++) {
        struct column *column = &reader->columns[i];
        if (values[i] > INT64_MAX)
            reader->problem =
                "it has negative values, so it is a difference: give the two profiles "
                "to microshot diff";
        else if (__builtin_add_overflow(column->total, values[i], &column->total))
            reader->problem = "its values add up to more than 64 bits hold";
        sample.event = column->event;
        if (column->is_event && values[i] && !reader->problem)
            add_samples(reader, sample, MAX_OF(count_of(column, values, values[i]), 1), values[i]);
    }
}

static void tell_comments(struct pprof_reader *reader, const char *name, struct notifier *notifier)
{
    VEC_FOREACH(list, &reader->comments) {
        for (int i = 0; i < MAX_COMMENTS && cursor_has_more(list); i++) {
            struct cursor text = string_at(reader, cursor_varint(list));
            if (cursor_has_more(&text))
                notify(
                    notifier, "%s says: %s", name,
                    profile_printable(reader->profile, (const char *)text.at, cursor_left(&text)));
        }
    }
}

struct error *pprof_read(struct profile *profile, const char *name, const struct buffer *bytes,
                         name_demangler *demangle, struct notifier *notifier)
{
    struct cursor file = cursor_over(bytes->data, bytes->size);
    CLEANUP(reader_deinit)
    struct pprof_reader reader = {profile, demangle, .period_type = cursor_over(NULL, 0)};
    VEC_PUSH(&profile->sources, (struct profile_source){.name = profile_text(profile, name),
                                                        .foreign_format = "pprof",
                                                        .closed_cleanly = true});
    find_messages(&reader, file);
    if (!reader.problem)
        read_types(&reader);
    for (struct protobuf_field field; !reader.problem && protobuf_next(&file, &field);)
        if (field.number == PROFILE_SAMPLE)
            read_sample(&reader, field.bytes);
    if (reader.problem)
        return error_new("cannot read %s as a pprof profile: %s", name, reader.problem);
    tell_comments(&reader, name, notifier);
    return NULL;
}
