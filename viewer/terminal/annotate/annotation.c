/* The samples of one function, address by address. */
#include "viewer/terminal/annotate/annotation.h"

#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "formats/profile/frames.h"

#define SUGGESTIONS       5
#define MAX_SLIP_DISTANCE 3

struct function_finder {
    struct frame_walk walk;
    bool *sampled;
};

static uint32_t mark_function(struct frame_walk *walk, uint32_t state,
                              const struct shown_frame *frame)
{
    if (frame->kind == FRAME_CODE)
        CONTAINER_OF(walk, struct function_finder, walk)->sampled[frame->line->function] = true;
    return state;
}

/* Which functions are on some sample's stack, for the caller to free. */
static bool *find_sampled(const struct profile *profile)
{
    struct function_finder finder = {.sampled =
                                         alloc_zeroed(profile->functions.count, sizeof(bool))};
    frame_walk_init(&finder.walk, profile, &(struct profile_view){0}, mark_function);
    VEC_FOREACH(sample, &profile->samples)
        frame_walk_sample(&finder.walk, 0, sample);
    frame_walk_deinit(&finder.walk);
    return finder.sampled;
}

static struct error *suggest(struct error *error, const struct profile *profile,
                             const function_list *candidates)
{
    if (!candidates->count)
        return error_hint(error, "microshot report lists those that have");
    AUTO_BUFFER struct buffer names = {0};
    for (size_t i = 0; i < MIN_OF(candidates->count, SUGGESTIONS); i++)
        buffer_format(&names, "\n    %s", profile->functions.items[candidates->items[i]].name);
    if (candidates->count > SUGGESTIONS)
        buffer_format(&names, "\n    and %zu more", candidates->count - SUGGESTIONS);
    return error_hint(error, "did you mean:%s", buffer_text(&names));
}

struct error *annotation_find_functions(const struct profile *profile, const char *name,
                                        function_list *functions)
{
    const struct profile_function *all = profile->functions.items;
    AUTO_FREE bool *sampled = find_sampled(profile);
    AUTO_VEC function_list partial = {0};
    AUTO_VEC function_list near = {0};
    for (uint32_t i = 1; i < profile->functions.count; i++) {
        if (!sampled[i])
            continue;
        if (strcmp(all[i].name, name) == 0)
            VEC_PUSH(functions, i);
        else if (strstr(all[i].name, name))
            VEC_PUSH(&partial, i);
        else if (strlen(all[i].name) <= strlen(name) + MAX_SLIP_DISTANCE &&
                 text_distance(name, all[i].name) <= MAX_SLIP_DISTANCE)
            VEC_PUSH(&near, i);
    }
    if (functions->count)
        return NULL;
    if (!partial.count)
        return suggest(error_new("no function named '%s' has samples", name), profile, &near);
    VEC_FOREACH(function, &partial) {
        if (all[*function].name != all[partial.items[0]].name)
            return suggest(error_new("'%s' is part of several names", name), profile, &partial);
        VEC_PUSH(functions, *function);
    }
    return NULL;
}

const struct profile_line *annotation_line(const struct annotation *annotation, uint32_t location)
{
    const struct profile *profile = annotation->profile;
    for (size_t i = 0; i < profile->locations.items[location].line_count; i++)
        if (profile_lines(profile, location)[i].function == annotation->function)
            return &profile_lines(profile, location)[i];
    return NULL;
}

static struct site_cost *new_costs(const struct annotation *annotation, struct arena *arena)
{
    return arena_alloc(arena, annotation->events.count * sizeof(struct site_cost));
}

void annotation_add_costs(const struct annotation *annotation, struct arena *arena,
                          struct site_cost **sum, const struct site_cost *more)
{
    if (!*sum)
        *sum = new_costs(annotation, arena);
    for (size_t i = 0; i < annotation->events.count; i++) {
        tally_add(&(*sum)[i].self, &more[i].self);
        tally_add(&(*sum)[i].calls, &more[i].calls);
    }
}

static int compare_sites(const void *a, const void *b)
{
    return COMPARE(((const struct site *)a)->address, ((const struct site *)b)->address);
}

static void add_samples(struct annotation *annotation, const uint32_t *frames,
                        const uint32_t *columns)
{
    const struct profile *profile = annotation->profile;
    AUTO_FREE struct site_cost **costs = alloc_zeroed(profile->locations.count, sizeof *costs);
    VEC_FOREACH(sample, &profile->samples) {
        uint32_t index = columns[sample->event], frame = frames[sample->stack];
        struct annotated_event *event = &annotation->events.items[index];
        tally_add_sample(&event->whole, profile, sample);
        if (!frame)
            continue;
        uint32_t location = profile->stacks.items[frame].location;
        if (!costs[location]) {
            costs[location] = new_costs(annotation, &annotation->arena);
            VEC_PUSH(&annotation->sites, (struct site){profile->locations.items[location].address,
                                                       location, costs[location]});
        }
        bool self = frame == sample->stack;
        tally_add_sample(self ? &costs[location][index].self : &costs[location][index].calls,
                         profile, sample);
        tally_add_sample(self ? &event->sum.self : &event->sum.calls, profile, sample);
    }
    VEC_SORT(&annotation->sites, compare_sites);
}

