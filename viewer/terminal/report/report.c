/* Sorts a profile's samples into places, and adds up the cost of each. */
#include "viewer/terminal/report/report.h"

#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "viewer/terminal/report/wait_site.h"

#define NOT_COUNTED SIZE_MAX

/* The adding of one profile. */
struct builder {
    struct frame_walk walk;
    struct report *report;
    const struct profile *profile;
    struct report_tree *tree;
    uint32_t *line_places; /* for each line, as code and as data: its place plus one */
    uint32_t *owners;      /* for each thread: its node, in a report by thread or process */
    uint32_t *allocations; /* by location: its place plus 1, or 0 */
    uint32_t *waits;       /* by stack: its node in a report by wait, or 0 */
};

void report_init(struct report *report, const struct report_options *options)
{
    *report = (struct report){.options = *options};
    report_tree_init(&report->tree);
}

void report_deinit(struct report *report)
{
    VEC_FOREACH(event, &report->events)
        VEC_FREE(&event->by_place);
    VEC_FREE(&report->events);
    VEC_FREE(&report->places);
    VEC_FREE(&report->states_by_place);
    report_tree_deinit(&report->tree);
    intern_index_deinit(&report->place_index);
    string_set_deinit(&report->strings);
    *report = (struct report){0};
}

static const char *keep(struct report *report, const char *text)
{
    if (!text)
        return NULL;
    AUTO_BUFFER struct buffer safe = {0};
    text_append_printable(&safe, text, strlen(text));
    return string_set_add(&report->strings, buffer_text(&safe), safe.size);
}

static uint32_t place_number(struct report *report, struct place place)
{
    place.name = keep(report, place.name);
    place.module = keep(report, place.module);
    place.file = keep(report, place.file);
    return INTERN(&report->place_index, &report->places, &place, sizeof place);
}

static uint32_t child(struct builder *builder, uint32_t parent, struct place place)
{
    return report_tree_child(builder->tree, parent, place_number(builder->report, place));
}

static uint32_t place_of_line(struct builder *builder, const struct profile_line *line,
                              bool is_data)
{
    const struct profile *profile = builder->profile;
    uint32_t *known = &builder->line_places[(line - profile->lines.items) * 2 + is_data];
    if (*known)
        return *known - 1;
    const struct profile_function *function = &profile->functions.items[line->function];
    enum grouping grouping = builder->report->options.grouping;
    struct place place = {.name = function->name, .is_context = grouping == BY_DATA && !is_data};
    if (function->module)
        place.module = profile->modules.items[function->module].description.path;
    /* A thread's state is in no module, and keeps its name. */
    if (grouping == BY_MODULE &&
        !(function->kind == FUNCTION_MARKER && wall_clock_is_among_events(profile)))
        place.name = place.module ? text_base_name(place.module) : FRAME_NAME_UNKNOWN;
    if (grouping == BY_LINE)
        place.file = line->file, place.line = line->line;
    *known = place_number(builder->report, place) + 1;
    return *known - 1;
}

static uint32_t add_frame(struct frame_walk *walk, uint32_t node, const struct shown_frame *frame)
{
    struct builder *builder = CONTAINER_OF(walk, struct builder, walk);
    enum grouping grouping = builder->report->options.grouping;
    if (frame->kind != FRAME_CODE)
        return child(builder, node,
                     (struct place){frame->name, .is_context = frame->kind != FRAME_UNKNOWN ||
                                                               grouping == BY_DATA});
    uint32_t place = place_of_line(builder, frame->line, false);
    /* Calls within a module are not steps from one module to another. */
    if (grouping == BY_MODULE && builder->tree->nodes.items[node].place == place)
        return node;
    return report_tree_child(builder->tree, node, place);
}

static uint32_t owner_node(struct builder *builder, const struct profile_thread *thread)
{
    enum grouping grouping = builder->report->options.grouping;
    struct place process = {thread->process_name ? thread->process_name : FRAME_NAME_UNKNOWN,
                            .pid = thread->pid, .is_context = grouping == BY_THREAD};
    if (grouping == BY_CGROUP)
        return child(builder, 0,
                     (struct place){.name = thread->cgroup ? thread->cgroup : FRAME_NAME_UNKNOWN});
    if (grouping == BY_COMMAND) {
        AUTO_FREE char *bare = alloc_format("[%s]", process.name);
        return child(builder, 0, (struct place){.name = thread->command ? thread->command : bare});
    }
    uint32_t node = child(builder, 0, process);
    if (grouping == BY_PROCESS)
        return node;
    return child(builder, node,
                 (struct place){thread->name ? thread->name : process.name, .pid = thread->pid,
                                .tid = thread->tid});
}

