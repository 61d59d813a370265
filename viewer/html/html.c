/* The viewer's page: its template, filled in. */
#include "viewer/html/html.h"

#include <string.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "formats/export/gzip.h"
#include "viewer/diff/change_text.h"
#include "viewer/graph/caption.h"
#include "viewer/graph/markup.h"
#include "viewer/html/payload.h"
#include "viewer/info/ending.h"

#define SUMMARY_FUNCTIONS 20

static const char page[] = {
#include "viewer/page.inc"
};

static const char style[] = {
#include "viewer/page-style.inc"
};

static const char script[] = {
#include "viewer/page-script.inc"
};

static void write_base64(const struct buffer *data, FILE *out)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < data->size; at += 3) {
        uint8_t bytes[3] = {0};
        size_t count = MIN_OF(data->size - at, 3);
        memcpy(bytes, data->data + at, count);
        uint32_t group = (uint32_t)bytes[0] << 16 | (uint32_t)bytes[1] << 8 | bytes[2];
        for (size_t i = 0; i < 4; i++)
            putc_unlocked(i <= count ? digits[group >> (18 - 6 * i) & 63] : '=', out);
    }
}

/* Each overload has a row of its own. */
static const char *distinct_name(const struct graph *graph, size_t layer,
                                 const struct graph_function *function)
{
    return function->other_name && !graph_profile(graph, layer)->full_names ? function->other_name
                                                                            : function->name;
}

static void write_hottest(const struct graph *graph, size_t layer, FILE *out)
{
    AUTO_FREE struct cost *nodes = graph_node_costs(graph, layer);
    AUTO_FREE struct cost *functions = graph_function_costs(graph, nodes);
    AUTO_BUFFER struct buffer text = {0};
    caption_cost(graph, layer, &nodes[0].total, &text);
    buffer_append_byte(&text, '\n');
    if (caption_model(graph, layer, &text))
        buffer_append_byte(&text, '\n');
    if (caption_kernel(graph, layer, "", &text))
        buffer_append_byte(&text, '\n');
    AUTO_ENDING struct ending ending;
    ending_init(&ending, graph_profile(graph, layer));
    VEC_FOREACH(note, &ending.notes)
        buffer_format(&text, "%s: %s\n", note->lead, note->text);
    caption_caveats(graph, layer, &text);
    fprintf(out, "%s\n   Self    Total  Function\n", buffer_text(&text));
    for (int row = 0; row < SUMMARY_FUNCTIONS; row++) {
        size_t best = 0;
        for (size_t i = 1; i < graph->functions.count; i++)
            if (functions[i].self.weight > functions[best].self.weight ||
                (functions[i].self.weight == functions[best].self.weight &&
                 (!best || functions[i].total.weight > functions[best].total.weight)))
                best = i;
        if (!best || !functions[best].total.weight)
            break;
        fprintf(out, "%6.2f%%  %6.2f%%  %s\n",
                100 * sampling_share(&functions[best].self, &nodes[0].total),
                100 * sampling_share(&functions[best].total, &nodes[0].total),
                distinct_name(graph, layer, &graph->functions.items[best]));
        functions[best] = (struct cost){0};
    }
}

/* What a reader gets where scripts may not run, as in a mail program or a CI server's preview. */
static void write_summary(const struct picture *picture, FILE *out)
{
    AUTO_FREE char *text = NULL;
    size_t size;
    FILE *summary = open_memstream(&text, &size);
    if (!summary)
        return;
    if (picture->selection && *picture->selection)
        fprintf(summary, "Made with %s\n", picture->selection);
    for (size_t i = 0; i < picture->caution_count; i++)
        fprintf(summary, "Caution: %s\n", picture->cautions[i]);
    if (picture->comparison) {
        change_text_write_totals(picture->comparison, summary);
        change_text_write_table(picture->comparison, SUMMARY_FUNCTIONS, false, summary);
    } else {
        write_hottest(picture->graph, picture->layer, summary);
    }
    fclose(summary);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        markup_write(out, line);
        putc('\n', out);
    }
}

struct error *html_write(const struct picture *picture, FILE *out)
{
    AUTO_BUFFER struct buffer payload = {0};
    AUTO_BUFFER struct buffer compressed = {0};
    payload_encode(picture, &payload);
    TRY(gzip_append(&compressed, payload.data, payload.size));

    /* Only the template is searched for slots, never what was put into one. */
    const char *rest = page;
    for (const char *slot; (slot = strstr(rest, "{{")); rest = strstr(slot, "}}") + 2) {
        fwrite(rest, 1, (size_t)(slot - rest), out);
        if (text_starts_with(slot, "{{title}}"))
            markup_write(out, picture->title);
        else if (text_starts_with(slot, "{{summary}}"))
            write_summary(picture, out);
        else if (text_starts_with(slot, "{{payload}}"))
            write_base64(&compressed, out);
        else if (text_starts_with(slot, "{{style}}"))
            fputs(style, out);
        else if (text_starts_with(slot, "{{script}}"))
            fputs(script, out);
    }
    fputs(rest, out);
    return NULL;
}
