/* Columns of text for a terminal. */
#include "viewer/terminal/table.h"

#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"

#define HOT_SHARE  0.20
#define WARM_SHARE 0.05

static const char *const colors[] = {
    [CELL_BOLD] = "\033[1m",
    [CELL_FAINT] = "\033[2m",
    [CELL_WARM] = "\033[33m",
    [CELL_HOT] = "\033[1;31m",
};

static uint32_t count_characters(const char *text)
{
    uint32_t count = 0;
    for (; *text; text++)
        count += (*text & 0xc0) != 0x80;
    return count;
}

void table_cell(struct table *table, unsigned style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = alloc_vformat(format, arguments);
    va_end(arguments);
    AUTO_BUFFER struct buffer safe = {0};
    text_append_printable(&safe, text, strlen(text));
    const char *kept = arena_string(&table->text, buffer_text(&safe));
    VEC_PUSH(&table->cells, (struct cell){kept, count_characters(kept), style});
}

void table_skip(struct table *table, size_t cells)
{
    while (cells--)
        VEC_PUSH(&table->cells, (struct cell){.text = ""});
}

void table_end_row(struct table *table)
{
    VEC_PUSH(&table->cells, (struct cell){0});
}

void table_share(struct table *table, const struct tally *part, const struct tally *whole)
{
    if (!part->samples) {
        table_skip(table, SHARE_CELLS);
        return;
    }
    double share = sampling_share(part, whole), margin = sampling_share_margin(part, whole);
    /* A share that is within its own sampling error is never highlighted, however large it is. */
    unsigned color = share <= margin       ? CELL_FAINT
                     : share >= HOT_SHARE  ? CELL_HOT
                     : share >= WARM_SHARE ? CELL_WARM
                                           : CELL_PLAIN;
    table_cell(table, color | CELL_RIGHT, "%.2f%%", 100 * share);
    table_cell(table, CELL_FAINT | CELL_CLOSE, "±%.2f", MAX_OF(100 * margin, 0.01));
}

void table_share_heading(struct table *table, const char *heading)
{
    table_cell(table, CELL_BOLD | CELL_RIGHT, "%s", heading);
    table_cell(table, CELL_CLOSE, "%s", "");
}

struct column {
    uint32_t width, gap;
};

typedef VEC(struct column) column_list;

static void measure(const struct table *table, column_list *columns)
{
    size_t index = 0;
    VEC_FOREACH(cell, &table->cells) {
        if (!cell->text) {
            index = 0;
            continue;
        }
        if (index == columns->count)
            VEC_PUSH(columns, (struct column){.gap = index ? 2 : 0});
        struct column *column = &columns->items[index++];
        if (!(cell->style & CELL_WIDE))
            column->width = MAX_OF(column->width, cell->columns);
        if (cell->style & CELL_CLOSE)
            column->gap = 1;
    }
}

void table_render(const struct table *table, bool color, struct buffer *out)
{
    AUTO_VEC column_list columns = {0};
    measure(table, &columns);
    size_t index = 0, edge = 0, written = 0;
    VEC_FOREACH(cell, &table->cells) {
        if (!cell->text || index == columns.count) {
            buffer_append_byte(out, '\n');
            index = edge = written = 0;
            continue;
        }
        const struct column *column = &columns.items[index++];
        size_t start = edge + (column->width || cell->columns ? column->gap : 0);
        edge = start + column->width;
        if (!cell->columns)
            continue;
        start = cell->style & CELL_RIGHT ? edge - cell->columns : start;
        start = MAX_OF(start, written ? written + 1 : 0);
        const char *code = color ? colors[cell->style & CELL_COLOR_MASK] : NULL;
        buffer_format(out, "%*s%s%s%s", (int)(start - written), "", code ? code : "", cell->text,
                      code ? "\033[m" : "");
        written = start + cell->columns;
    }
}

void table_deinit(struct table *table)
{
    VEC_FREE(&table->cells);
    arena_deinit(&table->text);
}