/* All the blocks from one call are one place. A container's code is inlined from its library's
 * headers, and the user's line is outside it. */
static uint32_t place_of_allocation(struct builder *builder, uint32_t location)
{
    const struct profile *profile = builder->profile;
    uint32_t *known = &builder->allocations[location];
    if (*known)
        return *known - 1;
    const struct profile_line *line = profile_lines(profile, location);
    for (size_t outer = profile->locations.items[location].line_count - 1;
         outer && line_is_in_standard_library(line); outer--)
        line++;
    const struct profile_function *function = &profile->functions.items[line->function];
    AUTO_BUFFER struct buffer name = {0};
    buffer_format(&name, "[heap] allocated by %s", function->name);
    if (line->file)
        buffer_format(&name, " at %s:%u", text_base_name(line->file), line->line);
    const char *module = profile->modules.items[function->module].description.path;
    *known = 1 + place_number(builder->report,
                              (struct place){.name = buffer_text(&name),
                                             .module = function->module ? module : NULL});
    return *known - 1;
}

static uint32_t wait_node(struct builder *builder, const struct profile_sample *sample)
{
    const struct profile *profile = builder->profile;
    const struct profile_function *functions = profile->functions.items;
    enum wall_state state = wall_clock_state(sample);
    AUTO_BUFFER struct buffer name = {0};
    if (state != WALL_WAITING) {
        buffer_format(&name, "[%s]", wall_state_name(state));
        return child(builder, 0, (struct place){.name = buffer_text(&name)});
    }
    struct wait_site site = wait_site_of(profile, &builder->report->options.view, sample->stack);
    const struct profile_line *line = site.caller ? site.caller : site.callee;
    buffer_append_text(&name, line ? functions[line->function].name : FRAME_NAME_UNKNOWN);
    if (site.caller && site.callee)
        buffer_format(&name, " → %s", functions[site.callee->function].name);
    if ((sample->flags & MSHOT_SAMPLE_STATE) == MSHOT_STATE_DISK)
        buffer_append_text(&name, " [disk]");
    struct place place = {.name = buffer_text(&name)};
    if (line && functions[line->function].module)
        place.module = profile->modules.items[functions[line->function].module].description.path;
    if (site.caller)
        place.file = line->file, place.line = line->line;
    return child(builder, 0, place);
}

static uint32_t node_of(struct builder *builder, const struct profile_sample *sample)
{
    const struct profile *profile = builder->profile;
    enum grouping grouping = builder->report->options.grouping;
    if (grouping == BY_THREAD || grouping == BY_PROCESS || grouping == BY_COMMAND ||
        grouping == BY_CGROUP) {
        uint32_t *owner = &builder->owners[sample->thread];
        if (!*owner)
            *owner = owner_node(builder, &profile->threads.items[sample->thread]);
        return *owner;
    }
    if (grouping == BY_WAIT) {
        uint32_t *wait = &builder->waits[sample->stack];
        if (!*wait)
            *wait = wait_node(builder, sample);
        return *wait;
    }
    uint32_t node = frame_walk_sample(&builder->walk, 0, sample);
    if (grouping != BY_DATA)
        return node;
    uint32_t allocation = profile->extras.items[sample->extra].allocation_location;
    if (profile->locations.items[allocation].line_count)
        return report_tree_child(builder->tree, node, place_of_allocation(builder, allocation));
    uint32_t data = profile->extras.items[sample->extra].data_location;
    if (!profile->locations.items[data].line_count)
        return child(builder, node, (struct place){.name = "[no data address]"});
    return report_tree_child(builder->tree, node,
                             place_of_line(builder, profile_lines(profile, data), true));
}

static size_t event_number(struct report *report, const struct profile *profile, size_t index)
{
    const struct event_description *description = &profile->events.items[index];
    const char *name = keep(report, description->name);
    size_t number = 0;
    while (number < report->events.count && report->events.items[number].name != name)
        number++;
    if (number == report->events.count)
        VEC_PUSH(&report->events,
                 (struct report_event){.name = name, .unit = profile_count_unit(profile)});
    struct report_event *event = &report->events.items[number];
    event->identity = profile->event_identities.items[index];
    event->identity.kind = keep(report, event->identity.kind);
    event->identity.counted = keep(report, event->identity.counted);
    event->identity.base = keep(report, event->identity.base);
    event->model = keep(report, description->model);
    event->is_folded = profile->counts_are_weights;
    event->is_time = description->flags & MSHOT_EVENT_IS_TIME;
    event->is_wall_clock = event_is_wall_clock(description);
    event->lacks_kernel = description->flags & MSHOT_EVENT_NO_KERNEL;
    bool took_turns = description->running_ns && description->running_ns < description->enabled_ns;
    event->covered =
        took_turns ? (double)description->running_ns / (double)description->enabled_ns : 1;
    return number;
}

