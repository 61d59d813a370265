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
    DETECTION_LINES = 2000 /* a text may begin in the middle of a deep stack */
};

/* How one sample is told from the next. */
enum layout {
    LAYOUT_NONE,
    LAYOUT_HEADINGS,   /* its line has a time, or a thread and an event */
    LAYOUT_PARAGRAPHS, /* it has less, or no line of its own: a blank line ends its call chain */
    LAYOUT_LINES,      /* it has less, and no call chain */
};

struct script_reader {
    struct profile *profile;
    name_demangler *demangle;
    enum layout layout;
    bool in_sample, in_side_record, has_symbols;
    struct perf_heading heading;
    VEC(struct perf_frame) frames; /* innermost first */
    VEC(struct profile_line) lines;
    struct map modules;       /* the profile's copy of a path to its module */
    struct map process_names; /* pid to the name of its first thread */
    uint64_t first_time_ns;
};

/* What --show-mmap-events and its kin print. Returns where the record's type begins, or NULL. */
static const char *find_side_record(struct span line)
{
    const char *type = memmem(line.at, span_size(line), "PERF_RECORD_", strlen("PERF_RECORD_"));
    return type && (type == line.at || type[-1] == ' ') ? type : NULL;
}

/* A record of namespaces goes on below its line, with entries such as "4/user: 7/0xeffffffd". */
static bool continues_side_record(struct span line)
{
    struct span word = span_take_first_word(&line);
    return span_ends_with(word, ":") && memchr(word.at, '/', span_size(word)) &&
           memmem(line.at, span_size(line), "/0", 2);
}

static enum layout find_layout(struct lines *lines)
{
    size_t count = 0, in_chains = 0, with_frames = 0, others = 0;
    bool in_side_record = false;
    for (struct span line; count < DETECTION_LINES && lines_next(lines, &line);) {
        bool may_be_folded = memchr(line.at, ';', span_size(line));
        in_side_record = (find_side_record(line) && !may_be_folded) ||
                         (in_side_record && continues_side_record(line));
        if (in_side_record)
            continue;
        count++;
        struct perf_heading heading;
        struct perf_frame frame;
        if (perf_is_in_chain(line, lines->indent)) {
            in_chains++;
        } else if (perf_parse_heading(line, lines->indent, &heading)) {
            if (others < 8 && (heading.has_time || !may_be_folded) &&
                (span_size(heading.event) || !span_size(heading.rest) || heading.has_ids ||
                 perf_find_frame(&heading, &frame)))
                return LAYOUT_HEADINGS;
            others++;
        } else if (!may_be_folded && (lines->indent || perf_has_address_column(&heading)) &&
                   perf_find_frame(&heading, &frame) && span_size(frame.symbol) &&
                   !isdigit((unsigned char)*frame.symbol.at)) {
            with_frames++;
        } else {
            others += !in_chains;
        }
    }
    if (!count && in_side_record)
        return LAYOUT_HEADINGS;
    return in_chains * 3 > count     ? LAYOUT_PARAGRAPHS
           : with_frames * 3 > count ? LAYOUT_LINES
                                     : LAYOUT_NONE;
}

bool perf_script_detect(struct lines *lines)
{
    bool found = find_layout(lines) != LAYOUT_NONE;
    lines_rewind(lines);
    return found;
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
            profile, &(struct module_description){.path = path, .kind = import_module_kind(path)},
            0);
        profile->modules.items[entry->value].origin = NAMES_STORED;
        profile->modules.items[entry->value].names_from = "perf script";
    }
    return (uint32_t)entry->value;
}

/* perf does not say where a function with no name begins, so a module's unnamed code counts as one
 * function. */
static uint32_t function_of(struct script_reader *reader, uint32_t module, struct span symbol)
{
    struct profile *profile = reader->profile;
    reader->has_symbols |= span_size(symbol) > 0;
    if (span_size(symbol) && !span_equals(symbol, "[unknown]"))
        return profile_function(
            profile, module, import_name(profile, reader->demangle, symbol.at, span_size(symbol)));
    if (!module)
        return profile_unnamed_function(profile, 0, 0);
    const char *file = text_base_name(profile->modules.items[module].description.path);
    AUTO_FREE char *name = alloc_format(*file == '[' ? "%s" : "[%s]", file);
    uint32_t function = profile_function(profile, module, name);
    profile->functions.items[function].unnamed = true;
    return function;
}

/* A JVM's agent writes the methods that it inlined as outer->inner. Takes the innermost off. */
static struct span take_innermost(struct span *symbol, bool is_generated)
{
    struct span innermost = *symbol;
    bool may_split = is_generated || memmem(symbol->at, span_size(*symbol), ";::", 3);
    for (const char *at = symbol->end; may_split && at - symbol->at > 3; at--) {
        struct span outer = {symbol->at, at - 3};
        if (memcmp(outer.end, "->", 2) == 0 && outer.end[-1] != ' ' &&
            !span_ends_with(outer, "operator")) {
            *symbol = outer;
            return (struct span){outer.end + 2, innermost.end};
        }
    }
    symbol->end = symbol->at;
    return innermost;
}

