/* What `stat` has counted, and its forms: a table, JSON, and a row for each interval. */
#include "cli/stat/output.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "base/units.h"
#include "viewer/statistics/ratios.h"

/* Clocks of different counters never agree to the nanosecond. */
#define FULLY_COVERED 0.9995

void series_add(struct series *series, double value)
{
    double step = value - series->mean;
    series->mean += step / (double)++series->count;
    series->squared_deviations += step * (value - series->mean);
}

void stat_results_init(struct stat_results *results, const struct event_list *list,
                       const char *model)
{
    size_t count = list->events.count;
    *results = (struct stat_results){.list = list,
                                     .model = model,
                                     .values = alloc_zeroed(count, sizeof *results->values),
                                     .covered = alloc_zeroed(count, sizeof *results->covered)};
}

void stat_results_add(struct stat_results *results, const struct event_count *counts,
                      uint64_t elapsed_ns)
{
    for (size_t i = 0; i < results->list->events.count; i++) {
        if (counts[i].covered > 0)
            series_add(&results->values[i], counts[i].value);
        if (!results->elapsed_ns.count || counts[i].covered < results->covered[i])
            results->covered[i] = counts[i].covered;
    }
    series_add(&results->elapsed_ns, (double)elapsed_ns);
}

void stat_results_deinit(struct stat_results *results)
{
    free(results->values);
    free(results->covered);
}

static void begin_note(struct buffer *notes)
{
    if (notes->size)
        buffer_append_text(notes, ", ");
}

/* The standard error of the mean, as a share of it. */
static double spread_percent(const struct series *series)
{
    if (series->count < 2 || series->mean == 0)
        return 0;
    double runs = (double)series->count;
    return 100 * sqrt(series->squared_deviations / (runs - 1) / runs) / series->mean;
}

static void note_spread(struct buffer *notes, const struct series *series)
{
    if (series->count < 2 || series->mean == 0)
        return;
    begin_note(notes);
    buffer_format(notes, "±%.2f%%", spread_percent(series));
}

static void note_ratios(struct buffer *notes, const struct stat_results *results, size_t index)
{
    const struct event *events = results->list->events.items;
    double value = results->values[index].mean, seconds = results->elapsed_ns.mean / NS_PER_SECOND;
    CLEANUP(string_set_deinit) struct string_set strings = {0};
    struct event_identity above = event_identify(&strings, events[index].name);
    for (size_t other = 0; other < results->list->events.count; other++) {
        struct event_identity below = event_identify(&strings, events[other].name);
        struct event_ratio ratio;
        /* A clock runs in the kernel too, even where cycles may not be counted there. */
        bool unlike = events[index].kernel_refused && events[other].counts_time;
        if (unlike || results->values[other].mean <= 0 || !event_ratio_find(&above, &below, &ratio))
            continue;
        begin_note(notes);
        buffer_format(notes, "%.2f%s", ratio.factor * value / results->values[other].mean,
                      ratio.words);
    }
    /* The simulator's time is not the program's, so a rate would mean nothing. */
    if (notes->size || seconds <= 0 || results->model)
        return;
    if (events[index].counts_time)
        buffer_format(notes, "%.2f CPUs busy", value / results->elapsed_ns.mean);
    else if (events[index].unit)
        buffer_format(notes, "%.2f a second", value / seconds);
    else if (value > 0)
        buffer_format(notes, "%s a second", units_count((uint64_t)llround(value / seconds)).text);
}

static char *format_value(const struct event *event, const struct series *series)
{
    if (!series->count)
        return alloc_string("not counted");
    if (event->counts_time)
        return alloc_format("%.2f ms", series->mean / NS_PER_MS);
    if (event->unit)
        return alloc_format("%.2f %s", series->mean, event->unit);
    return alloc_string(units_count((uint64_t)llround(series->mean)).text);
}

static void print_row(const char *value, const char *name, int name_width, struct buffer *notes,
                      FILE *out)
{
    AUTO_BUFFER struct buffer safe = {0};
    text_append_printable(&safe, name, strlen(name));
    fprintf(out, "%18s  %-*s%s%s\n", value, notes->size ? name_width : 0, buffer_text(&safe),
            notes->size ? "  " : "", buffer_text(notes));
}

static int name_width(const struct event_list *list)
{
    size_t width = strlen("elapsed");
    VEC_FOREACH(event, &list->events)
        width = MAX_OF(width, strlen(event->name));
    return (int)width;
}

