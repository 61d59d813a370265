/* A profile in memory. */
#include "formats/profile/profile.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "formats/jit/tiers.h"

/* The bytes of a structure up to and with `member`, by which it is looked up. */
#define KEY_BYTES(type, member) (offsetof(type, member) + sizeof(((type *)0)->member))

void profile_init(struct profile *profile)
{
    *profile = (struct profile){0};
    profile_module(profile, &(struct module_description){.path = "[unknown]"}, 0);
    VEC_PUSH(&profile->extras, (struct profile_extra){.cpu = -1});
    VEC_PUSH(&profile->lines, (struct profile_line){0});

    /* Number 0 means "none", so it gets a key that no look-up can match. */
    VEC_PUSH(&profile->functions, (struct profile_function){.name = "", .module = UINT32_MAX});
    VEC_PUSH(&profile->locations, (struct profile_location){.symbol = UINT32_MAX});
    VEC_PUSH(&profile->stacks, (struct profile_stack){0});
}

void profile_moment_deinit(struct profile_moment *moment)
{
    VEC_FREE(&moment->registers);
    VEC_FREE(&moment->memory);
    VEC_FREE(&moment->fault_status);
}

void profile_deinit(struct profile *profile)
{
    VEC_FOREACH(source, &profile->sources) {
        VEC_FREE(&source->runs);
        VEC_FREE(&source->other_images);
        VEC_FREE(&source->processes);
    }
    VEC_FOREACH(moment, &profile->moments)
        profile_moment_deinit(moment);
    VEC_FOREACH(module, &profile->modules)
        buffer_deinit(&module->image);
    VEC_FREE(&profile->sources);
    VEC_FREE(&profile->events);
    VEC_FREE(&profile->event_identities);
    VEC_FREE(&profile->modules);
    VEC_FREE(&profile->functions);
    VEC_FREE(&profile->lines);
    VEC_FREE(&profile->locations);
    VEC_FREE(&profile->stacks);
    VEC_FREE(&profile->threads);
    VEC_FREE(&profile->extras);
    VEC_FREE(&profile->samples);
    VEC_FREE(&profile->thread_sums);
    VEC_FREE(&profile->moments);
    string_set_deinit(&profile->strings);
    VEC_FREE(&profile->files);
    string_set_deinit(&profile->module_keys);
    string_set_deinit(&profile->file_spellings);
    intern_index_deinit(&profile->function_index);
    intern_index_deinit(&profile->location_index);
    intern_index_deinit(&profile->stack_index);
    intern_index_deinit(&profile->thread_index);
}

const char *profile_text(struct profile *profile, const char *text)
{
    return text ? string_set_add(&profile->strings, text, strlen(text)) : NULL;
}

const char *profile_name(struct profile *profile, const char *text, size_t length)
{
    if (!text)
        return NULL;
    if (length <= MSHOT_MAX_NAME_BYTES && !memchr(text, ';', length) &&
        text_is_printable(text, length))
        return string_set_add(&profile->strings, text, length);

    AUTO_BUFFER struct buffer name = {0};
    text_append_printable(&name, text, MIN_OF(length, MSHOT_MAX_NAME_BYTES + 4));
    for (size_t i = 0; i < name.size; i++)
        if (name.data[i] == ';')
            name.data[i] = ':';
    if (name.size > MSHOT_MAX_NAME_BYTES) {
        /* The hash keeps two long names apart that begin alike. */
        for (name.size = MSHOT_MAX_NAME_BYTES - 16; (name.data[name.size] & 0xc0) == 0x80;)
            name.size--;
        uint32_t hash = MSHOT_CHECKSUM_START;
        for (size_t i = 0; i < length; i++)
            hash = mshot_checksum_byte(hash, (uint8_t)text[i]);
        buffer_format(&name, "…#%08" PRIx32, hash);
    }
    return string_set_add(&profile->strings, name.data, name.size);
}

const char *profile_printable(struct profile *profile, const char *text, size_t length)
{
    AUTO_BUFFER struct buffer printable = {0};
    text_append_printable(&printable, text, MIN_OF(length, MSHOT_MAX_NAME_BYTES));
    return length ? string_set_add(&profile->strings, printable.data, printable.size) : NULL;
}

static const char *name_of(struct profile *profile, const char *text)
{
    return profile_name(profile, text, text ? strlen(text) : 0);
}

uint32_t profile_event(struct profile *profile, const struct event_description *event)
{
    const char *name = name_of(profile, event->name);
    const char *model = profile_text(profile, event->model);
    VEC_FOREACH(known, &profile->events) {
        if (known->name != name)
            continue;
        if (known->model != model)
            known->model = PROFILE_MIXED_MODELS;
        return (uint32_t)(known - profile->events.items);
    }
    VEC_PUSH(&profile->events, *event);
    VEC_LAST(&profile->events).name = name;
    VEC_LAST(&profile->events).model = model;
    VEC_PUSH(&profile->event_identities, event_identify(&profile->strings, name));
    return (uint32_t)profile->events.count - 1;
}

uint32_t profile_module(struct profile *profile, const struct module_description *module,
                        uint16_t machine)
{
    AUTO_BUFFER struct buffer key = {0};
    const uint64_t numbers[] = {module->kind,          module->flags,         module->file_bytes,
                                module->file_mtime_ns, module->build_id.size, machine};
    buffer_append(&key, numbers, sizeof numbers);
    buffer_append(&key, module->build_id.bytes, module->build_id.size);
    buffer_append_text(&key, module->path);
    if (module->process)
        buffer_format(&key, "\n%s", module->process);
    uint32_t number = string_set_number(&profile->module_keys, key.data, key.size);
    if (number == profile->modules.count) {
        VEC_PUSH(&profile->modules,
                 (struct profile_module){.description = *module, .machine = machine});
        VEC_LAST(&profile->modules).description.path = profile_text(profile, module->path);
        VEC_LAST(&profile->modules).description.process = profile_text(profile, module->process);
    }
    return number;
}