void annotation_init(struct annotation *annotation, struct profile *profile, uint32_t function)
{
    *annotation = (struct annotation){.profile = profile, .function = function};
    AUTO_FREE bool *sampled = alloc_zeroed(profile->events.count, sizeof *sampled);
    AUTO_FREE uint32_t *columns = alloc_zeroed(profile->events.count, sizeof *columns);
    VEC_FOREACH(sample, &profile->samples)
        sampled[sample->event] = true;
    for (uint32_t i = 0; i < profile->events.count; i++) {
        columns[i] = (uint32_t)annotation->events.count;
        if (sampled[i])
            VEC_PUSH(&annotation->events, (struct annotated_event){.number = i});
    }

    /* For each stack, its innermost frame in the function. */
    AUTO_FREE uint32_t *frames = alloc_zeroed(profile->stacks.count, sizeof *frames);
    for (uint32_t i = 1; i < profile->stacks.count; i++) {
        const struct profile_stack *stack = &profile->stacks.items[i];
        frames[i] = annotation_line(annotation, stack->location) ? i : frames[stack->parent];
    }
    add_samples(annotation, frames, columns);
}

void annotation_deinit(struct annotation *annotation)
{
    VEC_FREE(&annotation->events);
    VEC_FREE(&annotation->sites);
    VEC_FREE(&annotation->code);
    arena_deinit(&annotation->arena);
}

static void add_site(struct annotation *annotation, struct code_line *line, const struct site *site)
{
    if (!line->site_count++)
        line->first_site = (size_t)(site - annotation->sites.items);
    annotation_add_costs(annotation, &annotation->arena, &line->costs, site->costs);
}

void annotation_add_code(struct annotation *annotation, struct elf_file *file,
                         struct elf_bytes bytes, uint64_t start, bool intel_syntax)
{
    struct profile *profile = annotation->profile;
    uint32_t module = profile->functions.items[annotation->function].module;
    AUTO_VEC instruction_list instructions = {0};
    annotation->undecoded |=
        !disassemble(file, bytes, intel_syntax, &annotation->arena, &instructions);

    size_t next = 0;
    uint64_t shift = start - bytes.address;
    VEC_FOREACH(instruction, &instructions) {
        uint64_t address = instruction->address + shift;
        struct code_line line = {.address = instruction->address,
                                 .text = instruction->text,
                                 .location = profile_location(profile, module, address, 0),
                                 .begins_run = instruction == instructions.items,
                                 .jumps = instruction->is_jump,
                                 .jump_address = instruction->target};
        if (instruction->has_target && instruction->target - bytes.address >= bytes.size)
            line.target_location =
                profile_location(profile, module, instruction->target + shift, 0);
        /* A caller's address is the last byte of its call, not the first. */
        for (; next < annotation->sites.count &&
               annotation->sites.items[next].address < address + instruction->size;
             next++)
            if (annotation->sites.items[next].address >= address)
                add_site(annotation, &line, &annotation->sites.items[next]);
        VEC_PUSH(&annotation->code, line);
    }
}

void annotation_add_bare_site(struct annotation *annotation, const struct site *site)
{
    /* A kernel's address is two locations if the recording learnt its name late. */
    if (!annotation->code.count || VEC_LAST(&annotation->code).address != site->address)
        VEC_PUSH(&annotation->code,
                 (struct code_line){.address = site->address, .location = site->location});
    add_site(annotation, &VEC_LAST(&annotation->code), site);
}

char *annotation_instruction_text(const struct annotation *annotation, const struct code_line *code)
{
    const struct profile *profile = annotation->profile;
    size_t lines = profile->locations.items[code->target_location].line_count;
    if (!lines)
        return alloc_string(code->text ? code->text : "?");
    uint32_t function = profile_lines(profile, code->target_location)[lines - 1].function;
    return alloc_format("%s <%s>", code->text, profile->functions.items[function].name);
}

bool annotation_shows(const struct annotation *annotation, size_t index, bool everything)
{
    const struct code_line *code = annotation->code.items;
    /* Where the function was inlined, the code around it is its caller's. */
    if (!code[index].costs && !annotation_line(annotation, code[index].location))
        return false;
    size_t end = MIN_OF(index + CODE_CONTEXT + 1, annotation->code.count);
    for (size_t i = index > CODE_CONTEXT ? index - CODE_CONTEXT : 0; i < end; i++)
        if (code[i].costs)
            return true;
    return everything || annotation->code.count <= SHORT_FUNCTION_LINES;
}
