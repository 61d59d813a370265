/* microshot report: where the cost is, as a list or a tree. */
#include <string.h>

#include "base/units.h"
#include "cli/output/result_file.h"
#include "cli/support/command.h"
#include "cli/support/input.h"
#include "cli/support/messages.h"
#include "viewer/terminal/report/by_time.h"
#include "viewer/terminal/report/write.h"

/* The limits of the text. JSON has none unless they are asked for. */
#define DEFAULT_FLAT_ROWS    40
#define DEFAULT_TIME_ROWS    60
#define DEFAULT_CALLER_DEPTH 8
#define LONGEST_WAITS        8
#define DEFAULT_TREE_PERCENT 1.0

struct values {
    const char *by, *sort, *root, *min_percent, *output;
    struct option_number limit, depth, interval;
    bool tree, callers, json, children;
    struct input_options input;
};

#define AT(member) offsetof(struct values, member)

static const struct option_spec specs[] = {
    {0, "by", OPTION_TEXT, AT(by), "WHAT",
     "function (default), line, module, thread, process, command, cgroup, data, wait or time"},
    {0, "interval", OPTION_DURATION, AT(interval), "TIME",
     "of a row by time (default: a round one that gives up to 60 rows)"},
    {0, "tree", OPTION_FLAG, AT(tree), NULL, "each caller, and below it what it calls"},
    {0, "callers", OPTION_FLAG, AT(callers), NULL, "each hot spot, and below it what calls it"},
    {0, "root", OPTION_TEXT, AT(root), "NAME",
     "begin either tree at this function, with all its cost"},
    {0, "sort", OPTION_TEXT, AT(sort), "self|total", "the order of a flat list (default: self)"},
    {0, "children", OPTION_FLAG, AT(children), NULL, "as in perf: --sort total"},
    {0, "no-children", OPTION_IGNORED, 0, NULL, "as in perf: sort by self, which is the default"},
    {'n', "limit", OPTION_COUNT, AT(limit), "ROWS", "0 shows all (default: 40 of a flat list)"},
    {0, "depth", OPTION_COUNT, AT(depth), "LEVELS",
     "of a tree; 0 shows all (default: 8 of callers)"},
    {0, "min-percent", OPTION_TEXT, AT(min_percent), "PERCENT",
     "leave out smaller rows (default: 1 in a tree)"},
    {0, "json", OPTION_FLAG, AT(json), NULL, "write JSON, with none of these default limits"},
    {'o', "output", OPTION_TEXT, AT(output), "FILE", "write here, not to standard output"},
    {0},
};

static struct error *read_limits(const struct values *values, struct report_options *options)
{
    if (!values->json) {
        options->max_rows = options->shape == SHAPE_FLAT ? DEFAULT_FLAT_ROWS : 0;
        options->max_depth = options->shape == SHAPE_CALLERS ? DEFAULT_CALLER_DEPTH : 0;
        options->min_share = options->shape == SHAPE_FLAT ? 0 : DEFAULT_TREE_PERCENT / 100;
    }
    if (values->limit.given)
        options->max_rows = values->limit.value;
    if (values->depth.given)
        options->max_depth = values->depth.value;
    if (!values->min_percent)
        return NULL;
    char *end;
    options->min_share = strtod(values->min_percent, &end) / 100;
    if (end == values->min_percent || end[*end == '%'] ||
        !(options->min_share >= 0 && options->min_share <= 1))
        return error_usage("--min-percent is from 0 to 100, not '%s'", values->min_percent);
    return NULL;
}

static struct error *read_options(const struct values *values, struct report_options *options)
{
    if (values->tree && values->callers)
        return error_usage("--tree cannot go with --callers");
    *options = (struct report_options){
        .shape = values->callers                ? SHAPE_CALLERS
                 : values->tree || values->root ? SHAPE_TREE
                                                : SHAPE_FLAT,
        .by_total = values->sort && strcmp(values->sort, "total") == 0,
        .root = values->root,
    };
    if (values->sort && !options->by_total && strcmp(values->sort, "self") != 0)
        return error_hint(error_usage("--sort is self or total, not '%s'", values->sort),
                          "to choose what the rows are, use --by");
    TRY(report_parse_grouping(values->by, &options->grouping));
    return read_limits(values, options);
}

/* A list of functions gives all waiting to [sleeping], so where that was comes before it. */
static void write_longest_waits(const struct profile *profile, const struct report *of_functions,
                                bool color, struct buffer *text)
{
    if (!of_functions->states.ns[WALL_WAITING])
        return;
    AUTO_REPORT struct report report;
    report_init(&report, &(struct report_options){BY_WAIT, .view = of_functions->options.view,
                                                  .max_rows = LONGEST_WAITS,
                                                  .min_share = DEFAULT_TREE_PERCENT / 100});
    report_add(&report, profile);
    AUTO_ROWS struct rows rows;
    rows_init(&rows, &report);
    report_write_table(&rows, color, text);
    if (rows.hidden)
        buffer_format(text, "Left out: %s more; see --by wait.\n", units_count(rows.hidden).text);
    buffer_append_byte(text, '\n');
}

