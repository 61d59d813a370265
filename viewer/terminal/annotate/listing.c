/* An annotation as text: the function's source lines, then its instructions. */
#include "viewer/terminal/annotate/listing.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "base/units.h"
#include "formats/profile/trust.h"
#include "viewer/terminal/annotate/jumps.h"
#include "viewer/terminal/table.h"

struct listing {
    const struct annotation *annotation;
    const struct listing_options *options;
    struct table table;
    struct arena arena;
    bool calls; /* whether there is a column for them */
};

/* A line of source that has code of the function. */
struct source_line {
    const char *file;
    uint32_t number;
    struct site_cost *costs; /* or NULL */
};

typedef VEC(struct source_line) source_line_list;

static struct tally function_total(const struct annotated_event *event)
{
    struct tally total = event->sum.self;
    tally_add(&total, &event->sum.calls);
    return total;
}

static const char *event_name(const struct listing *listing, const struct annotated_event *event)
{
    return listing->annotation->profile->events.items[event->number].name;
}

static size_t cells_per_event(const struct listing *listing)
{
    return SHARE_CELLS + 1 + (listing->calls ? SHARE_CELLS : 0);
}

static void add_costs(struct listing *listing, const struct site_cost *costs)
{
    const struct annotation *annotation = listing->annotation;
    if (!costs) {
        table_skip(&listing->table, annotation->events.count * cells_per_event(listing));
        return;
    }
    for (size_t i = 0; i < annotation->events.count; i++) {
        struct tally total = function_total(&annotation->events.items[i]);
        uint64_t samples = costs[i].self.samples + costs[i].calls.samples;
        table_share(&listing->table, &costs[i].self, &total);
        if (listing->calls)
            table_share(&listing->table, &costs[i].calls, &total);
        table_cell(&listing->table, CELL_RIGHT, "%s", samples ? units_count(samples).text : "");
    }
}

static void add_headings(struct listing *listing, const char *place, const char *title)
{
    const struct annotation *annotation = listing->annotation;
    struct table *table = &listing->table;
    table_end_row(table);
    if (annotation->events.count > 1) {
        VEC_FOREACH(event, &annotation->events) {
            table_cell(table, CELL_BOLD | CELL_WIDE, "%s", event_name(listing, event));
            table_skip(table, cells_per_event(listing) - 1);
        }
        table_end_row(table);
    }
    for (size_t i = 0; i < annotation->events.count; i++) {
        table_share_heading(table, "Self");
        if (listing->calls)
            table_share_heading(table, "Calls");
        table_cell(table, CELL_BOLD | CELL_RIGHT, "Samples");
    }
    table_cell(table, CELL_BOLD | CELL_RIGHT, "%s", place);
    table_cell(table, CELL_BOLD, "%s", title);
    table_end_row(table);
}

static void add_remark(struct listing *listing, const char *text)
{
    add_costs(listing, NULL);
    table_skip(&listing->table, 1);
    table_cell(&listing->table, CELL_FAINT, "%s", text);
    table_end_row(&listing->table);
}

static int compare_source_lines(const void *left, const void *right)
{
    const struct source_line *a = left, *b = right;
    return a->file != b->file ? strcmp(a->file, b->file) : COMPARE(a->number, b->number);
}

/* Sorted, and each once. Code of no known line is line 0 of the file "". */
static void gather_source_lines(struct listing *listing, source_line_list *lines)
{
    const struct annotation *annotation = listing->annotation;
    static const char no_file[] = "";
    AUTO_VEC source_line_list all = {0};
    VEC_FOREACH(code, &annotation->code) {
        const struct profile_line *line = annotation_line(annotation, code->location);
        if (line && line->file && line->line)
            VEC_PUSH(&all, (struct source_line){line->file, line->line, code->costs});
        else if (code->costs)
            VEC_PUSH(&all, (struct source_line){no_file, 0, code->costs});
    }
    VEC_SORT(&all, compare_source_lines);
    VEC_FOREACH(line, &all) {
        if (!lines->count || compare_source_lines(line, &VEC_LAST(lines)) != 0)
            VEC_PUSH(lines, (struct source_line){line->file, line->number, NULL});
        if (line->costs)
            annotation_add_costs(annotation, &listing->arena, &VEC_LAST(lines).costs, line->costs);
    }
}

