/* Reads the text that `perf script` prints. */
#include "formats/text/perf_script.h"

#include <ctype.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/map.h"
#include "base/text.h"
#include "formats/text/perf_line.h"

enum {
    DETECTION_LINES = 8
};

struct script_reader {
    struct profile *profile;
    bool in_sample;
    struct perf_heading heading;
    VEC(struct perf_frame) frames; /* innermost first */
    VEC(struct profile_line) lines;
    struct map modules;       /* the profile's copy of a path to its module */
    struct map process_names; /* pid to the name of its first thread */
    uint64_t first_time_ns;
};

bool perf_script_detect(struct lines *lines)
{
    bool found = false;
    struct span line;
    for (int i = 0; i < DETECTION_LINES && !found && lines_next(lines, &line); i++) {
        struct perf_heading heading;
        found = perf_parse_heading(line, &heading) &&
                (heading.has_time || !memchr(line.at, ';', span_size(line)));
    }
    lines_rewind(lines);
    return found;
}

static enum mshot_module_kind kind_of(const char *path)
{
    const char *name = text_base_name(path);
    if (strcmp(path, "[vdso]") == 0)
        return MSHOT_MODULE_VDSO;
    if (text_starts_with(path, "[kernel") || text_starts_with(name, "vmlinux") ||
        text_ends_with(name, ".ko") || strstr(name, ".ko."))
        return MSHOT_MODULE_KERNEL;
    if (text_starts_with(name, "jitted-") ||
        (text_starts_with(name, "perf-") && text_ends_with(name, ".map")))
        return MSHOT_MODULE_JIT;
    return strstr(name, ".so") ? MSHOT_MODULE_LIBRARY : MSHOT_MODULE_PROGRAM;
}

static uint32_t module_of(struct script_reader *reader, struct span text)
{
    if (!span_size(text))
        return 0;
    struct profile *profile = reader->profile;
    const char *path =
        string_set_add(&profile->strings, text.at, MIN_OF(span_size(text), MSHOT_MAX_NAME_BYTES));
    struct map_entry *entry = map_insert(&reader->modules, (uintptr_t)path);
    if (!entry->value) {
        entry->value = profile_module(
            profile, &(struct module_description){.path = path, .kind = kind_of(path)}, 0);
        profile->modules.items[entry->value].origin = NAMES_STORED;
        profile->modules.items[entry->value].names_from = "perf script";
    }
    return (uint32_t)entry->value;
}

/* perf does not say where a function with no name begins, so a module's unnamed code counts as one
 * function. */
static uint32_t function_of(struct profile *profile, uint32_t module, struct span symbol)
{
    if (span_size(symbol) && !span_equals(symbol, "[unknown]"))
        return profile_function(profile, module,
                                profile_name(profile, symbol.at, span_size(symbol)));
    if (!module)
        return profile_unnamed_function(profile, 0, 0);
    const char *file = text_base_name(profile->modules.items[module].description.path);
    AUTO_FREE char *name = alloc_format(*file == '[' ? "%s" : "[%s]", file);
    uint32_t function = profile_function(profile, module, name);
    profile->functions.items[function].unnamed = true;
    return function;
}

/* A frame and the `count - 1` inlined ones before it make one location. */
static uint32_t location_of(struct script_reader *reader, const struct perf_frame *frames,
                            size_t count)
{
    struct profile *profile = reader->profile;
    uint32_t module = module_of(reader, frames[count - 1].module);
    uint32_t location = profile_location(profile, module, frames->address,
                                         function_of(profile, module, frames->symbol));
    if (!profile->locations.items[location].line_count) {
        reader->lines.count = 0;
        for (size_t i = 0; i < count; i++)
            VEC_PUSH(&reader->lines, (struct profile_line){.function = function_of(
                                                               profile, module, frames[i].symbol)});
        profile_set_lines(profile, location, reader->lines.items, count);
    }
    return location;
}

static uint32_t stack_of(struct script_reader *reader, uint16_t *flags)
{
    const struct perf_frame *frames = reader->frames.items;
    size_t end = reader->frames.count;
    /* This is how perf ends a stack that its unwinder gave up on. */
    if (end && frames[end - 1].address == UINT64_MAX) {
        *flags |= MSHOT_SAMPLE_TRUNCATED;
        end--;
    }
    uint32_t stack = 0;
    for (size_t first; end; end = first) {
        for (first = end - 1; first && frames[first - 1].inlined &&
                              frames[first - 1].address == frames[first].address;)
            first--;
        stack =
            profile_stack(reader->profile, stack, location_of(reader, frames + first, end - first));
    }
    return stack;
}

