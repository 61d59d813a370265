/* Puts a report's rows in order, and finds the ratios between its events. */
#include "viewer/terminal/report/rows.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/units.h"
#include "viewer/statistics/ratios.h"

/* Below this many in the denominator, a ratio is mostly chance and its margin is unsound. */
#define MIN_RATIO_SAMPLES 10
#define SCORE_95_PERCENT  1.96

const struct cost *rows_cost(const struct rows *rows, const struct row *row, size_t event)
{
    const cost_list *costs =
        rows->tree ? &rows->tree->costs.items[event] : &rows->report->events.items[event].by_place;
    return &costs->items[row->costs];
}

static bool ranks_by_total(const struct rows *rows)
{
    return rows->tree || rows->report->options.by_total;
}

/* With several events a row ranks by its largest share, so that no event's hot spots are cut off.
 */
static struct row make_row(const struct rows *rows, uint32_t place, uint32_t costs, uint32_t depth)
{
    const struct report *report = rows->report;
    struct row row = {.place = &report->places.items[place], .costs = costs, .depth = depth};
    double self = 0, total = 0;
    for (size_t i = 0; i < report->events.count; i++) {
        const struct cost *cost = rows_cost(rows, &row, i);
        self = fmax(self, sampling_share(&cost->self, &report->events.items[i].whole));
        total = fmax(total, sampling_share(&cost->total, &report->events.items[i].whole));
    }
    row.rank = ranks_by_total(rows) ? total : self;
    row.tie = ranks_by_total(rows) ? self : total;
    struct state_times states = report_states(report, row.place);
    row.busy_ns = states.ns[WALL_RUNNING] + states.ns[WALL_RUNNABLE];
    return row;
}

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    /* An idle thread has as much wall-clock time as any. */
    if (a->busy_ns != b->busy_ns)
        return COMPARE(b->busy_ns, a->busy_ns);
    if (a->rank != b->rank || a->tie != b->tie)
        return a->rank != b->rank ? COMPARE(b->rank, a->rank) : COMPARE(b->tie, a->tie);
    int by_name = strcmp(a->place->name, b->place->name);
    return by_name ? by_name : COMPARE(a->costs, b->costs);
}

static void list_places(struct rows *rows)
{
    const struct report *report = rows->report;
    for (uint32_t place = 0; place < report->places.count; place++) {
        struct row row = make_row(rows, place, place, 0);
        if (row.place->is_context)
            continue;
        if (row.rank >= report->options.min_share)
            VEC_PUSH(&rows->list, row);
        else
            rows->hidden++;
    }
    VEC_SORT(&rows->list, compare_rows);
    if (report->options.max_rows && rows->list.count > report->options.max_rows) {
        rows->hidden += rows->list.count - report->options.max_rows;
        rows->list.count = report->options.max_rows;
    }
}

typedef VEC(struct row) row_stack;

static bool has_all_of(const struct rows *rows, const struct row *row, uint32_t parent)
{
    for (size_t i = 0; i < rows->report->events.count; i++)
        if (rows_cost(rows, row, i)->total.samples !=
            rows->tree->costs.items[i].items[parent].total.samples)
            return false;
    return true;
}

/* The largest ends on top. */
static void push_children(struct rows *rows, row_stack *pending, uint32_t parent, uint32_t depth)
{
    const struct report_options *options = &rows->report->options;
    const struct report_node *nodes = rows->tree->nodes.items;
    AUTO_VEC row_stack children = {0};
    for (uint32_t node = nodes[parent].first_child; node; node = nodes[node].next_sibling) {
        struct row row = make_row(rows, nodes[node].place, node, depth);
        row.is_sole = has_all_of(rows, &row, parent);
        if (row.rank >= options->min_share && (!options->max_depth || depth < options->max_depth))
            VEC_PUSH(&children, row);
        else
            rows->hidden++;
    }
    VEC_SORT(&children, compare_rows);
    for (size_t i = children.count; i--;) {
        children.items[i].is_last = i + 1 == children.count;
        VEC_PUSH(pending, children.items[i]);
    }
}

static void list_nodes(struct rows *rows)
{
    size_t max_rows = rows->report->options.max_rows;
    AUTO_VEC row_stack pending = {0};
    push_children(rows, &pending, 0, 0);
    while (pending.count && (!max_rows || rows->list.count < max_rows)) {
        struct row row = pending.items[--pending.count];
        VEC_PUSH(&rows->list, row);
        push_children(rows, &pending, row.costs, row.depth + 1);
    }
    rows->hidden += pending.count;
}

/* For each node, the outermost on its path that has the root's name, or 0. */
static uint32_t *find_roots(const struct report *report)
{
    const struct report_node *nodes = report->tree.nodes.items;
    uint32_t *roots = alloc_zeroed(report->tree.nodes.count, sizeof *roots);
    for (uint32_t node = 1; report->options.root && node < report->tree.nodes.count; node++) {
        roots[node] = roots[nodes[node].parent];
        if (!roots[node] &&
            strcmp(report->places.items[nodes[node].place].name, report->options.root) == 0)
            roots[node] = node;
    }
    return roots;
}

static void carry_over(struct rows *rows, uint32_t from, uint32_t to, bool total)
{
    for (size_t i = 0; i < rows->report->events.count; i++) {
        const struct cost *cost = &rows->report->tree.costs.items[i].items[from];
        tally_add(&report_tree_cost(&rows->turned, i, to)->self,
                  total ? &cost->total : &cost->self);
    }
}

