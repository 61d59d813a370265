/* Columns of text for a terminal. Whatever goes into a cell comes out as plain text. */
#ifndef VIEWER_TERMINAL_TABLE_H
#define VIEWER_TERMINAL_TABLE_H

#include "base/arena.h"
#include "base/buffer.h"
#include "base/vec.h"
#include "viewer/statistics/sampling_error.h"

/* One of the colours, plus any of the flags. A cell is aligned to the left unless it says so. */
enum cell_style {
    CELL_PLAIN,
    CELL_BOLD,
    CELL_FAINT,
    CELL_WARM,
    CELL_HOT,
    CELL_COLOR_MASK = 7,
    CELL_RIGHT = 8,
    CELL_CLOSE = 16, /* one space before it, not two */
    CELL_WIDE = 32,  /* runs on over the empty cells after it, and widens no column */
};

struct cell {
    const char *text; /* NULL ends a row */
    uint32_t columns;
    unsigned style;
};

/* A zeroed one is empty. */
struct table {
    VEC(struct cell) cells;
    struct arena text;
};

void table_cell(struct table *table, unsigned style, const char *format, ...) PRINTF_LIKE(3, 4);
void table_skip(struct table *table, size_t cells);
void table_end_row(struct table *table);

/* Each fills SHARE_CELLS cells: a share and its sampling error, or their heading. */
#define SHARE_CELLS 2
void table_share(struct table *table, const struct tally *part, const struct tally *whole);
void table_share_heading(struct table *table, const char *heading);

void table_render(const struct table *table, bool color, struct buffer *out);
void table_deinit(struct table *table);

#define AUTO_TABLE CLEANUP(table_deinit)

#endif
