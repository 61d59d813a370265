/* A report as JSON. The rows are written one by one, so that a large one needs little memory. */
#include <jansson.h>

#include "base/units.h"
#include "formats/export/json.h"
#include "viewer/statistics/counts.h"
#include "viewer/statistics/trust_json.h"
#include "viewer/terminal/report/write.h"

static json_t *tally_json(const struct tally *part, const struct report_event *event)
{
    return json_pack("{s:o, s:o, s:f, s:f}", "samples", counts_json(part->samples, event->unit),
                     "events", counts_json(part->weight, event->unit), "percent",
                     100 * sampling_share(part, &event->whole), "margin",
                     100 * sampling_share_margin(part, &event->whole));
}

/* Of the whole if `row` is NULL. */
static json_t *ratios_json(const struct rows *rows, const struct row *row)
{
    json_t *ratios = json_object();
    VEC_FOREACH(ratio, &rows->ratios) {
        double value, margin;
        json_object_set_new(ratios, ratio->meaning,
                            rows_ratio(rows, row, ratio, &value, &margin)
                                ? json_pack("{s:f, s:f}", "value", value, "margin", margin)
                                : json_null());
    }
    return ratios;
}

static void set_if_known(json_t *object, const char *key, uint32_t number)
{
    if (number)
        json_object_set_new(object, key, json_integer(number));
}

static json_t *states_json(struct state_times times)
{
    json_t *seconds = json_object();
    for (size_t state = 0; state < WALL_STATES; state++)
        json_put(seconds, wall_state_name(state),
                 json_real((double)times.ns[state] / (double)NS_PER_SECOND));
    return seconds;
}

static json_t *row_json(const struct rows *rows, const struct row *row)
{
    const struct report *report = rows->report;
    const struct place *place = row->place;
    json_t *object = json_pack("{s:s, s:s*, s:s*}", "name", place->name, "module", place->module,
                               "file", place->file);
    set_if_known(object, "line", place->line);
    set_if_known(object, "pid", place->pid);
    set_if_known(object, "tid", place->tid);
    if (rows->tree)
        json_object_set_new(object, "depth", json_integer(row->depth));

    json_t *costs = json_object();
    for (size_t i = 0; i < report->events.count; i++) {
        const struct report_event *event = &report->events.items[i];
        const struct cost *cost = rows_cost(rows, row, i);
        json_t *self =
            report->options.shape == SHAPE_CALLERS ? NULL : tally_json(&cost->self, event);
        json_object_set_new(
            costs, event->name,
            json_pack("{s:o*, s:o}", "self", self, "total", tally_json(&cost->total, event)));
    }
    json_object_set_new(object, "costs", costs);
    if (report->states_by_place.count)
        json_object_set_new(object, "seconds", states_json(report_states(report, place)));
    if (rows->ratios.count)
        json_object_set_new(object, "ratios", ratios_json(rows, row));
    return object;
}

static json_t *summary_json(const struct rows *rows, const struct trust *trust)
{
    static const char *const shapes[] = {"flat", "tree", "callers"};
    const struct report *report = rows->report;
    json_t *events = json_array();
    VEC_FOREACH(event, &report->events)
        json_array_append_new(
            events, json_pack("{s:s, s:b, s:s?, s:o, s:o}", "name", event->name, "simulated",
                              event->model != NULL, "simulated_caches", event->model, "samples",
                              counts_json(event->whole.samples, event->unit), "events",
                              counts_json(event->whole.weight, event->unit)));
    json_t *summary =
        json_pack("{s:s, s:s, s:o, s:o, s:o}", "by", grouping_names[report->options.grouping],
                  "shape", shapes[report->options.shape], "events", events, "ratios",
                  ratios_json(rows, NULL), "hidden_rows", json_count(rows->hidden));
    trust_json_put_losses(summary, trust);
    VEC_FOREACH(event, &report->events) {
        if (event->is_wall_clock)
            json_object_set_new(summary, "seconds", states_json(report->states));
    }
    return summary;
}

static void write_and_free(json_t *value, size_t flags, FILE *out)
{
    json_dumpf(value, out, COUNTS_JSON_PRECISION | flags);
    json_decref(value);
}

void report_write_json(const struct rows *rows, const struct trust *trust, FILE *out)
{
    fputc('{', out);
    write_and_free(summary_json(rows, trust), JSON_EMBED, out);
    fputs(", \"rows\": [", out);
    VEC_FOREACH(row, &rows->list) {
        fputs(row == rows->list.items ? "\n" : ",\n", out);
        write_and_free(row_json(rows, row), 0, out);
    }
    fputs("\n]}\n", out);
}
