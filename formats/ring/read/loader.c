/* Adds the definitions and samples of blocks to a profile. */
#include "formats/ring/read/loader.h"

#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/search.h"
#include "base/text.h"
#include "base/units.h"
#include "formats/profile/wall_clock.h"
#include "formats/ring/codec/summary.h"

struct recent_frame {
    uint64_t frame;
    uint32_t location;
};

static struct profile_source *source_of(struct loader *loader)
{
    return &VEC_LAST(&loader->profile->sources);
}

const char *loader_text(struct loader *loader, struct cursor bytes)
{
    if (!cursor_has_more(&bytes))
        return NULL;
    const char *text = (const char *)bytes.at;
    size_t size = MIN_OF((size_t)(bytes.end - bytes.at), MSHOT_MAX_NAME_BYTES);
    return string_set_add(&loader->profile->strings, text, strnlen(text, size));
}

const char *loader_name(struct loader *loader, struct cursor bytes)
{
    if (!cursor_has_more(&bytes))
        return NULL;
    return profile_name(loader->profile, (const char *)bytes.at, (size_t)(bytes.end - bytes.at));
}

uint64_t loader_time_ns(const struct loader *loader, uint64_t ticks)
{
    return time_shifted(loader->tick_ns ? ticks * loader->tick_ns
                                        : clock_ticks_to_ns(loader->clock_hz, ticks),
                        loader->shift_ns);
}

static const struct region *region_of(const struct loader *loader, uint64_t frame)
{
    const struct region *region = SEARCH_LAST_UP_TO(&loader->regions, base, frame);
    return region && frame - region->base < region->size ? region : &loader->rest;
}

uint32_t loader_location(struct loader *loader, uint64_t frame)
{
    frame &= loader->frame_mask;
    const struct region *region = region_of(loader, frame);
    struct profile *profile = loader->profile;
    uint32_t location = profile_location(
        profile, region->module, frame - region->base + region->origin, region->symbol.function);
    if (region->symbol.line && !profile->locations.items[location].line_count)
        profile_set_lines(profile, location, &region->symbol, 1);
    return location;
}

uint32_t loader_thread(struct loader *loader, uint64_t key)
{
    struct map_entry *entry = map_find(&loader->threads, key);
    if (entry)
        return (uint32_t)entry->value;
    return profile_thread(loader->profile, &(struct profile_thread){.process_name = "[unknown]",
                                                                    .tid = (uint32_t)key,
                                                                    .run = loader->run});
}

static void define_run(struct loader *loader, const struct record_fields *fields)
{
    struct profile_source *source = source_of(loader);
    loader->clock_hz = fields->numbers[MSHOT_RUN_CLOCK_HZ];
    loader->tick_ns = loader->clock_hz && NS_PER_SECOND % loader->clock_hz == 0
                          ? NS_PER_SECOND / loader->clock_hz
                          : 0;
    loader->frame_mask = fields->numbers[MSHOT_RUN_WORD_BYTES] == 4 ? UINT32_MAX : UINT64_MAX;
    source->has_times = loader->clock_hz != 0;
    if (loader->run > source->run_number)
        return; /* the first run describes the file */
    const char *reason = loader_name(loader, fields->bytes[MSHOT_RUN_RESET_REASON]);
    const char *version = loader_text(loader, fields->bytes[MSHOT_RUN_FIRMWARE_VERSION]);
    const char *device = loader_text(loader, fields->bytes[MSHOT_RUN_DEVICE_ID]);
    source->run = (struct run_description){
        .route = (enum mshot_route)fields->numbers[MSHOT_RUN_ROUTE],
        .machine = (uint16_t)fields->numbers[MSHOT_RUN_MACHINE],
        .command = loader_text(loader, fields->bytes[MSHOT_RUN_COMMAND]),
        .host = loader_text(loader, fields->bytes[MSHOT_RUN_HOST]),
        .kernel = loader_text(loader, fields->bytes[MSHOT_RUN_KERNEL]),
        .reset_reason = reason ? reason : source->run.reset_reason,
        .firmware_version = version ? version : source->run.firmware_version,
        .device_id = device ? device : source->run.device_id,
        .start_unix_ns = fields->numbers[MSHOT_RUN_START_UNIX_NS],
    };
}