static void add_source_row(struct listing *listing, const struct source_text *file, uint32_t number,
                           const struct site_cost *costs)
{
    AUTO_BUFFER struct buffer text = {0};
    if (!source_text_line(file, number, &text) && !costs)
        return;
    add_costs(listing, costs);
    table_cell(&listing->table, CELL_FAINT | CELL_RIGHT, "%u", number);
    table_cell(&listing->table, CELL_PLAIN, "%s", buffer_text(&text));
    table_end_row(&listing->table);
}

static void add_source_file(struct listing *listing, const struct source_line *first,
                            const struct source_line *last)
{
    const struct source_text *file = sources_find(listing->options->sources, first->file);
    AUTO_FREE char *caveat = source_text_caveat(file, listing->annotation->profile);
    if (caveat)
        notify(listing->options->notifier, "%s%s", caveat,
               file->trouble ? "\n  if the source is elsewhere, say where with --source-map OLD=NEW"
                             : "");
    add_headings(listing, "Line", file->trouble ? first->file : file->path);
    bool whole =
        listing->options->everything || last->number - first->number < SHORT_FUNCTION_LINES;
    uint64_t shown = 0, wanted = 0; /* the last line of each */
    for (const struct source_line *line = first; line <= last; line++) {
        uint64_t from = line->number > SOURCE_CONTEXT ? line->number - SOURCE_CONTEXT : 1;
        if (whole && shown)
            from = shown + 1;
        /* The lines after the last sampled one come first, then those before this one. */
        for (; shown < MIN_OF(wanted, line->number - 1u); shown++)
            add_source_row(listing, file, (uint32_t)shown + 1, NULL);
        if (!whole && !line->costs)
            continue;
        if (shown && from > shown + 1 && !file->trouble)
            add_remark(listing, "…");
        uint64_t end = MIN_OF(line->number, file->line_starts.count + 1);
        for (uint64_t number = MAX_OF(from, shown + 1); number < end; number++)
            add_source_row(listing, file, (uint32_t)number, NULL);
        add_source_row(listing, file, line->number, line->costs);
        shown = line->number;
        wanted = shown + (whole ? 0 : SOURCE_CONTEXT);
    }
    for (; shown < wanted; shown++)
        add_source_row(listing, file, (uint32_t)shown + 1, NULL);
}

static void notice_no_lines(const struct listing *listing)
{
    const struct profile *profile = listing->annotation->profile;
    const struct profile_function *function =
        &profile->functions.items[listing->annotation->function];
    const char *advice = profile->modules.items[function->module].advice;
    notify(listing->options->notifier, "no source lines are known for %s%s%s", function->name,
           advice ? "\n  " : "", advice ? advice : "");
}

static void add_source(struct listing *listing)
{
    AUTO_VEC source_line_list lines = {0};
    gather_source_lines(listing, &lines);
    const struct site_cost *lineless =
        lines.count && !lines.items->number ? lines.items->costs : NULL;
    size_t first = lineless ? 1 : 0;
    if (first == lines.count) {
        notice_no_lines(listing);
        return;
    }
    bool has_samples = false;
    for (size_t i = first; i < lines.count; i++) {
        has_samples |= lines.items[i].costs != NULL;
        if (i + 1 < lines.count && lines.items[i + 1].file == lines.items[i].file)
            continue;
        if (has_samples || listing->options->everything)
            add_source_file(listing, &lines.items[first], &lines.items[i]);
        first = i + 1;
        has_samples = false;
    }
    if (lineless) {
        add_costs(listing, lineless);
        table_skip(&listing->table, 1);
        table_cell(&listing->table, CELL_FAINT, "(code of no known line)");
        table_end_row(&listing->table);
    }
}

static const char *function_name(const struct profile *profile, const struct profile_line *line)
{
    return profile->functions.items[line->function].name;
}

