/* Sorts a profile's samples into places, and adds up the cost of each. */
#include "viewer/terminal/report/report.h"

#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/map.h"
#include "base/text.h"

#define UNKNOWN     "[unknown]"
#define NOT_COUNTED SIZE_MAX

/* The adding of one profile. */
struct builder {
    struct report *report;
    const struct profile *profile;
    struct report_tree *tree;
    uint32_t *line_places; /* for each line, as code and as data: its place plus one */
    uint32_t *roots;       /* two for each thread: of its whole stacks and its truncated ones */
    struct map followed;   /* root and stack to node */
    VEC(uint32_t) path;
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
    if (grouping == BY_MODULE)
        place.name = place.module ? text_base_name(place.module) : UNKNOWN;
    if (grouping == BY_LINE)
        place.file = line->file, place.line = line->line;
    *known = place_number(builder->report, place) + 1;
    return *known - 1;
}

static uint32_t descend(struct builder *builder, uint32_t node, uint32_t location)
{
    const struct report_options *options = &builder->report->options;
    size_t count = builder->profile->locations.items[location].line_count;
    if (!count)
        return child(builder, node,
                     (struct place){UNKNOWN, .is_context = options->grouping == BY_DATA});
    const struct profile_line *lines = profile_lines(builder->profile, location);
    do {
        uint32_t place = place_of_line(builder, &lines[--count], false);
        /* Calls within a module are not steps from one module to another. */
        if (options->grouping != BY_MODULE || !node ||
            builder->tree->nodes.items[node].place != place)
            node = report_tree_child(builder->tree, node, place);
    } while (count && !options->no_inline);
    return node;
}

static uint32_t follow(struct builder *builder, uint32_t root, uint32_t stack)
{
    const struct profile_stack *stacks = builder->profile->stacks.items;
    uint64_t key = (uint64_t)root << 32;
    const struct map_entry *known = NULL;
    if (!stack)
        return descend(builder, root, 0);
    for (; stack && !(known = map_find(&builder->followed, key | stack));
         stack = stacks[stack].parent)
        VEC_PUSH(&builder->path, stack);
    uint32_t node = known ? (uint32_t)known->value : root;
    while (builder->path.count) {
        stack = builder->path.items[--builder->path.count];
        node = descend(builder, node, stacks[stack].location);
        map_insert(&builder->followed, key | stack)->value = node;
    }
    return node;
}

static uint32_t owner_node(struct builder *builder, const struct profile_thread *thread)
{
    enum grouping grouping = builder->report->options.grouping;
    struct place process = {thread->process_name ? thread->process_name : UNKNOWN,
                            .pid = thread->pid, .is_context = grouping == BY_THREAD};
    uint32_t node = child(builder, 0, process);
    if (grouping == BY_PROCESS)
        return node;
    return child(builder, node,
                 (struct place){thread->name ? thread->name : process.name, .pid = thread->pid,
                                .tid = thread->tid});
}

static uint32_t stack_root(struct builder *builder, const struct profile_thread *thread,
                           bool truncated)
{
    if (!thread->process_name)
        return 0;
    uint32_t node = child(builder, 0, (struct place){thread->process_name, .is_context = true});
    if (builder->report->options.threads)
        node = child(builder, node,
                     (struct place){thread->name ? thread->name : UNKNOWN, .is_context = true});
    return truncated ? child(builder, node, (struct place){"[truncated]", .is_context = true})
                     : node;
}

static uint32_t node_of(struct builder *builder, const struct profile_sample *sample)
{
    const struct profile *profile = builder->profile;
    const struct profile_thread *thread = &profile->threads.items[sample->thread];
    enum grouping grouping = builder->report->options.grouping;
    bool by_owner = grouping == BY_THREAD || grouping == BY_PROCESS;
    bool truncated = sample->flags & MSHOT_SAMPLE_TRUNCATED;
    uint32_t *root = &builder->roots[sample->thread * 2 + truncated];
    if (!*root)
        *root = by_owner ? owner_node(builder, thread) : stack_root(builder, thread, truncated);
    if (by_owner)
        return *root;

    uint32_t node = follow(builder, *root, sample->stack);
    if (grouping != BY_DATA)
        return node;
    uint32_t data = profile->extras.items[sample->extra].data_location;
    if (!profile->locations.items[data].line_count)
        return child(builder, node, (struct place){.name = "[no data address]"});
    return report_tree_child(builder->tree, node,
                             place_of_line(builder, profile_lines(profile, data), true));
}

static size_t event_number(struct report *report, const struct event_description *description,
                           unsigned unit)
{
    const char *name = keep(report, description->name);
    size_t number = 0;
    while (number < report->events.count && report->events.items[number].name != name)
        number++;
    if (number == report->events.count)
        VEC_PUSH(&report->events, (struct report_event){.name = name, .unit = unit});
    struct report_event *event = &report->events.items[number];
    event->is_time = description->flags & MSHOT_EVENT_IS_TIME;
    event->lacks_kernel = description->flags & MSHOT_EVENT_NO_KERNEL;
    bool took_turns = description->running_ns && description->running_ns < description->enabled_ns;
    event->covered =
        took_turns ? (double)description->running_ns / (double)description->enabled_ns : 1;
    return number;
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
    AUTO_FREE size_t *events = alloc_zeroed(profile->events.count, sizeof *events);
    VEC_FOREACH(sample, &profile->samples)
        events[sample->event]++;
    for (size_t i = 0; i < profile->events.count; i++) {
        bool wanted =
            events[i] && (report->options.event == TRUST_ALL_EVENTS || report->options.event == i);
        events[i] =
            wanted ? event_number(report, &profile->events.items[i], profile_count_unit(profile))
                   : NOT_COUNTED;
    }
    AUTO_FREE uint32_t *line_places = alloc_zeroed(profile->lines.count * 2, sizeof *line_places);
    AUTO_FREE uint32_t *roots = alloc_zeroed(profile->threads.count * 2, sizeof *roots);
    struct builder builder = {report, profile, &report->tree, line_places, .roots = roots};
    VEC_FOREACH(sample, &profile->samples) {
        size_t event = events[sample->event];
        if (event == NOT_COUNTED)
            continue;
        struct tally tally = tally_of_sample(profile, sample);
        tally_add(&report_tree_cost(builder.tree, event, node_of(&builder, sample))->self, &tally);
        tally_add(&report->events.items[event].whole, &tally);
    }
    map_deinit(&builder.followed);
    VEC_FREE(&builder.path);

    report_tree_finish(&report->tree, report->events.count);
    if (report->options.shape != SHAPE_FLAT)
        return;
    add_to_places(report, &report->tree);
    VEC_FOREACH(event, &report->events)
        cost_list_at(&event->by_place, report->places.count);
    report_tree_deinit(&report->tree);
    report_tree_init(&report->tree);
}