static struct loaded_event *define_event(struct loader *loader, const struct record_fields *fields)
{
    const uint64_t *numbers = fields->numbers;
    const char *name = loader_name(loader, fields->bytes[MSHOT_EVENT_NAME]);
    struct loaded_event *event = &loader->events[numbers[MSHOT_EVENT_INDEX] % MSHOT_MAX_EVENTS];
    const char *model = loader_name(loader, fields->bytes[MSHOT_EVENT_MODEL]);
    if (!event->defined && loader->profile->events.count <= UINT16_MAX)
        event->number = profile_event(loader->profile,
                                      &(struct event_description){
                                          .name = name ? name : "[unknown]",
                                          .period = numbers[MSHOT_EVENT_PERIOD],
                                          .frequency_hz = numbers[MSHOT_EVENT_FREQUENCY_HZ],
                                          .flags = (uint32_t)numbers[MSHOT_EVENT_FLAGS],
                                          .precision = (uint32_t)numbers[MSHOT_EVENT_PRECISION],
                                          .model = model,
                                      });
    event->defined = true;
    event->is_wall_clock =
        numbers[MSHOT_EVENT_FLAGS] & MSHOT_EVENT_WALL_CLOCK && numbers[MSHOT_EVENT_PERIOD];
    event->period = numbers[MSHOT_EVENT_PERIOD];
    event->count = MAX_OF(event->count, numbers[MSHOT_EVENT_COUNT]);
    event->enabled_ns = MAX_OF(event->enabled_ns, numbers[MSHOT_EVENT_ENABLED_NS]);
    event->running_ns = MAX_OF(event->running_ns, numbers[MSHOT_EVENT_RUNNING_NS]);
    return event;
}

static struct module_description describe_module(struct loader *loader,
                                                 const struct record_fields *fields)
{
    const uint64_t *numbers = fields->numbers;
    const char *path = loader_text(loader, fields->bytes[MSHOT_MODULE_PATH]);
    struct module_description description = {
        .path = path ? path : "firmware",
        .kind = (enum mshot_module_kind)MIN_OF(numbers[MSHOT_MODULE_KIND], MSHOT_MODULE_MEMORY),
        .flags = (uint32_t)numbers[MSHOT_MODULE_FLAGS],
        .file_bytes = numbers[MSHOT_MODULE_FILE_BYTES],
        .file_mtime_ns = numbers[MSHOT_MODULE_FILE_MTIME_NS],
        .process = loader_text(loader, fields->bytes[MSHOT_MODULE_PROCESS]),
    };
    struct cursor id = fields->bytes[MSHOT_MODULE_BUILD_ID];
    while (cursor_has_more(&id) && description.build_id.size < BUILD_ID_MAX_BYTES)
        description.build_id.bytes[description.build_id.size++] = cursor_byte(&id);
    return description;
}

void loader_find_firmware(struct loader *loader, const struct content *annex)
{
    VEC_FOREACH(record, &annex->records) {
        struct record_fields fields;
        if (record->type != MSHOT_RECORD_MODULE)
            continue;
        record_read_fields(record, &fields);
        if (!fields.numbers[MSHOT_MODULE_SIZE])
            loader->firmware = describe_module(loader, &fields);
    }
}

static void add_other_image(struct profile_source *source, uint32_t module)
{
    enum {
        MOST_IMAGES = 64
    };
    VEC_FOREACH(known, &source->other_images)
        if (*known == module)
            return;
    if (source->other_images.count < MOST_IMAGES)
        VEC_PUSH(&source->other_images, module);
}

static void define_module(struct loader *loader, const struct record_fields *fields)
{
    const uint64_t *numbers = fields->numbers;
    struct profile_source *source = source_of(loader);
    bool is_firmware = !numbers[MSHOT_MODULE_SIZE] && loader->firmware.path;
    struct module_description description =
        is_firmware ? loader->firmware : describe_module(loader, fields);
    struct region region = {numbers[MSHOT_MODULE_BASE],
                            numbers[MSHOT_MODULE_SIZE],
                            numbers[MSHOT_MODULE_ORIGIN],
                            profile_module(loader->profile, &description, source->run.machine),
                            {0}};
    const char *names_from = loader_text(loader, fields->bytes[MSHOT_MODULE_NAMES_FROM]);
    if (names_from) {
        struct profile_module *module = &loader->profile->modules.items[region.module];
        module->names_from = names_from;
        module->origin = text_starts_with(names_from, NAMES_FROM_PACK NAMES_FROM_DWARF)
                             ? NAMES_STORED_FROM_DWARF
                             : NAMES_STORED;
    }
    if (source->run.route == MSHOT_ROUTE_FIRMWARE && description.kind == MSHOT_MODULE_LIBRARY)
        add_other_image(source, region.module);
    if (region.size) {
        VEC_PUSH(&loader->regions, region);
    } else {
        loader->rest = region;
        source->first_module = region.module;
    }
}

