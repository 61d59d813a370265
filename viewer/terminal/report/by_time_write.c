/* A report by time, as text and as JSON. */
#include "viewer/terminal/report/by_time.h"

#include "base/calendar.h"
#include "formats/export/json.h"
#include "viewer/statistics/counts.h"
#include "viewer/statistics/trust_json.h"
#include "viewer/terminal/report/write.h"
#include "viewer/terminal/table.h"

enum {
    BAR_COLUMNS = 16,
    EIGHTHS = 8,
    TEXT_PROCESSES = 2,
    JSON_CAUSES = 10,
    LEAST_ONE_IN = 20, /* of its interval, for a process after the first */
};

/* Where the row's interval begins, though the recording may begin later. */
static uint64_t unix_start_of(const struct time_report *report, const struct time_row *row)
{
    return report->zero_unix_ns + row->span.to_ns - report->intervals.length_ns;
}

static bool spans_days(const struct time_report *report)
{
    return strcmp(calendar_format(unix_start_of(report, report->rows.items), "%F").text,
                  calendar_format(unix_start_of(report, &VEC_LAST(&report->rows)), "%F").text) != 0;
}

/* As --from takes it. */
static void append_start(const struct time_report *report, const struct time_row *row,
                         bool with_date, struct buffer *out)
{
    uint64_t length = report->intervals.length_ns, start = unix_start_of(report, row);
    if (!report->zero_unix_ns) {
        int decimals = 0;
        for (uint64_t scale = NS_PER_SECOND; length % scale; scale /= 10)
            decimals++;
        buffer_format(out, "%.*fs", decimals, (double)start / NS_PER_SECOND);
        return;
    }
    buffer_format(out, "%s%s", with_date ? calendar_format(start, "%F ").text : "",
                  calendar_time_of_day(start, length).text);
}

static void append_length(uint64_t length_ns, struct buffer *out)
{
    static const struct {
        uint64_t ns;
        const char *name;
    } units[] = {{NS_PER_DAY, "d"},    {NS_PER_HOUR, "h"}, {NS_PER_MINUTE, "min"},
                 {NS_PER_SECOND, "s"}, {NS_PER_MS, "ms"},  {1, "ns"}};
    size_t i = 0;
    while (length_ns % units[i].ns)
        i++;
    buffer_format(out, "%s %s", units_count(length_ns / units[i].ns).text, units[i].name);
}

