/* A comparison for scripts. */
#include "viewer/diff/change_json.h"

#include "formats/export/json.h"
#include "viewer/diff/change_text.h"
#include "viewer/statistics/counts.h"

static json_t *describe_count(const struct comparison *comparison, uint64_t count)
{
    return counts_json(count, profile_count_unit(graph_profile(comparison->graph, LAYER_BEFORE)));
}

static json_t *describe_change(const struct comparison *comparison, const struct change *change,
                               bool shares)
{
    return json_pack(
        "{so so sb}", "before",
        shares ? json_real(change->before) : describe_count(comparison, change->cost.before.weight),
        "after",
        shares ? json_real(change->after) : describe_count(comparison, change->cost.after.weight),
        "beyond_noise", change->beyond_noise);
}

static json_t *describe_side(const struct comparison *comparison, size_t layer)
{
    AUTO_BUFFER struct buffer caveats = {0};
    bool any = change_text_caveats(comparison, layer, &caveats);
    return json_pack(
        "{ss? so ss? so ss?}", "simulated_caches", graph_event(comparison->graph, layer)->model,
        "samples", describe_count(comparison, comparison->nodes[layer][0].total.samples), "caveats",
        any ? buffer_text(&caveats) : NULL, "runs", json_count(comparison->runs[layer]),
        "bad_ending", comparison->bad_endings[layer]);
}

static json_t *describe_regression(const struct regression *regression)
{
    if (!regression)
        return json_null();
    return json_pack("{ss? so?}", "function",
                     regression->function ? regression->function->name : NULL, "percent",
                     json_real(regression->percent));
}

void change_json_write(const struct comparison *comparison, size_t limit,
                       const struct regression *regression, FILE *out)
{
    json_t *functions = json_array();
    VEC_FOREACH(row, &comparison->functions) {
        if (limit && json_array_size(functions) == limit)
            break;
        json_array_append_new(
            functions,
            json_pack("{ss so so}", "name", row->function->name, "self",
                      describe_change(comparison, &row->self, comparison->normalize), "total",
                      describe_change(comparison, &row->total, comparison->normalize)));
    }
    json_auto_t *root = json_object();
    json_put(root, "event", json_text(graph_event(comparison->graph, LAYER_BEFORE)->name));
    json_put(root, "normalized", json_boolean(comparison->normalize));
    json_put(root, "before", describe_side(comparison, LAYER_BEFORE));
    json_put(root, "after", describe_side(comparison, LAYER_AFTER));
    struct change whole = comparison->whole;
    whole.cost = (struct tally_pair){comparison_total(comparison, LAYER_BEFORE),
                                     comparison_total(comparison, LAYER_AFTER)};
    json_put(root, "total", describe_change(comparison, &whole, false));
    json_put(root, "exact", json_boolean(comparison->is_exact));
    json_put(root, "regression", describe_regression(regression));
    json_put(root, "functions", functions);
    json_dumpf(root, out, JSON_INDENT(2) | COUNTS_JSON_PRECISION);
    putc('\n', out);
}
