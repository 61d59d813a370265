/* A flame graph as one SVG image. */
#include "viewer/svg/svg.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "viewer/diff/change_text.h"
#include "viewer/graph/caption.h"
#include "viewer/graph/inverted.h"
#include "viewer/graph/markup.h"
#include "viewer/info/ending.h"
#include "viewer/svg/frames.h"

/* In pixels. The script reads those that it needs from the group of frames. */
#define MARGIN          10
#define ROW             17
#define LINE            18
#define BASELINE        12
#define LABEL_INSET     3
#define COLUMN          7.25 /* a character of the 12-pixel font, rounded up */
#define TITLE_COLUMN    9.7
#define TITLE_HEIGHT    34
#define CONTROLS_HEIGHT 30
#define SWATCH          11

#define MIN_LABEL_COLUMNS 3

static const char script[] = {
#include "viewer/svg-script.inc"
};

static const char style[] = {
#include "viewer/svg-style.inc"
};

struct note {
    char *text;
    const char *class;
};

struct drawing {
    const struct picture *picture;
    FILE *out;
    double inner_width;
    struct frames frames;
    VEC(struct note) notes; /* the lines under the title */
};

static void drawing_deinit(struct drawing *drawing)
{
    frames_deinit(&drawing->frames);
    VEC_FOREACH(note, &drawing->notes)
        free(note->text);
    VEC_FREE(&drawing->notes);
}

/* Takes the text out of the buffer, and breaks it into lines: a warning is never cut short. */
static void add_note(struct drawing *drawing, const char *class, struct buffer *words)
{
    for (const char *text = buffer_text(words); *text;) {
        size_t length = markup_bytes_that_fit(text, (size_t)(drawing->inner_width / COLUMN));
        const char *space = text[length] ? memrchr(text, ' ', length + 1) : NULL;
        if (space && space > text)
            length = (size_t)(space - text);
        VEC_PUSH(&drawing->notes, (struct note){alloc_copy(text, length), class});
        text += length + strspn(text + length, " ");
    }
    words->size = 0;
}

static void add_warnings(struct drawing *drawing, size_t layer, const char *prefix)
{
    AUTO_BUFFER struct buffer text = {0};
    buffer_format(&text, "%sNot measured, but ", prefix);
    if (caption_model(drawing->picture->graph, layer, &text))
        add_note(drawing, "quiet", &text);
    text.size = 0;
    if (caption_kernel(drawing->picture->graph, layer, prefix, &text))
        add_note(drawing, "quiet", &text);
    buffer_append_text(&text, prefix);
    const struct comparison *comparison = drawing->picture->comparison;
    if (comparison ? change_text_caveats(comparison, layer, &text)
                   : caption_caveats(drawing->picture->graph, layer, &text))
        add_note(drawing, "caution", &text);
    AUTO_ENDING struct ending ending;
    ending_init(&ending, graph_profile(drawing->picture->graph, layer));
    VEC_FOREACH(note, &ending.notes) {
        text.size = 0;
        buffer_format(&text, "%s%s: %s", prefix, note->lead, note->text);
        add_note(drawing, note->is_grave ? "caution" : "quiet", &text);
    }
}

static void add_notes(struct drawing *drawing)
{
    const struct picture *picture = drawing->picture;
    const struct comparison *comparison = picture->comparison;
    AUTO_BUFFER struct buffer text = {0};
    if (comparison) {
        struct tally before = comparison_total(comparison, LAYER_BEFORE);
        struct tally after = comparison_total(comparison, LAYER_AFTER);
        caption_cost(picture->graph, LAYER_BEFORE, &before, &text);
        buffer_append_text(&text, " before, ");
        caption_cost(picture->graph, LAYER_AFTER, &after, &text);
        buffer_append_text(&text, " after: ");
        change_text_whole(comparison, &text);
        add_note(drawing, "quiet", &text);
        buffer_format(&text, "Width is the mean %s of both runs, and colour is its change",
                      comparison->normalize ? "share" : "cost");
    } else {
        caption_cost(picture->graph, picture->layer, &drawing->frames.costs[0].total, &text);
    }
    if (picture->inverted)
        buffer_append_text(&text, "; each function has its callers below it");
    if (drawing->frames.omitted)
        buffer_format(&text, "; frames too narrow to draw: %s",
                      units_count(drawing->frames.omitted).text);
    add_note(drawing, "quiet", &text);
    if (picture->selection && *picture->selection)
        buffer_format(&text, "Made with %s", picture->selection);
    add_note(drawing, "quiet", &text);
    for (size_t i = 0; i < picture->caution_count; i++) {
        buffer_format(&text, "Caution: %s", picture->cautions[i]);
        add_note(drawing, "caution", &text);
    }

    if (comparison) {
        add_warnings(drawing, LAYER_BEFORE, "Before: ");
        add_warnings(drawing, LAYER_AFTER, "After: ");
    } else {
        add_warnings(drawing, picture->layer, "");
    }
}

/* Lays out a key to the paints in use, and writes it unless `out` is NULL. Returns its height. */
static unsigned write_legend(const struct drawing *drawing, unsigned top, FILE *out)
{
    bool used[PAINT_COUNT] = {0};
    VEC_FOREACH(frame, &drawing->frames.shown)
        used[frame->paint] = true;
    double x = 0;
    unsigned y = top;
    for (enum paint i = 0; i < PAINT_COUNT; i++) {
        if (!used[i])
            continue;
        const char *label = palette_label(i, graph_profile(drawing->picture->graph, 0));
        double width = SWATCH + (double)(strlen(label) + 3) * COLUMN;
        if (x > 0 && x + width > drawing->inner_width) {
            x = 0;
            y += LINE;
        }
        if (out)
            fprintf(out,
                    "<rect x=\"%.1f\" y=\"%u\" width=\"%d\" height=\"%d\" fill=\"#%06" PRIx32
                    "\"/><text class=\"quiet\" x=\"%.1f\" y=\"%u\">%s</text>\n",
                    MARGIN + x, y + BASELINE + 1 - SWATCH, SWATCH, SWATCH, palette[i].fill,
                    MARGIN + x + SWATCH + COLUMN, y + BASELINE, label);
        x += width;
    }
    return y + LINE - top;
}

