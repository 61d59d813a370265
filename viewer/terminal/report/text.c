/* A report as text. */
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "viewer/statistics/counts.h"
#include "viewer/terminal/report/write.h"
#include "viewer/terminal/table.h"

/* Branches deeper than this are not indented further. */
#define MAX_INDENT_BYTES 400

struct layout {
    const struct rows *rows;
    struct table table;
    bool self, total, samples, states, module;
    struct buffer indent;
    VEC(size_t) indent_bytes; /* for the children of the row at each depth */
};

void report_write_amount(const char *event, bool is_time, uint64_t weight, struct buffer *out)
{
    buffer_format(out, " of %s: ", event);
    if (is_time)
        buffer_append_text(out, units_duration(weight).text);
    else
        buffer_format(out, "%s event%s", units_count(weight).text, weight == 1 ? "" : "s");
}

void report_write_totals(const struct rows *rows, const struct trust *trust, struct buffer *out)
{
    VEC_FOREACH(event, &rows->report->events) {
        const struct tally *whole = &event->whole;
        buffer_format(out, "%s sample%s", counts_text(whole->samples, event->unit).text,
                      whole->samples == event->unit ? "" : "s");
        if (!event->is_folded)
            report_write_amount(event->name, event->is_time, whole->weight, out);
        for (size_t state = 0; event->is_wall_clock && state < WALL_STATES; state++)
            buffer_format(out, "%s%s %s%s", state ? ", " : " (",
                          units_share(rows->report->states.ns[state], whole->weight).text,
                          wall_state_name(state), state + 1 == WALL_STATES ? ")" : "");
        if (event->model)
            buffer_format(out, ", simulated with %s", event->model);
        else if (event->lacks_kernel)
            buffer_append_text(out, ", kernel not counted");
        if (event->covered < 0.99)
            buffer_format(out, ", seen for %.0f%% of the time", 100 * event->covered);
        buffer_append_byte(out, '\n');
    }
    VEC_FOREACH(ratio, &rows->ratios) {
        double value, margin;
        buffer_format(out, "%s: %s", ratio->heading, ratio->meaning);
        if (rows_ratio(rows, NULL, ratio, &value, &margin))
            buffer_format(out, ", %.4g ±%.2g in all", value, margin);
        buffer_append_byte(out, '\n');
    }
    if (unsampled_describe_kernel(&trust->unsampled, "", out))
        buffer_append_byte(out, '\n');
    AUTO_BUFFER struct buffer caveats = {0};
    if (trust_describe(trust, &caveats))
        buffer_format(out, "Caution: %s\n", buffer_text(&caveats));
}

static void add_headings(struct layout *layout)
{
    static const char *const titles[GROUPINGS] = {
        "Function", "Line", "Module", "Thread", "Process", "Data", "Command", "Cgroup", "Wait"};
    const struct report *report = layout->rows->report;
    struct table *table = &layout->table;
    if (report->events.count > 1) {
        VEC_FOREACH(event, &report->events) {
            table_cell(table, CELL_BOLD | CELL_WIDE, "%s", event->name);
            table_skip(table, (layout->self + layout->total) * SHARE_CELLS - 1);
        }
        table_end_row(table);
    }
    for (size_t i = 0; i < report->events.count; i++) {
        if (layout->self)
            table_share_heading(table, layout->total ? "Self" : "Share");
        if (layout->total)
            table_share_heading(table, layout->self ? "Total" : "Share");
    }
    VEC_FOREACH(ratio, &layout->rows->ratios)
        table_share_heading(table, ratio->heading);
    if (layout->samples)
        table_cell(table, CELL_BOLD | CELL_RIGHT, "Samples");
    static const char *const states[WALL_STATES] = {"Running", "Runnable", "Waiting"};
    for (size_t state = 0; layout->states && state < WALL_STATES; state++)
        table_cell(table, CELL_BOLD | CELL_RIGHT, "%s", states[state]);
    if (layout->module)
        table_cell(table, CELL_BOLD, "Module");
    table_cell(table, CELL_BOLD, "%s%s", titles[report->options.grouping],
               report->options.shape == SHAPE_CALLERS ? ", then its callers" : "");
    table_end_row(table);
}

