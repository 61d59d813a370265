/* A report as text and as JSON. */
#ifndef VIEWER_TERMINAL_REPORT_WRITE_H
#define VIEWER_TERMINAL_REPORT_WRITE_H

#include <stdio.h>

#include "viewer/terminal/report/rows.h"

/* Appends a line for each event and ratio, with its whole, and one for what was lost. */
void report_write_totals(const struct rows *rows, const struct trust *trust, struct buffer *out);

/* Appends the headings and the rows. */
void report_write_table(const struct rows *rows, bool color, struct buffer *out);

void report_write_json(const struct rows *rows, const struct trust *trust, FILE *out);

/* " of cycles: 1,234 events", or a duration for a clock. It follows a count of samples. */
void report_write_amount(const char *event, bool is_time, uint64_t weight, struct buffer *out);

#endif