static void add_bar(struct table *table, uint64_t weight, uint64_t peak)
{
    static const char *const parts[EIGHTHS] = {"▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    AUTO_BUFFER struct buffer bar = {0};
    size_t left = (size_t)((double)weight / (double)MAX_OF(peak, 1) * BAR_COLUMNS * EIGHTHS + 0.5);
    for (left = MAX_OF(left, weight != 0); left; left -= MIN_OF(left, EIGHTHS))
        buffer_append_text(&bar, parts[MIN_OF(left, EIGHTHS) - 1]);
    table_cell(table, CELL_PLAIN, "%s", buffer_text(&bar));
}

static void add_causes(struct table *table, const struct time_row *row, enum cause_kind kind,
                       size_t most)
{
    AUTO_BUFFER struct buffer text = {0};
    for (size_t i = 0; i < MIN_OF(row->cause_counts[kind], most); i++) {
        const struct time_cause *cause = &row->causes[kind][i];
        if (!i || cause->weight >= row->tally.weight / LEAST_ONE_IN)
            buffer_format(&text, "%s%s %s", i ? ", " : "", cause->name,
                          units_share(cause->weight, row->tally.weight).text);
    }
    table_cell(table, CELL_PLAIN, "%s", buffer_text(&text));
}

static void add_row(const struct time_report *report, const struct time_row *row, uint64_t peak,
                    bool with_date, struct table *table)
{
    enum coverage coverage = time_row_coverage(report, row);
    AUTO_BUFFER struct buffer start = {0};
    append_start(report, row, with_date, &start);
    table_cell(table, CELL_PLAIN, "%s%s", buffer_text(&start),
               coverage == RECORDED_PARTLY ? " *" : "");
    if (coverage == RECORDED_NOT) {
        table_cell(table, CELL_FAINT | CELL_WIDE, "not recorded");
        table_end_row(table);
        return;
    }
    table_share(table, &row->tally, &report->whole);
    table_cell(table, CELL_RIGHT, "%s", units_count(row->tally.samples).text);
    if (report->event->flags & MSHOT_EVENT_IS_TIME)
        table_cell(table, CELL_RIGHT, "%.2f",
                   (double)row->tally.weight / (double)report->intervals.length_ns);
    else
        table_cell(table, CELL_RIGHT, "%s", units_count(row->tally.weight).text);
    add_bar(table, row->tally.weight, peak);
    add_causes(table, row, CAUSE_PROCESS, TEXT_PROCESSES);
    add_causes(table, row, CAUSE_FUNCTION, 1);
    table_end_row(table);
}

static void append_heading(const struct time_report *report, struct buffer *text)
{
    const struct event_description *event = report->event;
    buffer_format(text, "%s sample%s", units_count(report->whole.samples).text,
                  report->whole.samples == 1 ? "" : "s");
    report_write_amount(event->name, event->flags & MSHOT_EVENT_IS_TIME, report->whole.weight,
                        text);
    if (event->model)
        buffer_format(text, ", simulated with %s", event->model);
    else if (event->flags & MSHOT_EVENT_NO_KERNEL)
        buffer_append_text(text, ", kernel not counted");
    buffer_append_text(text, "\nIntervals of ");
    append_length(report->intervals.length_ns, text);
    if (report->zero_unix_ns)
        buffer_format(text, ", from %s\n",
                      units_date(unix_start_of(report, report->rows.items)).text);
    else
        buffer_append_text(text, ", counted from the start of each run\n");
    AUTO_BUFFER struct buffer caveats = {0};
    if (trust_describe(&report->trust, &caveats))
        buffer_format(text, "Caution: %s\n", buffer_text(&caveats));
}

void time_report_write_text(const struct time_report *report, bool color, FILE *out)
{
    uint32_t flags = report->event->flags;
    AUTO_TABLE struct table table = {0};
    table_cell(&table, CELL_BOLD, "Time");
    table_share_heading(&table, "Share");
    table_cell(&table, CELL_BOLD | CELL_RIGHT, "Samples");
    table_cell(&table, CELL_BOLD | CELL_RIGHT, "%s",
               flags & MSHOT_EVENT_WALL_CLOCK ? "Threads"
               : flags & MSHOT_EVENT_IS_TIME  ? "CPUs"
                                              : "Events");
    table_skip(&table, 1);
    table_cell(&table, CELL_BOLD, "Processes");
    table_cell(&table, CELL_BOLD, "Hottest function");
    table_end_row(&table);

    uint64_t peak = 0;
    bool any_partly = false, with_date = report->zero_unix_ns && spans_days(report);
    VEC_FOREACH(row, &report->rows) {
        peak = MAX_OF(peak, row->tally.weight);
        any_partly |= time_row_coverage(report, row) == RECORDED_PARTLY;
    }
    VEC_FOREACH(row, &report->rows)
        add_row(report, row, peak, with_date, &table);

    AUTO_BUFFER struct buffer text = {0};
    append_heading(report, &text);
    buffer_append_byte(&text, '\n');
    table_render(&table, color, &text);
    fprintf(out, "%s\n± is the sampling error, at 95%% confidence.%s\n", buffer_text(&text),
            any_partly ? " * Only a part of it was recorded or chosen." : "");
}

static json_t *causes_json(const struct time_row *row, enum cause_kind kind)
{
    json_t *list = json_array();
    for (size_t i = 0; i < MIN_OF(row->cause_counts[kind], JSON_CAUSES); i++) {
        const struct time_cause *cause = &row->causes[kind][i];
        json_push(list,
                  json_pack("{so so sf}", "name", json_text(cause->name), "events",
                            json_count(cause->weight), "percent",
                            100 * (double)cause->weight / (double)MAX_OF(row->tally.weight, 1)));
    }
    return list;
}

/* Nine digits would not do for a month in milliseconds. */
#define JSON_FLAGS JSON_REAL_PRECISION(15)

static json_t *seconds_json(uint64_t ns)
{
    return json_real((double)ns / NS_PER_SECOND);
}

/* Its name and costs are laid out as those of the other reports. */
static json_t *row_json(const struct time_report *report, const struct time_row *row)
{
    AUTO_BUFFER struct buffer name = {0};
    append_start(report, row, true, &name);
    json_t *tally = json_pack("{so so sf sf}", "samples", json_count(row->tally.samples), "events",
                              json_count(row->tally.weight), "percent",
                              100 * sampling_share(&row->tally, &report->whole), "margin",
                              100 * sampling_share_margin(&row->tally, &report->whole));
    uint64_t recorded = MIN_OF(row->recorded_ns, report->intervals.length_ns);
    return json_pack("{ss so so so so s{s{sO so}} so so}", "name", buffer_text(&name), "from",
                     seconds_json(row->span.from_ns), "to", seconds_json(row->span.to_ns),
                     "unix_time",
                     report->zero_unix_ns ? seconds_json(unix_start_of(report, row)) : json_null(),
                     "recorded_seconds", seconds_json(recorded), "costs", report->event->name,
                     "self", tally, "total", tally, "processes", causes_json(row, CAUSE_PROCESS),
                     "functions", causes_json(row, CAUSE_FUNCTION));
}

void time_report_write_json(const struct time_report *report, FILE *out)
{
    const struct event_description *event = report->event;
    json_t *summary = json_pack(
        "{ss ss so s[{ss sb ss? so so}]}", "by", "time", "shape", "flat", "interval_seconds",
        seconds_json(report->intervals.length_ns), "events", "name", event->name, "simulated",
        event->model != NULL, "simulated_caches", event->model, "samples",
        json_count(report->whole.samples), "events", json_count(report->whole.weight));
    trust_json_put_losses(summary, &report->trust);
    fputc('{', out);
    json_dumpf(summary, out, JSON_FLAGS | JSON_EMBED);
    json_decref(summary);
    fputs(", \"rows\": [", out);
    VEC_FOREACH(row, &report->rows) {
        fputs(row == report->rows.items ? "\n" : ",\n", out);
        json_t *object = row_json(report, row);
        json_dumpf(object, out, JSON_FLAGS);
        json_decref(object);
    }
    fputs("\n]}\n", out);
}