/* `with_waits` is the profile, or NULL. */
static void write_text(const struct rows *rows, const struct trust *trust,
                       const struct profile *with_waits, FILE *out)
{
    const struct report_options *options = &rows->report->options;
    AUTO_BUFFER struct buffer text = {0};
    report_write_totals(rows, trust, &text);
    buffer_append_byte(&text, '\n');
    if (with_waits)
        write_longest_waits(with_waits, rows->report, message_use_color(out), &text);
    report_write_table(rows, message_use_color(out), &text);
    buffer_append_text(&text, "\n± is the sampling error, at 95% confidence.");
    if (rows->hidden)
        buffer_format(&text, " Left out: %s more; see%s%s%s.", units_count(rows->hidden).text,
                      options->max_rows ? " --limit 0" : "",
                      options->min_share > 0 ? " --min-percent 0" : "",
                      options->max_depth ? " --depth 0" : "");
    fprintf(out, "%s\n", buffer_text(&text));
}

static struct error *report_by_time(struct values *values, const struct option_list *paths)
{
    if (values->tree || values->callers || values->root || values->sort || values->depth.given ||
        values->min_percent)
        return error_hint(
            error_usage("--by time is a list in order of time, so it takes no --tree, "
                        "--callers, --root, --sort, --depth or --min-percent"),
            "to look into an interval, give its times to --from and --to");
    uint64_t interval = values->interval.value;
    if (values->interval.given && (interval < NS_PER_MS || interval > 1000 * NS_PER_DAY))
        return error_usage("--interval is from 1ms to 1000d");
    uint64_t rows = values->limit.value ? MIN_OF(values->limit.value, TIME_REPORT_MOST_ROWS)
                                        : DEFAULT_TIME_ROWS;
    /* Past the limit on rows the report is refused, and memory must not grow until then. */
    values->input.merging = (struct merge_options){
        TIME_INTERVAL, interval, .most_intervals = interval ? TIME_REPORT_MOST_ROWS : rows};
    AUTO_INPUT struct input input = {0};
    TRY(input_load(&input, &values->input, paths->items, paths->count,
                   INPUT_ONE_CALENDAR | (values->json ? 0 : INPUT_QUIET)));
    CLEANUP(time_report_deinit) struct time_report report;
    TRY(time_report_init(&report, &input.profile, &input.view, interval, rows));

    AUTO_OUTPUT_FILE struct output_file out = {0};
    TRY(result_file_open(&out, values->output, paths));
    if (values->json)
        time_report_write_json(&report, out.stream);
    else
        time_report_write_text(&report, message_use_color(out.stream), out.stream);
    return output_file_commit(&out);
}

static struct error *run(void *untyped, const struct arguments *arguments, int *status)
{
    (void)status;
    struct values *values = untyped;
    if (values->by && strcmp(values->by, "time") == 0)
        return report_by_time(values, &arguments->operands);
    if (values->interval.given)
        return error_usage("--interval goes with --by time");
    if (values->children && !values->sort && !values->tree && !values->callers && !values->root)
        values->sort = "total";
    struct report_options options;
    TRY(read_options(values, &options));
    values->input.threads |= options.grouping == BY_THREAD; /* so that --focus finds their names */
    bool by_stack =
        options.grouping <= BY_MODULE || options.grouping == BY_DATA || options.grouping == BY_WAIT;
    values->input.merging =
        (struct merge_options){TIME_UNUSED, .threads = by_stack ? THREADS_BY_NAME : THREADS_SUMMED};
    AUTO_INPUT struct input input = {0};
    TRY(input_load(&input, &values->input, arguments->operands.items, arguments->operands.count,
                   INPUT_ALL_EVENTS | (values->json ? 0 : INPUT_QUIET)));
    TRY(report_check_grouping(&input.profile, options.grouping));

    /* Folded text names no event, so it can stand beside only one. */
    options.view = input.view;
    if (!input.profile.counts_are_weights)
        options.view.event = TRUST_ALL_EVENTS;
    struct trust trust = trust_measure(&input.profile, options.view.event);
    if (input.profile.thread_sums.count) {
        VEC_FREE(&input.profile.samples);
        input.profile.samples = input.profile.thread_sums;
        input.profile.thread_sums = (sample_list){0};
    }
    AUTO_REPORT struct report report;
    report_init(&report, &options);
    report_add(&report, &input.profile);
    AUTO_ROWS struct rows rows;
    rows_init(&rows, &report);
    if (options.root && !rows.list.count && !rows.hidden)
        return error_hint(error_new("nothing named '%s' has samples", options.root),
                          "give the whole name, as microshot report shows it");

    AUTO_OUTPUT_FILE struct output_file out = {0};
    TRY(result_file_open(&out, values->output, &arguments->operands));
    bool is_plain = !values->by && options.shape == SHAPE_FLAT;
    if (values->json)
        report_write_json(&rows, &trust, out.stream);
    else
        write_text(&rows, &trust, is_plain ? &input.profile : NULL, out.stream);
    return output_file_commit(&out);
}

const struct command report_command = {
    .name = "report",
    .summary = "List the hottest functions, lines, modules, threads or variables",
    .usage = "[OPTIONS] [FILE…]",
    .details =
        "Self is the cost of a row's own code, and Total includes what it calls. Several\n"
        "events stand side by side, with their ratios. The default file is " DEFAULT_RECORDING ".",
    .topic = TOPIC_READING,
    .options =
        (const struct option_group[]){{"Options", specs, 0}, INPUT_OPTION_GROUPS(AT(input)), {0}},
    .values_size = sizeof(struct values),
    .run = run,
};