uint32_t profile_thread(struct profile *profile, const struct profile_thread *thread)
{
    struct profile_thread kept = {name_of(profile, thread->process_name),
                                  name_of(profile, thread->name),
                                  thread->pid,
                                  thread->tid,
                                  thread->run,
                                  profile_text(profile, thread->command),
                                  profile_text(profile, thread->cgroup)};
    return INTERN(&profile->thread_index, &profile->threads, &kept, sizeof kept);
}

uint32_t profile_location(struct profile *profile, uint32_t module, uint64_t address,
                          uint32_t symbol)
{
    struct profile_location location = {.address = address, .module = module, .symbol = symbol};
    return INTERN(&profile->location_index, &profile->locations, &location,
                  KEY_BYTES(struct profile_location, symbol));
}

uint32_t profile_stack(struct profile *profile, uint32_t parent, uint32_t location)
{
    struct profile_stack stack = {parent, location};
    /* Most nodes have one child, which was added right after them. Looking there first spares the
     * hash table's cache miss. */
    const struct profile_stack *next = &profile->stacks.items[parent + 1];
    if (parent + 1 < profile->stacks.count && next->parent == parent && next->location == location)
        return parent + 1;
    return INTERN(&profile->stack_index, &profile->stacks, &stack, sizeof stack);
}

void profile_drop_unused_extras(struct profile *profile, size_t first_sample, size_t first_extra)
{
    size_t kept = first_extra;
    for (size_t i = first_sample; kept < profile->extras.count && i < profile->samples.count; i++) {
        struct profile_sample *sample = &profile->samples.items[i];
        if (sample->extra < first_extra)
            continue;
        profile->extras.items[kept] = profile->extras.items[sample->extra];
        sample->extra = (uint32_t)kept++;
    }
    profile->extras.count = kept;
}

static uint32_t add_function(struct profile *profile, uint32_t module, const char *name,
                             enum function_kind kind, bool unnamed)
{
    AUTO_FREE char *suffixed = NULL;
    if (kind == FUNCTION_KERNEL)
        name = suffixed = alloc_format("%s_[k]", name);
    struct profile_function function = {name_of(profile, name), module, kind, unnamed, NULL};
    return INTERN(&profile->function_index, &profile->functions, &function,
                  KEY_BYTES(struct profile_function, module));
}

static enum function_kind kind_in(const struct profile *profile, uint32_t module)
{
    switch (profile->modules.items[module].description.kind) {
    case MSHOT_MODULE_PROGRAM:
        return FUNCTION_PROGRAM;
    case MSHOT_MODULE_KERNEL:
        return FUNCTION_KERNEL;
    case MSHOT_MODULE_JIT:
        return FUNCTION_JIT;
    default:
        return FUNCTION_LIBRARY;
    }
}

uint32_t profile_function(struct profile *profile, uint32_t module, const char *name)
{
    enum function_kind kind = kind_in(profile, module);
    AUTO_FREE char *plain = kind == FUNCTION_JIT && name ? jit_name_without_tier(name) : NULL;
    return add_function(profile, module, plain ? plain : name, kind, false);
}

uint32_t profile_unnamed_function(struct profile *profile, uint32_t module, uint64_t start)
{
    if (!module)
        return add_function(profile, 0, "[unknown]", FUNCTION_MARKER, true);
    const char *path = profile->modules.items[module].description.path;
    AUTO_FREE char *name = alloc_format("%s+0x%" PRIx64, text_base_name(path), start);
    return add_function(profile, module, name, kind_in(profile, module), true);
}

uint32_t profile_marker(struct profile *profile, const char *name)
{
    return add_function(profile, 0, name, FUNCTION_MARKER, false);
}

static uint32_t spelling_number(struct profile *profile, const char *text, size_t length)
{
    uint32_t number = string_set_number(&profile->file_spellings, text, length);
    if (number == profile->files.count)
        VEC_PUSH(&profile->files, NULL);
    return number;
}

static const char *first_spelling(struct profile *profile, const char *path)
{
    uint32_t given = spelling_number(profile, path, strlen(path));
    if (!profile->files.items[given]) {
        AUTO_BUFFER struct buffer text = {0};
        text_append_plain_path(&text, path);
        uint32_t plain = spelling_number(profile, buffer_text(&text), text.size);
        if (!profile->files.items[plain])
            profile->files.items[plain] = profile_text(profile, path);
        profile->files.items[given] = profile->files.items[plain];
    }
    return profile->files.items[given];
}

void profile_set_lines(struct profile *profile, uint32_t location, const struct profile_line *lines,
                       size_t count)
{
    count = MIN_OF(count, UINT16_MAX);
    profile->locations.items[location].first_line = (uint32_t)profile->lines.count;
    profile->locations.items[location].line_count = (uint16_t)count;
    for (size_t i = 0; i < count; i++) {
        struct profile_line line = lines[i];
        line.file = line.file ? first_spelling(profile, line.file) : NULL;
        if (!profile->functions.items[line.function].file)
            profile->functions.items[line.function].file = line.file;
        VEC_PUSH(&profile->lines, line);
    }
}

uint32_t profile_function_location(struct profile *profile, uint32_t function)
{
    uint32_t location =
        profile_location(profile, profile->functions.items[function].module, 0, function);
    if (!profile->locations.items[location].line_count)
        profile_set_lines(profile, location, &(struct profile_line){.function = function}, 1);
    return location;
}
