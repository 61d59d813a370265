/* A report's rows in the order that they are shown, and the ratios between its events. */
#ifndef VIEWER_TERMINAL_REPORT_ROWS_H
#define VIEWER_TERMINAL_REPORT_ROWS_H

#include "viewer/terminal/report/report.h"

struct row {
    const struct place *place;
    uint32_t costs; /* where its costs are, for rows_cost() */
    uint32_t depth;
    bool is_last;     /* of the rows below its parent */
    bool is_sole;     /* it has all of its parent's cost */
    double rank, tie; /* the shares that it is sorted by */
    uint64_t busy_ns; /* which goes before them, if it has states */
};

/* factor × numerator ÷ denominator, of two events of the report. */
struct ratio_column {
    size_t numerator, denominator;
    double factor;
    const char *heading, *meaning;
};

/* A tree's rows follow their parent's. They are valid while the report is not changed. */
struct rows {
    const struct report *report;
    VEC(struct row) list;
    VEC(struct ratio_column) ratios;
    size_t hidden; /* rows, or whole branches, that the limits left out */

    struct report_tree turned; /* the report's tree, begun at its root or turned over */
    const struct report_tree *tree;
    struct arena text;
};

void rows_init(struct rows *rows, const struct report *report);
void rows_deinit(struct rows *rows);

#define AUTO_ROWS CLEANUP(rows_deinit)

const struct cost *rows_cost(const struct rows *rows, const struct row *row, size_t event);

/* The ratio of what the row is ranked by, or of the whole if it is NULL, and its 95% margin.
 * False if there are too few samples to tell. */
bool rows_ratio(const struct rows *rows, const struct row *row, const struct ratio_column *column,
                double *value, double *margin);

#endif