static int compare_regions(const void *a, const void *b)
{
    return COMPARE(((const struct region *)a)->base, ((const struct region *)b)->base);
}

/* A symbol lies in a module, so it is read when the block's modules are known. */
static void define_symbols(struct loader *loader, const struct content *content)
{
    AUTO_VEC VEC(struct region) symbols = {0};
    VEC_FOREACH(record, &content->records) {
        struct record_fields fields;
        if (record->type != MSHOT_RECORD_SYMBOL)
            continue;
        record_read_fields(record, &fields);
        uint64_t frame = fields.numbers[MSHOT_SYMBOL_START],
                 size = fields.numbers[MSHOT_SYMBOL_SIZE];
        const struct region *module = region_of(loader, frame);
        uint64_t start = frame - module->base + module->origin;
        const char *name = loader_name(loader, fields.bytes[MSHOT_SYMBOL_NAME]);
        uint32_t function = name ? profile_function(loader->profile, module->module, name)
                                 : profile_unnamed_function(loader->profile, module->module, start);
        struct profile_line line = {function, (uint32_t)fields.numbers[MSHOT_SYMBOL_LINE],
                                    loader_text(loader, fields.bytes[MSHOT_SYMBOL_FILE]), NULL};
        if (fields.numbers[MSHOT_SYMBOL_BASE])
            VEC_PUSH(&symbols, (struct region){fields.numbers[MSHOT_SYMBOL_BASE], size, start,
                                               module->module, line});
        else
            VEC_PUSH(&loader->late_symbols,
                     (struct late_symbol){start, size, module->module, line});
    }
    VEC_FOREACH(symbol, &symbols)
        VEC_PUSH(&loader->regions, *symbol);
    VEC_SORT(&loader->regions, compare_regions);
}

static void define_all(struct loader *loader, const struct content *content)
{
    loader->regions.count = 0;
    loader->rest = (struct region){0};
    loader->base_time = 0;
    loader->frame_mask = UINT64_MAX;
    map_clear(&loader->threads);
    VEC_FOREACH(record, &content->records) {
        struct record_fields fields;
        if (record->type == MSHOT_RECORD_SYMBOL)
            continue;
        record_read_fields(record, &fields);
        if (record->type == MSHOT_RECORD_RUN)
            define_run(loader, &fields);
        else if (record->type == MSHOT_RECORD_TOTALS && !loader->base_time)
            loader->base_time = fields.numbers[MSHOT_TOTALS_BASE_TIME];
        else if (record->type == MSHOT_RECORD_EVENT)
            define_event(loader, &fields);
        else if (record->type == MSHOT_RECORD_MODULE)
            define_module(loader, &fields);
    }
    VEC_SORT(&loader->regions, compare_regions);
    define_symbols(loader, content);
}

static void define_thread(struct loader *loader, const struct content_record *record)
{
    struct record_fields fields;
    record_read_fields(record, &fields);
    struct profile_thread thread = {
        .process_name = loader_name(loader, fields.bytes[MSHOT_THREAD_PROCESS_NAME]),
        .name = loader_name(loader, fields.bytes[MSHOT_THREAD_NAME]),
        .pid = (uint32_t)fields.numbers[MSHOT_THREAD_PID],
        .tid = (uint32_t)fields.numbers[MSHOT_THREAD_TID],
        .run = loader->run,
        .command = loader_text(loader, fields.bytes[MSHOT_THREAD_COMMAND]),
        .cgroup = loader_text(loader, fields.bytes[MSHOT_THREAD_CGROUP]),
    };
    uint64_t like = fields.numbers[MSHOT_THREAD_LIKE];
    const struct map_entry *earlier = like ? map_find(&loader->threads, like - 1) : NULL;
    if (earlier) {
        thread.command = loader->profile->threads.items[earlier->value].command;
        thread.cgroup = loader->profile->threads.items[earlier->value].cgroup;
    }
    if (!thread.process_name)
        thread.process_name = thread.name ? thread.name : "[unknown]";
    map_insert(&loader->threads, fields.numbers[MSHOT_THREAD_KEY])->value =
        profile_thread(loader->profile, &thread);
}

