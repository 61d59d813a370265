/* A comparison in words and as a table. */
#include "viewer/diff/change_text.h"

#include <math.h>
#include <string.h>

#include "viewer/graph/caption.h"

#define MIN_COLUMN_WIDTH 7
#define RATIO_WIDTH      8

/* Red and blue, as in the picture. */
#define COLOR_GREW   "\033[1;31m"
#define COLOR_SHRANK "\033[1;34m"
#define COLOR_RESET  "\033[0m"

static struct units_text events_text(const struct comparison *comparison, double events)
{
    uint64_t count = events < 0x1p64 ? (uint64_t)events : UINT64_MAX;
    return caption_amount(comparison->graph, LAYER_BEFORE, count);
}

static struct units_text with_sign(double value, struct units_text size)
{
    struct units_text text;
    snprintf(text.text, sizeof text.text, "%s%.30s",
             value > 0   ? "+"
             : value < 0 ? "-"
                         : "",
             size.text);
    return text;
}

struct units_text change_text_value(const struct comparison *comparison, double value)
{
    if (!comparison->normalize)
        return events_text(comparison, value);
    struct units_text text;
    snprintf(text.text, sizeof text.text, "%.2f%%", 100 * value);
    return text;
}

static struct units_text change_text_difference(const struct comparison *comparison,
                                                const struct change *change)
{
    double difference = change->after - change->before;
    return with_sign(difference, change_text_value(comparison, fabs(difference)));
}

struct units_text change_text_ratio(const struct change *change)
{
    struct units_text text = {"new"};
    if (change->before == change->after)
        text = (struct units_text){"0.0%"};
    else if (change->after == 0)
        text = (struct units_text){"gone"};
    else if (change->before > 0)
        snprintf(text.text, sizeof text.text, "%+.1f%%",
                 100 * (change->after / change->before - 1));
    return text;
}

const char *change_text_noise(const struct comparison *comparison)
{
    return comparison_has_spread(comparison) ? "the spread between runs" : "sampling noise";
}

bool change_text_caveats(const struct comparison *comparison, size_t layer, struct buffer *out)
{
    const char *ending = comparison->bad_endings[layer];
    bool any = caption_caveats(comparison->graph, layer, out);
    if (ending)
        buffer_format(out, "%s%s", any ? "; " : "", ending);
    return ending || any;
}

void change_text_whole(const struct comparison *comparison, struct buffer *out)
{
    const struct change *whole = &comparison->whole;
    double difference = whole->after - whole->before;
    buffer_format(out, "%s (%s), ",
                  with_sign(difference, events_text(comparison, fabs(difference))).text,
                  change_text_ratio(whole).text);
    if (comparison->noise.gains_are_false)
        buffer_append_text(out, "not comparable: a run did not end as it should");
    else if (comparison->is_exact)
        buffer_append_text(out, "by exact counts");
    else if (comparison->may_be_unsampled)
        buffer_append_text(out, "which the unsampled time could explain");
    else
        buffer_format(out, "%s %s", whole->beyond_noise ? "beyond" : "within",
                      change_text_noise(comparison));
}

static void append_side(const struct comparison *comparison, size_t layer, struct buffer *out)
{
    buffer_append_text(out, layer == LAYER_BEFORE ? "Before  " : "After   ");
    struct tally total = comparison_total(comparison, layer);
    caption_cost(comparison->graph, layer, &total, out);
    buffer_append_text(out, "  (");
    caption_files(comparison->graph, layer, out);
    if (comparison->runs[layer] > 1)
        buffer_format(out, ", the mean of %s runs", units_count(comparison->runs[layer]).text);
    buffer_append_text(out, graph_event(comparison->graph, layer)->model ? ", " : "");
    caption_model(comparison->graph, layer, out);
    caption_kernel(comparison->graph, layer, ", ", out);
    buffer_append_text(out, ")\n");
}

const char *change_text_speed_note(const struct comparison *comparison)
{
#define NOTE "no function explains the total, so it may be the machine's speed"
    if (!comparison->may_be_speed || comparison->normalize || comparison->noise.gains_are_false)
        return NULL;
    return comparison_has_spread(comparison) ? NOTE : NOTE "; record -r 5 shows how runs vary";
#undef NOTE
}