static void gather_callees(struct rows *rows, const uint32_t *roots)
{
    const struct report_tree *tree = &rows->report->tree;
    AUTO_FREE uint32_t *copies = alloc_zeroed(tree->nodes.count, sizeof *copies);
    for (uint32_t node = 1; node < tree->nodes.count; node++) {
        if (!roots[node])
            continue;
        const struct report_node *old = &tree->nodes.items[node];
        copies[node] = report_tree_child(&rows->turned, copies[old->parent], old->place);
        carry_over(rows, node, copies[node], false);
    }
}

static bool has_self_cost(const struct report *report, uint32_t node)
{
    for (size_t i = 0; i < report->events.count; i++)
        if (report->tree.costs.items[i].items[node].self.samples)
            return true;
    return false;
}

static void gather_callers(struct rows *rows, const uint32_t *roots)
{
    const struct report *report = rows->report;
    const struct report_node *nodes = report->tree.nodes.items;
    /* One level more than is shown, so that what is cut off is counted. */
    size_t levels = report->options.max_depth ? report->options.max_depth + 1 : SIZE_MAX;
    for (uint32_t node = 1; node < report->tree.nodes.count; node++) {
        if (report->options.root ? roots[node] != node : !has_self_cost(report, node))
            continue;
        uint32_t copy = 0, caller = node;
        for (size_t level = 0; caller && level < levels; level++, caller = nodes[caller].parent)
            copy = report_tree_child(&rows->turned, copy, nodes[caller].place);
        carry_over(rows, node, copy, report->options.root);
    }
}

static void choose_tree(struct rows *rows)
{
    const struct report *report = rows->report;
    rows->tree = &report->tree;
    if (report->options.shape == SHAPE_TREE && !report->options.root)
        return;
    AUTO_FREE uint32_t *roots = find_roots(report);
    report_tree_init(&rows->turned);
    (report->options.shape == SHAPE_TREE ? gather_callees : gather_callers)(rows, roots);
    report_tree_finish(&rows->turned, report->events.count);
    rows->tree = &rows->turned;
}

static void add_ratio(struct rows *rows, size_t numerator, size_t denominator, double factor,
                      const char *heading, const char *per)
{
    const struct report_event *events = rows->report->events.items;
    AUTO_FREE char *meaning =
        alloc_format("%s per %s%s", events[numerator].name, per, events[denominator].name);
    VEC_PUSH(&rows->ratios, (struct ratio_column){numerator, denominator, factor,
                                                  arena_string(&rows->text, heading),
                                                  arena_string(&rows->text, meaning)});
}

/* An event that is in no well-known ratio is set against the first, or against time. */
static void add_plain_ratio(struct rows *rows, size_t event)
{
    const struct report_event *events = rows->report->events.items;
    size_t above = events[event].is_time ? 0 : event, below = above ? 0 : event;
    if (events[above].is_wall_clock || events[below].is_wall_clock)
        return;
    if (!events[below].is_time)
        add_ratio(rows, above, below, 1, "ratio", "");
    else if (!events[above].is_time)
        add_ratio(rows, above, below, NS_PER_MS, "per ms", "millisecond of ");
}

static void find_ratios(struct rows *rows)
{
    const struct report_event *events = rows->report->events.items;
    size_t count = rows->report->events.count;
    AUTO_FREE bool *used = alloc_zeroed(count, sizeof *used);
    for (size_t above = 0; above < count; above++) {
        for (size_t below = 0; below < count; below++) {
            struct event_ratio ratio;
            if (!event_ratio_find(&events[above].identity, &events[below].identity, &ratio))
                continue;
            AUTO_FREE char *per = alloc_format("%s ", units_count((uint64_t)ratio.factor).text);
            add_ratio(rows, above, below, ratio.factor, ratio.heading,
                      events[below].is_time ? "nanosecond of "
                      : ratio.factor == 1   ? ""
                                            : per);
            used[above] = used[below] = true;
        }
    }
    for (size_t event = 1; event < count; event++)
        if (!used[event])
            add_plain_ratio(rows, event);
}

static const struct tally *ranked_tally(const struct rows *rows, const struct row *row,
                                        size_t event)
{
    if (!row)
        return &rows->report->events.items[event].whole;
    const struct cost *cost = rows_cost(rows, row, event);
    return ranks_by_total(rows) ? &cost->total : &cost->self;
}

bool rows_ratio(const struct rows *rows, const struct row *row, const struct ratio_column *column,
                double *value, double *margin)
{
    const struct report_event *events = rows->report->events.items;
    const struct tally *above = ranked_tally(rows, row, column->numerator);
    const struct tally *below = ranked_tally(rows, row, column->denominator);
    if (!above->weight || !below->weight || below->samples < MIN_RATIO_SAMPLES)
        return false;
    double over = (double)above->weight, under = (double)below->weight;
    *value = column->factor * (over / events[column->numerator].covered) /
             (under / events[column->denominator].covered);
    *margin = *value * SCORE_95_PERCENT *
              sqrt(above->squares / (over * over) + below->squares / (under * under));
    return true;
}

void rows_init(struct rows *rows, const struct report *report)
{
    *rows = (struct rows){.report = report};
    find_ratios(rows);
    if (report->options.shape == SHAPE_FLAT) {
        list_places(rows);
    } else {
        choose_tree(rows);
        list_nodes(rows);
    }
}

void rows_deinit(struct rows *rows)
{
    VEC_FREE(&rows->list);
    VEC_FREE(&rows->ratios);
    report_tree_deinit(&rows->turned);
    arena_deinit(&rows->text);
}