static uint32_t add_extra(struct loader *loader, const struct content_sample *sample)
{
    struct profile *profile = loader->profile;
    struct profile_extra extra = {.cpu = -1};
    if (sample->extra_mask & 1u << MSHOT_EXTRA_CPU)
        extra.cpu = (int32_t)sample->extras[MSHOT_EXTRA_CPU];
    if (sample->extra_mask & 1u << MSHOT_EXTRA_PRECISE_PC)
        extra.precise_location = loader_location(loader, sample->extras[MSHOT_EXTRA_PRECISE_PC]);
    if (sample->extra_mask & 1u << MSHOT_EXTRA_DATA_ADDRESS) {
        extra.data_location = loader_location(loader, sample->extras[MSHOT_EXTRA_DATA_ADDRESS]);
        profile->locations.items[extra.data_location].is_data = true;
        loader->has_data = true;
    }
    if (sample->extra_mask & 1u << MSHOT_EXTRA_ALLOCATION)
        extra.allocation_location = loader_location(loader, sample->extras[MSHOT_EXTRA_ALLOCATION]);
    extra.has_link = sample->extra_mask & 1u << MSHOT_EXTRA_LINK;
    extra.link = extra.has_link ? sample->extras[MSHOT_EXTRA_LINK] : 0;
    VEC_PUSH(&profile->extras, extra);
    return (uint32_t)profile->extras.count - 1;
}

/* Returns whether any of its periods is new. */
static bool take_wall_clock(struct loader *loader, struct profile_sample *sample, size_t index,
                            uint64_t period, bool was_given)
{
    uint64_t periods = MAX_OF((sample->weight + period / 2) / period, 1);
    uint64_t given = was_given ? periods : 0;
    if (sample->flags & MSHOT_SAMPLE_GOES_ON) {
        const struct block_waits *waits = &loader->waits;
        struct stored_wait wait = {index, sample->time_ns, period, periods};
        if (was_given)
            given = block_waits_periods(waits, &wait, waits->given.ends,
                                        loader_time_ns(loader, waits->given.until));
        periods = block_waits_periods(waits, &wait, waits->all.ends,
                                      loader_time_ns(loader, waits->all.until));
        sample->time_ns += given * period;
        sample->weight = (periods - given) * period;
    }
    if (periods <= given)
        return false;
    wall_clock_complete(loader->profile, sample, periods - given);
    return true;
}

static void add_sample(struct loader *loader, const struct content *content, size_t index,
                       bool was_given)
{
    const struct content_sample *stored = &content->samples.items[index];
    if (was_given && !(stored->flags & MSHOT_SAMPLE_GOES_ON))
        return;
    struct loaded_event *event = &loader->events[stored->event];
    if (!event->defined)
        event = define_event(loader,
                             &(struct record_fields){.numbers[MSHOT_EVENT_INDEX] = stored->event});
    struct profile *profile = loader->profile;
    struct profile_sample sample = {
        .time_ns = loader_time_ns(loader, loader->base_time + stored->time),
        .weight = stored->weight ? stored->weight : MAX_OF(event->period, 1),
        .stack = loader->stacks.items[stored->node],
        .thread = loader_thread(loader, stored->thread),
        .extra = stored->extra_mask ? add_extra(loader, stored) : 0,
        .event = (uint16_t)event->number,
        .flags = (uint16_t)stored->flags,
    };
    source_of(loader)->samples += !was_given;
    if (event->is_wall_clock ? !take_wall_clock(loader, &sample, index, event->period, was_given)
                             : was_given)
        return;
    VEC_PUSH(&profile->samples, sample);
    uint64_t count =
        event->is_wall_clock ? MAX_OF(profile->extras.items[sample.extra].periods, 1) : 1;
    profile->events.items[event->number].samples_read += count;
    if (loader->listed && loader->listed->unread_rows) {
        loader->listed->unread_rows--;
        loader->listed->samples += count - 1;
    }
}