static void write_frame(const struct drawing *drawing, const struct frame *frame, unsigned top)
{
    const struct graph *graph = drawing->picture->graph;
    const struct graph_node *node = &graph->nodes.items[frame->node];
    const char *name = graph->functions.items[node->function].name;
    unsigned row = drawing->picture->icicle ? node->depth : drawing->frames.max_depth - node->depth;
    double x = MARGIN + frame->left * drawing->inner_width;
    double width = frame->width * drawing->inner_width;
    FILE *out = drawing->out;

    AUTO_BUFFER struct buffer cost = {0};
    frames_describe(&drawing->frames, frame, &cost);
    fprintf(out, "<g data-at=\"%" PRIu32 " %.9g %.9g\" fill=\"#%06" PRIx32 "\"%s><title>",
            node->depth, frame->left, frame->width, palette[frame->paint].ink,
            node->inlined ? " font-style=\"italic\"" : "");
    markup_write(out, name);
    fputs(" (", out);
    markup_write(out, buffer_text(&cost));
    fprintf(out,
            ")</title><rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" fill=\"#%06" PRIx32
            "\"/>",
            x, top + row * ROW, width, ROW - 1, frame->fill);
    double columns = (width - 2 * LABEL_INSET) / COLUMN;
    if (columns >= MIN_LABEL_COLUMNS) {
        fprintf(out, "<text x=\"%.2f\" y=\"%u\">", x + LABEL_INSET, top + row * ROW + BASELINE);
        markup_write_fitted(out, name, (size_t)columns);
        fputs("</text>", out);
    }
    fputs("</g>\n", out);
}

static void write_head(const struct drawing *drawing, unsigned height)
{
    FILE *out = drawing->out;
    unsigned width = drawing->picture->width_px;
    fprintf(
        out,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%u\" height=\"%u\" "
        "viewBox=\"0 0 %u %u\" font-size=\"12\" "
        "font-family=\"ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace\">\n<title>",
        width, height, width, height);
    markup_write(out, drawing->picture->title);
    fprintf(out,
            "</title>\n<style><![CDATA[\n%s]]></style>\n"
            "<rect id=\"paper\" width=\"100%%\" height=\"100%%\" fill=\"#ffffff\"/>\n"
            "<text id=\"heading\" x=\"%d\" y=\"%d\" font-size=\"16\" font-weight=\"bold\">",
            style, MARGIN, TITLE_HEIGHT - MARGIN);
    markup_write_fitted(out, drawing->picture->title,
                        (size_t)(drawing->inner_width / TITLE_COLUMN));
    fputs("</text>\n", out);
    for (size_t i = 0; i < drawing->notes.count; i++) {
        fprintf(out, "<text class=\"%s\" x=\"%d\" y=\"%zu\">", drawing->notes.items[i].class,
                MARGIN, TITLE_HEIGHT + i * LINE + BASELINE);
        markup_write(out, drawing->notes.items[i].text);
        fputs("</text>\n", out);
    }
}

void svg_write(const struct picture *picture, FILE *out)
{
    CLEANUP(inverted_picture_deinit) struct inverted_picture inverted = {0};
    if (picture->inverted) {
        inverted_picture_init(&inverted, picture);
        picture = &inverted.picture;
    }
    CLEANUP(drawing_deinit)
    struct drawing drawing = {
        .picture = picture, .out = out, .inner_width = picture->width_px - 2 * MARGIN};
    frames_init(&drawing.frames, picture, picture->min_frame_px / drawing.inner_width);
    add_notes(&drawing);

    unsigned legend_top = TITLE_HEIGHT + (unsigned)drawing.notes.count * LINE;
    unsigned controls_top = legend_top + write_legend(&drawing, legend_top, NULL);
    unsigned frames_top = controls_top + CONTROLS_HEIGHT;
    unsigned status_top = frames_top + (drawing.frames.max_depth + 1) * ROW + MARGIN / 2;

    write_head(&drawing, status_top + LINE + MARGIN / 2);
    write_legend(&drawing, legend_top, out);
    fprintf(out,
            "<foreignObject id=\"controls\" x=\"%d\" y=\"%u\" width=\"%.0f\" height=\"%d\"/>\n"
            "<text id=\"status\" x=\"%d\" y=\"%u\"/>\n",
            MARGIN, controls_top, drawing.inner_width, CONTROLS_HEIGHT, MARGIN,
            status_top + BASELINE);
    fprintf(out,
            "<g id=\"frames\" data-left=\"%d\" data-width=\"%.0f\" data-column=\"%g\" "
            "data-inset=\"%d\" data-baseline=\"%d\" data-omitted=\"%zu\">\n",
            MARGIN, drawing.inner_width, COLUMN, LABEL_INSET, BASELINE, drawing.frames.omitted);
    VEC_FOREACH(frame, &drawing.frames.shown)
        write_frame(&drawing, frame, frames_top);
    fprintf(out, "</g>\n<script><![CDATA[\n%s]]></script>\n</svg>\n", script);
}