void change_text_write_totals(const struct comparison *comparison, FILE *out)
{
    AUTO_BUFFER struct buffer text = {0};
    append_side(comparison, LAYER_BEFORE, &text);
    append_side(comparison, LAYER_AFTER, &text);
    buffer_append_text(&text, "Total   ");
    change_text_whole(comparison, &text);
    fprintf(out, "%s\n", buffer_text(&text));
    for (size_t layer = LAYER_BEFORE; layer <= LAYER_AFTER; layer++) {
        text.size = 0;
        if (change_text_caveats(comparison, layer, &text))
            fprintf(out, "Caution %s: %s\n", layer == LAYER_BEFORE ? "before" : "after",
                    buffer_text(&text));
    }
    if (change_text_speed_note(comparison))
        fprintf(out, "Note    %s\n", change_text_speed_note(comparison));
}

struct table {
    const struct comparison *comparison;
    FILE *out;
    int width;
    bool color;
};

/* A unit such as µs has more bytes than columns. */
static int columns_of(const char *text)
{
    int columns = 0;
    for (; *text; text++)
        columns += (*text & 0xc0) != 0x80;
    return columns;
}

static void widen_for(struct table *table, const struct change *change)
{
    const struct units_text cells[] = {change_text_value(table->comparison, change->before),
                                       change_text_value(table->comparison, change->after),
                                       change_text_difference(table->comparison, change)};
    for (size_t i = 0; i < COUNT_OF(cells); i++)
        table->width = MAX_OF(table->width, columns_of(cells[i].text));
}

static void write_cell(const struct table *table, const char *text)
{
    fprintf(table->out, " %*s%s", table->width - columns_of(text) + 1, "", text);
}

static void write_change(const struct table *table, const struct change *change)
{
    bool colored = table->color && change->beyond_noise;
    write_cell(table, change_text_value(table->comparison, change->before).text);
    write_cell(table, change_text_value(table->comparison, change->after).text);
    if (colored)
        fputs(change->after > change->before ? COLOR_GREW : COLOR_SHRANK, table->out);
    write_cell(table, change_text_difference(table->comparison, change).text);
    fprintf(table->out, " %c%s", change->beyond_noise ? '*' : ' ', colored ? COLOR_RESET : "");
}

static void write_heading(const struct table *table)
{
    int group_width = 3 * (table->width + 2);
    bool shares = table->comparison->normalize;
    fprintf(table->out, "\n%*s  %*s\n", group_width, shares ? "Share by itself" : "By itself",
            group_width, shares ? "Share with its callees" : "With its callees");
    for (int group = 0; group < 2; group++) {
        write_cell(table, "before");
        write_cell(table, "after");
        write_cell(table, "change");
        fputs("  ", table->out);
    }
    fprintf(table->out, " %*s  Function\n", RATIO_WIDTH, "");
}

void change_text_write_table(const struct comparison *comparison, size_t limit, bool color,
                             FILE *out)
{
    const struct function_change *rows = comparison->functions.items;
    size_t count = comparison->functions.count, shown = limit ? MIN_OF(limit, count) : count;
    if (!count) {
        fprintf(out, "\nNo function's %s changed.\n", comparison->normalize ? "share" : "cost");
        return;
    }
    struct table table = {comparison, out, MIN_COLUMN_WIDTH, color};
    for (size_t i = 0; i < shown; i++) {
        widen_for(&table, &rows[i].self);
        widen_for(&table, &rows[i].total);
    }
    write_heading(&table);
    for (size_t i = 0; i < shown; i++) {
        write_change(&table, &rows[i].self);
        write_change(&table, &rows[i].total);
        fprintf(out, " %*s  %s\n", RATIO_WIDTH, change_text_ratio(&rows[i].total).text,
                rows[i].function->name);
    }
    if (shown < count)
        fprintf(out, "… and %s more (--limit 0 shows all)\n", units_count(count - shown).text);
    fprintf(out, "\n* beyond %s\n", change_text_noise(comparison));
}