static void add_stacks(struct loader *loader, const struct content *content)
{
    /* A block repeats few frames many times, and this small table stays in the CPU's cache. */
    enum {
        MOST_RECENT = 16384
    };
    size_t size = 1;
    while (size < MIN_OF(content->nodes.count, MOST_RECENT))
        size *= 2;
    AUTO_FREE struct recent_frame *recent = alloc_zeroed(size, sizeof *recent);

    VEC_RESERVE(&loader->stacks, content->nodes.count);
    uint32_t *stacks = loader->stacks.items;
    stacks[0] = 0;
    for (size_t i = 1; i < content->nodes.count; i++) {
        const struct content_node *node = &content->nodes.items[i];
        struct recent_frame *known = &recent[hash_u64(node->frame) & (size - 1)];
        if (!known->location || known->frame != node->frame)
            *known = (struct recent_frame){node->frame, loader_location(loader, node->frame)};
        stacks[i] = profile_stack(loader->profile, stacks[node->parent], known->location);
    }
}

void loader_add_block(struct loader *loader, const struct content *content, size_t skip)
{
    define_all(loader, content);
    add_stacks(loader, content);
    block_waits_read(&loader->waits, content);
    source_of(loader)->waits = loader->waits.all;
    size_t next = 0;
    VEC_FOREACH(record, &content->records) {
        for (; next < record->samples_before; next++)
            add_sample(loader, content, next, next < skip);
        if (record->type == MSHOT_RECORD_THREAD)
            define_thread(loader, record);
        else if (record->type == MSHOT_RECORD_LOCATION)
            loader_add_lines(loader, record);
        else if (record->type == MSHOT_RECORD_BALANCE)
            loader_add_balance(loader, record);
        else if (record->type == MSHOT_RECORD_IMAGE)
            loader_add_image(loader, record);
        else if ((record->type >= MSHOT_RECORD_MARK && record->type <= MSHOT_RECORD_NOTE) ||
                 record->type == MSHOT_RECORD_RECOVERY)
            loader_add_moment(loader, record);
    }
    for (; next < content->samples.count; next++)
        add_sample(loader, content, next, next < skip);
}

static int compare_late_symbols(const void *left, const void *right)
{
    const struct late_symbol *a = left, *b = right;
    return a->module != b->module ? COMPARE(a->module, b->module) : COMPARE(a->start, b->start);
}

static int find_late_symbol(const void *key, const void *item)
{
    const struct profile_location *location = key;
    const struct late_symbol *symbol = item;
    if (location->module != symbol->module)
        return COMPARE(location->module, symbol->module);
    return location->address < symbol->start ? -1
                                             : location->address - symbol->start >= symbol->size;
}

static void apply_late_symbols(struct loader *loader)
{
    struct profile *profile = loader->profile;
    VEC_SORT(&loader->late_symbols, compare_late_symbols);
    for (uint32_t i = 1; loader->late_symbols.count && i < profile->locations.count; i++) {
        const struct profile_location *location = &profile->locations.items[i];
        const struct late_symbol *symbol =
            location->symbol || location->line_count
                ? NULL
                : bsearch(location, loader->late_symbols.items, loader->late_symbols.count,
                          sizeof *symbol, find_late_symbol);
        if (symbol)
            profile_set_lines(profile, i, &symbol->line, 1);
    }
}

static void end_run(struct loader *loader)
{
    loader_end_balance(loader);
    struct profile *profile = loader->profile;
    apply_late_symbols(loader);
    loader->late_symbols.count = 0;
    for (const struct loaded_event *event = loader->events;
         event < loader->events + MSHOT_MAX_EVENTS; event++) {
        if (!event->defined)
            continue;
        struct event_description *description = &profile->events.items[event->number];
        description->count += event->count;
        description->enabled_ns += event->enabled_ns;
        description->running_ns += event->running_ns;
    }
    memset(loader->events, 0, sizeof loader->events);
}

void loader_begin_run(struct loader *loader, uint32_t run)
{
    end_run(loader);
    loader->run = run;
    loader->listed = NULL;
    VEC_FOREACH(listed, &source_of(loader)->runs)
        loader->listed = listed->number == run ? listed : loader->listed;
}

void loader_finish(struct loader *loader)
{
    end_run(loader);
    /* A page fault on fetching an instruction has code for its data address. */
    struct profile *profile = loader->profile;
    if (loader->has_data) {
        VEC_FOREACH(stack, &profile->stacks)
            profile->locations.items[stack->location].is_data = false;
    }
    VEC_FREE(&loader->late_symbols);
    VEC_FREE(&loader->regions);
    VEC_FREE(&loader->stacks);
    map_deinit(&loader->threads);
    block_waits_deinit(&loader->waits);
}