/* A row with all of its parent's cost goes straight below it, which keeps deep stacks narrow. */
static void append_branch(struct layout *layout, const struct row *row, struct buffer *label)
{
    layout->indent_bytes.count = row->depth;
    layout->indent.size = row->depth ? VEC_LAST(&layout->indent_bytes) : 0;
    buffer_append_text(label, buffer_text(&layout->indent));
    if (row->depth && !row->is_sole) {
        buffer_append_text(label, row->is_last ? "└─ " : "├─ ");
        if (layout->indent.size < MAX_INDENT_BYTES)
            buffer_append_text(&layout->indent, row->is_last ? "   " : "│  ");
    }
    VEC_PUSH(&layout->indent_bytes, layout->indent.size);
}

static void append_place(const struct place *place, struct buffer *label)
{
    if (place->file)
        buffer_format(label, "%s:%u in ", text_base_name(place->file), place->line);
    buffer_append_text(label, place->name);
    if (place->tid)
        buffer_format(label, " (thread %u of process %u)", place->tid, place->pid);
    else if (place->pid)
        buffer_format(label, " (process %u)", place->pid);
}

static void add_numbers(struct layout *layout, const struct row *row)
{
    const struct rows *rows = layout->rows;
    struct table *table = &layout->table;
    for (size_t i = 0; i < rows->report->events.count; i++) {
        const struct cost *cost = rows_cost(rows, row, i);
        if (layout->self)
            table_share(table, &cost->self, &rows->report->events.items[i].whole);
        if (layout->total)
            table_share(table, &cost->total, &rows->report->events.items[i].whole);
    }
    VEC_FOREACH(ratio, &rows->ratios) {
        double value, margin;
        if (!rows_ratio(rows, row, ratio, &value, &margin)) {
            table_skip(table, SHARE_CELLS);
            continue;
        }
        table_cell(table, CELL_RIGHT, "%.4g", value);
        table_cell(table, CELL_FAINT | CELL_CLOSE, margin < 100 ? "±%.2g" : "±%.0f", margin);
    }
    if (layout->samples) {
        const struct cost *cost = rows_cost(rows, row, 0);
        bool total = rows->tree || rows->report->options.by_total;
        uint64_t samples = total ? cost->total.samples : cost->self.samples;
        unsigned unit = rows->report->events.items[0].unit;
        table_cell(table, CELL_RIGHT, "%s", samples ? counts_text(samples, unit).text : "");
    }
    for (size_t state = 0; layout->states && state < WALL_STATES; state++) {
        uint64_t ns = report_states(rows->report, row->place).ns[state];
        table_cell(table, CELL_RIGHT, "%s", ns ? units_duration(ns).text : "");
    }
}

static void add_row(struct layout *layout, const struct row *row)
{
    if (layout->rows->tree && !row->depth && row != layout->rows->list.items)
        table_end_row(&layout->table);
    add_numbers(layout, row);
    if (layout->module)
        table_cell(&layout->table, CELL_FAINT, "%s",
                   row->place->module ? text_base_name(row->place->module) : "");
    AUTO_BUFFER struct buffer label = {0};
    append_branch(layout, row, &label);
    append_place(row->place, &label);
    table_cell(&layout->table, CELL_PLAIN, "%s", buffer_text(&label));
    table_end_row(&layout->table);
}

void report_write_table(const struct rows *rows, bool color, struct buffer *out)
{
    const struct report_options *options = &rows->report->options;
    bool nests = options->grouping <= BY_MODULE;
    struct layout layout = {
        .rows = rows,
        .self = options->shape == SHAPE_FLAT || (options->shape == SHAPE_TREE && nests),
        .total = options->shape != SHAPE_FLAT || nests,
        .samples = rows->report->events.count == 1,
        .states = rows->report->states_by_place.count,
    };
    VEC_FOREACH(row, &rows->list)
        layout.module |= row->place->module && options->grouping != BY_MODULE;
    add_headings(&layout);
    VEC_FOREACH(row, &rows->list)
        add_row(&layout, row);
    table_render(&layout.table, color, out);
    table_deinit(&layout.table);
    buffer_deinit(&layout.indent);
    VEC_FREE(&layout.indent_bytes);
}
