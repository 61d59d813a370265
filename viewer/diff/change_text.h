/* A comparison in words and as a table. */
#ifndef VIEWER_DIFF_CHANGE_TEXT_H
#define VIEWER_DIFF_CHANGE_TEXT_H

#include <stdio.h>

#include "base/buffer.h"
#include "base/units.h"
#include "viewer/diff/comparison.h"

/* One side of a change: events, or a percentage of the whole. */
struct units_text change_text_value(const struct comparison *comparison, double value);

/* "new", "gone", or the growth such as "+25.0%". */
struct units_text change_text_ratio(const struct change *change);

/* What a change must be beyond: "sampling noise", or "the spread between runs". */
const char *change_text_noise(const struct comparison *comparison);

/* Appends what a side lacks, and how a run of it ended badly. Returns whether there was any. */
bool change_text_caveats(const struct comparison *comparison, size_t layer, struct buffer *out);

/* Appends how the whole changed: "+300 ms (+25.0%), beyond sampling noise". */
void change_text_whole(const struct comparison *comparison, struct buffer *out);

/* The totals of both sides, their change, and how far to trust them. */
void change_text_write_totals(const struct comparison *comparison, FILE *out);

/* At most `limit` functions, or all for 0. */
void change_text_write_table(const struct comparison *comparison, size_t limit, bool color,
                             FILE *out);

/* What to say if the machine's speed may be all that changed; else NULL. */
const char *change_text_speed_note(const struct comparison *comparison);

#endif