static void add_state(struct builder *builder, uint32_t node, const struct profile_sample *sample)
{
    struct report *report = builder->report;
    enum wall_state state = wall_clock_state(sample);
    report->states.ns[state] += sample->weight;
    if (node != builder->owners[sample->thread])
        return;
    while (report->states_by_place.count < report->places.count)
        VEC_PUSH(&report->states_by_place, (struct state_times){0});
    for (const struct report_node *nodes = builder->tree->nodes.items; node;
         node = nodes[node].parent)
        report->states_by_place.items[nodes[node].place].ns[state] += sample->weight;
}

struct state_times report_states(const struct report *report, const struct place *place)
{
    size_t number = (size_t)(place - report->places.items);
    return number < report->states_by_place.count ? report->states_by_place.items[number]
                                                  : (struct state_times){0};
}

static void add_to_place(struct report *report, const struct report_tree *tree, uint32_t node,
                         bool outermost)
{
    for (size_t i = 0; i < report->events.count; i++) {
        const struct cost *cost = &tree->costs.items[i].items[node];
        struct cost *sum =
            cost_list_at(&report->events.items[i].by_place, tree->nodes.items[node].place);
        tally_add(&sum->self, &cost->self);
        if (outermost)
            tally_add(&sum->total, &cost->total);
    }
}

/* A recursive function is on a stack many times, and its total takes that stack once. */
static void add_to_places(struct report *report, const struct report_tree *tree)
{
    const struct report_node *nodes = tree->nodes.items;
    AUTO_FREE uint32_t *on_path = alloc_zeroed(report->places.count, sizeof *on_path);
    for (uint32_t node = nodes[0].first_child; node;) {
        add_to_place(report, tree, node, on_path[nodes[node].place]++ == 0);
        uint32_t next = nodes[node].first_child;
        for (; !next && node; node = nodes[node].parent) {
            on_path[nodes[node].place]--;
            next = nodes[node].next_sibling;
        }
        node = next;
    }
}

void report_add(struct report *report, const struct profile *profile)
{
    bool by_wait = report->options.grouping == BY_WAIT;
    AUTO_FREE size_t *events = alloc_zeroed(profile->events.count, sizeof *events);
    VEC_FOREACH(sample, &profile->samples)
        events[sample->event]++;
    for (size_t i = 0; i < profile->events.count; i++) {
        uint32_t chosen = report->options.view.event;
        bool wanted = events[i] && (chosen == TRUST_ALL_EVENTS || chosen == i) &&
                      (!by_wait || event_is_wall_clock(&profile->events.items[i]));
        events[i] = wanted ? event_number(report, profile, i) : NOT_COUNTED;
    }
    AUTO_FREE uint32_t *line_places = alloc_zeroed(profile->lines.count * 2, sizeof *line_places);
    AUTO_FREE uint32_t *owners = alloc_zeroed(profile->threads.count, sizeof *owners);
    AUTO_FREE uint32_t *allocations = alloc_zeroed(profile->locations.count, sizeof *allocations);
    AUTO_FREE uint32_t *waits = alloc_zeroed(by_wait ? profile->stacks.count : 1, sizeof *waits);
    struct builder builder = {{0},         report, profile,     &report->tree,
                              line_places, owners, allocations, waits};
    frame_walk_init(&builder.walk, profile, &report->options.view, add_frame);
    VEC_FOREACH(sample, &profile->samples) {
        size_t event = events[sample->event];
        if (event == NOT_COUNTED)
            continue;
        uint32_t node = node_of(&builder, sample);
        tally_add_sample(&report_tree_cost(builder.tree, event, node)->self, profile, sample);
        if (report->events.items[event].is_wall_clock)
            add_state(&builder, node, sample);
        tally_add_sample(&report->events.items[event].whole, profile, sample);
    }
    frame_walk_deinit(&builder.walk);

    report_tree_finish(&report->tree, report->events.count);
    if (report->options.shape != SHAPE_FLAT)
        return;
    add_to_places(report, &report->tree);
    VEC_FOREACH(event, &report->events)
        cost_list_at(&event->by_place, report->places.count);
    report_tree_deinit(&report->tree);
    report_tree_init(&report->tree);
}