/* A frame and the `count - 1` inlined ones before it make one location. */
static uint32_t location_of(struct script_reader *reader, const struct perf_frame *frames,
                            size_t count)
{
    struct profile *profile = reader->profile;
    uint32_t module = module_of(reader, frames[count - 1].module);
    uint32_t location = profile_location(profile, module, frames->address,
                                         function_of(reader, module, frames->symbol));
    if (profile->locations.items[location].line_count)
        return location;
    bool is_generated = profile->modules.items[module].description.kind == MSHOT_MODULE_JIT;
    reader->lines.count = 0;
    for (size_t i = 0; i < count; i++) {
        struct span symbol = frames[i].symbol;
        do {
            struct span name = take_innermost(&symbol, is_generated);
            VEC_PUSH(&reader->lines,
                     (struct profile_line){.function = function_of(reader, module, name)});
        } while (span_size(symbol) && reader->lines.count < MSHOT_MAX_DEPTH);
    }
    profile_set_lines(profile, location, reader->lines.items, reader->lines.count);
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
    const char *name =
        span_size(text) ? profile_name(profile, text.at, span_size(text)) : "samples";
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
    struct perf_frame frame;
    if (!reader->frames.count && perf_find_frame(heading, &frame))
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

static void begin_sample(struct script_reader *reader, const struct perf_heading *heading)
{
    end_sample(reader);
    reader->heading = *heading;
    reader->in_sample = true;
    reader->in_side_record = false;
}

/* Of these, only losses matter to a profile: "PERF_RECORD_LOST lost 12". */
static void read_side_record(struct script_reader *reader, struct span record)
{
    end_sample(reader);
    reader->in_side_record = true;
    if (!span_equals(span_take_first_word(&record), "PERF_RECORD_LOST"))
        return;
    struct span count = span_take_last_word(&record);
    AUTO_FREE char *text = alloc_copy(count.at, span_size(count));
    VEC_LAST(&reader->profile->sources).totals[MSHOT_TOTALS_LOST] += strtoull(text, NULL, 10);
}

static const char *add_frame(struct script_reader *reader, const struct perf_frame *frame)
{
    if (reader->frames.count == MSHOT_MAX_DEPTH)
        return "the stack is deeper than 8,192 frames";
    VEC_PUSH(&reader->frames, *frame);
    return NULL;
}

static const char *read_line(struct script_reader *reader, struct span line, size_t indent,
                             bool follows_blank)
{
    struct perf_heading heading = {
        .command = {line.at, line.at}, .event = {line.at, line.at}, .rest = {line.at, line.at}};
    struct perf_frame frame;
    bool is_frame = perf_parse_frame(line, &frame), in_chain = perf_is_in_chain(line, indent);
    bool begins_paragraph =
        reader->layout == LAYOUT_PARAGRAPHS && (follows_blank || !reader->in_sample);
    if (in_chain && begins_paragraph)
        begin_sample(reader, &heading);
    if (in_chain && reader->in_sample)
        return add_frame(reader, &frame);

    const char *side_record = find_side_record(line);
    bool is_heading = !in_chain && perf_parse_heading(line, indent, &heading);
    if (side_record) {
        read_side_record(reader, (struct span){side_record, line.end});
    } else if ((reader->in_side_record && continues_side_record(line)) ||
               (is_heading && span_equals(heading.event, "metric"))) {
        return NULL;
    } else if (is_heading) {
        begin_sample(reader, &heading);
    } else if (reader->in_sample && !begins_paragraph && perf_is_addition(line)) {
        /* With source lines, it is they that say which frames were inlined. */
        if (reader->frames.count && span_ends_with(line, " (inlined)"))
            VEC_LAST(&reader->frames).inlined = true;
    } else if (reader->layout != LAYOUT_HEADINGS && !in_chain &&
               !(reader->in_side_record && *line.at == '[')) {
        begin_sample(reader, &heading);
    } else if (reader->in_sample && is_frame) {
        return add_frame(reader, &frame);
    } else if (!reader->in_side_record) {
        /* The frames that follow may be another sample's. */
        end_sample(reader);
        return "it is neither a sample nor a frame of one";
    }
    return NULL;
}

void perf_script_read(struct profile *profile, struct lines *lines, name_demangler *demangle)
{
    struct script_reader reader = {profile, demangle, find_layout(lines),
                                   .first_time_ns = UINT64_MAX};
    lines_rewind(lines);
    size_t first_sample = profile->samples.count;
    VEC_PUSH(&profile->sources, (struct profile_source){.name = profile_text(profile, lines->name),
                                                        .closed_cleanly = true,
                                                        .has_times = true});
    struct span line;
    for (size_t last = 0; lines_next(lines, &line); last = lines->number) {
        const char *problem = read_line(&reader, line, lines->indent, lines->number > last + 1);
        if (problem)
            lines_reject(lines, line, problem);
        else
            lines->good++;
    }
    end_sample(&reader);
    if (!reader.has_symbols && profile->samples.count > first_sample)
        lines->caution =
            "names no functions: perf script printed it without the fields ip and sym\n"
            "  add them with -F +ip,+sym, or give the perf.data itself";
    for (size_t i = first_sample; i < profile->samples.count; i++)
        profile->samples.items[i].time_ns -= reader.first_time_ns;
    VEC_FREE(&reader.frames);
    VEC_FREE(&reader.lines);
    map_deinit(&reader.modules);
    map_deinit(&reader.process_names);
}