/* Says which line the next instructions came from, if it is not that of the last. */
static void add_origin(struct listing *listing, uint32_t location, const char *arrows,
                       const struct profile_line **last)
{
    const struct profile *profile = listing->annotation->profile;
    const struct profile_line *line = profile_lines(profile, location);
    if (!profile->locations.items[location].line_count || !line->file || !line->line ||
        (*last && (*last)->file == line->file && (*last)->line == line->line))
        return;
    *last = line;
    AUTO_BUFFER struct buffer remark = {0};
    AUTO_BUFFER struct buffer text = {0};
    buffer_format(&remark, "%s; %s:%u", arrows, text_base_name(line->file), line->line);
    if (line->function != listing->annotation->function)
        buffer_format(&remark, " in %s", function_name(profile, line));
    if (source_text_line(sources_find(listing->options->sources, line->file), line->line, &text))
        buffer_format(&remark, "  %s", buffer_text(&text) + strspn(buffer_text(&text), " "));
    add_remark(listing, buffer_text(&remark));
}

static void add_instruction(struct listing *listing, const struct code_line *code,
                            const char *arrows)
{
    AUTO_FREE char *text = annotation_instruction_text(listing->annotation, code);
    add_costs(listing, code->costs);
    table_cell(&listing->table, CELL_FAINT | CELL_RIGHT, "%" PRIx64, code->address);
    table_cell(&listing->table, CELL_PLAIN, "%s  %s", arrows, text);
    table_end_row(&listing->table);
}

static void add_instructions(struct listing *listing)
{
    const struct annotation *annotation = listing->annotation;
    const struct profile_line *last_line = NULL;
    CLEANUP(jump_rows_deinit) struct jump_rows rows;
    jump_rows_init(&rows, annotation, listing->options->everything, listing->options->jumps);
    add_headings(listing, "Address", "Instruction");
    VEC_FOREACH(row, &rows.list) {
        AUTO_FREE char *gap = row->follows_gap ? alloc_format("%s…", row->above) : NULL;
        if (gap)
            add_remark(listing, gap);
        add_origin(listing, row->code->location, row->above, &last_line);
        add_instruction(listing, row->code, row->beside);
    }
    if (rows.list.count && VEC_LAST(&rows.list).code != &VEC_LAST(&annotation->code))
        add_remark(listing, "…");
}

static void add_summary(struct listing *listing)
{
    const struct annotation *annotation = listing->annotation;
    const struct profile *profile = annotation->profile;
    const struct profile_function *function = &profile->functions.items[annotation->function];
    table_cell(&listing->table, CELL_BOLD | CELL_WIDE, "%s in %s", function->name,
               profile->modules.items[function->module].description.path);
    table_end_row(&listing->table);
    bool skids = false;
    VEC_FOREACH(event, &annotation->events) {
        struct tally total = function_total(event);
        skids |= !profile->events.items[event->number].precision;
        listing->calls |= event->sum.calls.samples > 0;
        table_cell(&listing->table, CELL_WIDE,
                   "%.2f%% ±%.2f of %s: %s samples in its own code, %s in its calls",
                   100 * sampling_share(&total, &event->whole),
                   100 * sampling_share_margin(&total, &event->whole), event_name(listing, event),
                   units_count(event->sum.self.samples).text,
                   units_count(event->sum.calls.samples).text);
        table_end_row(&listing->table);
    }
    const char *model = trust_model(profile, TRUST_ALL_EVENTS);
    if (model) {
        table_cell(&listing->table, CELL_WIDE, "These events were simulated with %s.", model);
        table_end_row(&listing->table);
    }
    table_cell(&listing->table, CELL_FAINT | CELL_WIDE, "Shares below are of those samples.%s",
               skids ? " A sample may land just after its cause." : "");
    table_end_row(&listing->table);
}

void listing_write(const struct annotation *annotation, const struct listing_options *options,
                   struct buffer *out)
{
    struct listing listing = {.annotation = annotation, .options = options};
    add_summary(&listing);
    if (options->source)
        add_source(&listing);
    if (options->instructions)
        add_instructions(&listing);
    table_render(&listing.table, options->color, out);
    table_deinit(&listing.table);
    arena_deinit(&listing.arena);
}