static void print_event(const struct stat_results *results, size_t index, FILE *out)
{
    const struct event *event = &results->list->events.items[index];
    const struct series *series = &results->values[index];
    AUTO_BUFFER struct buffer notes = {0};
    if (!series->count) {
        buffer_append_text(&notes, "it never got a counter: name fewer events, or a smaller group");
    } else {
        note_ratios(&notes, results, index);
        note_spread(&notes, series);
        if (results->covered[index] < FULLY_COVERED) {
            begin_note(&notes);
            buffer_format(&notes, "estimated from %.1f%% of the time",
                          100 * results->covered[index]);
        }
    }
    AUTO_FREE char *value = format_value(event, series);
    print_row(value, event->name, name_width(results->list), &notes, out);
}

static void print_time(const struct stat_results *results, const struct series *series,
                       const char *name, FILE *out)
{
    AUTO_BUFFER struct buffer notes = {0};
    AUTO_FREE char *value = alloc_format("%.6f s", series->mean / NS_PER_SECOND);
    note_spread(&notes, series);
    if (series->count)
        print_row(value, name, name_width(results->list), &notes, out);
}

void stat_print_table(const struct stat_results *results, const char *target, FILE *out)
{
    AUTO_BUFFER struct buffer title = {0};
    text_append_printable(&title, target, strlen(target));
    if (results->model)
        buffer_format(&title, ", simulated with %s", results->model);
    if (results->elapsed_ns.count > 1)
        buffer_format(&title, ", mean of %s runs ± its standard error",
                      units_count(results->elapsed_ns.count).text);
    fprintf(out, "\nCounts for %s:\n\n", buffer_text(&title));
    for (size_t i = 0; i < results->list->events.count; i++)
        print_event(results, i, out);
    fputs(results->model ? "\nThe simulation took:\n\n" : "\n", out);
    print_time(results, &results->elapsed_ns, "elapsed", out);
    print_time(results, &results->user_ns, "user", out);
    print_time(results, &results->system_ns, "system", out);
}

void stat_print_interval(const struct stat_results *results, double seconds, FILE *out)
{
    for (size_t i = 0; i < results->list->events.count; i++) {
        fprintf(out, "%9.3f s", seconds);
        print_event(results, i, out);
    }
}

void stat_print_json(const struct stat_results *results, double seconds, FILE *out)
{
    json_t *object = json_object();
    if (seconds >= 0)
        json_object_set_new(object, "time_seconds", json_real(seconds));
    if (results->model)
        json_object_set_new(object, "simulated", json_string(results->model));
    for (size_t i = 0; i < results->list->events.count; i++) {
        const struct event *event = &results->list->events.items[i];
        const struct series *series = &results->values[i];
        AUTO_BUFFER struct buffer name = {0};
        text_append_printable(&name, event->name, strlen(event->name));
        json_object_set_new(object, buffer_text(&name),
                            !series->count      ? json_null()
                            : event->scale != 1 ? json_real(series->mean)
                                                : json_integer(llround(series->mean)));
    }
    json_dumpf(object, out, JSON_REAL_PRECISION(9));
    fputc('\n', out);
    json_decref(object);
}

/* The counter's running time, and perf's metric with its unit, are left empty. */
void stat_print_fields(const struct stat_results *results, double seconds, const char *separator,
                       FILE *out)
{
    for (size_t i = 0; i < results->list->events.count; i++) {
        const struct event *event = &results->list->events.items[i];
        const struct series *series = &results->values[i];
        if (seconds >= 0)
            fprintf(out, "%16.9f%s", seconds, separator);
        if (!series->count)
            fputs("<not counted>", out);
        else
            fprintf(out, "%.*f", event->counts_time || event->scale != 1 ? 2 : 0,
                    series->mean / (event->counts_time ? NS_PER_MS : 1));
        AUTO_BUFFER struct buffer name = {0};
        text_append_printable(&name, event->name, strlen(event->name));
        fprintf(out, "%s%s%s%s%s", separator,
                event->counts_time ? "msec"
                : event->unit      ? event->unit
                                   : "",
                separator, buffer_text(&name), separator);
        if (results->elapsed_ns.count > 1)
            fprintf(out, "%.2f%%%s", spread_percent(series), separator);
        fprintf(out, "%s%.2f%s%s\n", separator, 100 * results->covered[i], separator, separator);
    }
}

void stat_notice_estimates(const struct stat_results *results, struct notifier *notifier)
{
    for (size_t i = 0; i < results->list->events.count; i++)
        if (results->covered[i] < FULLY_COVERED)
            notify(notifier, "%s had a counter for %.1f%% of the time, so its count is an estimate",
                   results->list->events.items[i].name, 100 * results->covered[i]);
}