static uint32_t thread_of(struct script_reader *reader)
{
    const struct perf_heading *heading = &reader->heading;
    const char *name =
        span_size(heading->command)
            ? profile_name(reader->profile, heading->command.at, span_size(heading->command))
            : "[unknown]";
    struct map_entry *process = map_insert(&reader->process_names, heading->pid);
    if (heading->pid == heading->tid)
        process->pointer = (void *)name;
    struct profile_thread thread = {.process_name = process->pointer ? process->pointer : name,
                                    .name = name,
                                    .pid = heading->pid,
                                    .tid = heading->tid};
    return profile_thread(reader->profile, &thread);
}

static uint16_t event_of(struct profile *profile, struct span text)
{
    const char *name = profile_name(profile, text.at, span_size(text));
    bool is_time = text_starts_with(name, "cpu-clock") || text_starts_with(name, "task-clock");
    if (profile->events.count >= MSHOT_MAX_EVENTS)
        name = "[other events]";
    return (uint16_t)profile_event(
        profile,
        &(struct event_description){.name = name, .flags = is_time ? MSHOT_EVENT_IS_TIME : 0});
}

static void end_sample(struct script_reader *reader)
{
    struct profile *profile = reader->profile;
    const struct perf_heading *heading = &reader->heading;
    if (!reader->in_sample)
        return;
    /* With no call graph, the one frame is on the sample's own line. */
    struct perf_frame frame;
    if (!reader->frames.count && perf_parse_frame(heading->rest, &frame))
        VEC_PUSH(&reader->frames, frame);

    struct profile_sample sample = {.time_ns = heading->time_ns,
                                    .weight = MAX_OF(heading->period, 1),
                                    .thread = thread_of(reader),
                                    .event = event_of(profile, heading->event)};
    if (!heading->period)
        profile->events.items[sample.event].flags &= ~(uint32_t)MSHOT_EVENT_IS_TIME;
    sample.stack = stack_of(reader, &sample.flags);
    VEC_PUSH(&profile->samples, sample);
    struct profile_source *source = &VEC_LAST(&profile->sources);
    source->received = ++source->samples;
    source->has_times &= heading->has_time;
    reader->first_time_ns = MIN_OF(reader->first_time_ns, heading->time_ns);
    reader->frames.count = 0;
    reader->in_sample = false;
}

/* What `-F +srcline` puts under a frame: file.c:12, or module[address]. */
static bool is_source_line(struct span line)
{
    if (span_ends_with(line, " (inlined)"))
        line.end -= strlen(" (inlined)");
    const char *end = line.end;
    while (end > line.at && isdigit((unsigned char)end[-1]))
        end--;
    return span_ends_with(line, "]") || (end < line.end && end > line.at && end[-1] == ':');
}

static const char *read_line(struct script_reader *reader, struct span line)
{
    struct perf_heading heading;
    struct perf_frame frame;
    if (perf_parse_heading(line, &heading)) {
        end_sample(reader);
        reader->heading = heading;
        reader->in_sample = true;
    } else if (memmem(line.at, span_size(line), " PERF_RECORD_", strlen(" PERF_RECORD_"))) {
        end_sample(reader);
    } else if (reader->in_sample && perf_parse_frame(line, &frame)) {
        if (reader->frames.count == MSHOT_MAX_DEPTH)
            return "the stack is deeper than 8,192 frames";
        VEC_PUSH(&reader->frames, frame);
    } else if (!reader->in_sample || !is_source_line(line)) {
        /* The frames that follow may be another sample's. */
        end_sample(reader);
        return "it is neither a sample nor a frame of one";
    }
    return NULL;
}

void perf_script_read(struct profile *profile, struct lines *lines)
{
    struct script_reader reader = {.profile = profile, .first_time_ns = UINT64_MAX};
    size_t first_sample = profile->samples.count;
    VEC_PUSH(&profile->sources, (struct profile_source){.name = profile_text(profile, lines->name),
                                                        .closed_cleanly = true,
                                                        .has_times = true});
    for (struct span line; lines_next(lines, &line);) {
        const char *problem = read_line(&reader, line);
        if (problem)
            lines_reject(lines, line, problem);
        else
            lines->good++;
    }
    end_sample(&reader);
    for (size_t i = first_sample; i < profile->samples.count; i++)
        profile->samples.items[i].time_ns -= reader.first_time_ns;
    VEC_FREE(&reader.frames);
    VEC_FREE(&reader.lines);
    map_deinit(&reader.modules);
    map_deinit(&reader.process_names);
}
