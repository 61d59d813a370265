/* `report --by time`: the cost of each interval, and the processes and functions that caused it. */
#ifndef VIEWER_TERMINAL_REPORT_BY_TIME_H
#define VIEWER_TERMINAL_REPORT_BY_TIME_H

#include <stdio.h>

#include "base/error.h"
#include "formats/profile/frames.h"
#include "formats/profile/intervals.h"
#include "formats/profile/trust.h"

#define TIME_REPORT_MOST_ROWS 100000

enum cause_kind {
    CAUSE_PROCESS,
    CAUSE_FUNCTION, /* the innermost */
    CAUSE_KINDS
};

struct time_cause {
    const char *name;
    uint32_t row, kind; /* the key ends here */
    uint64_t weight;
};

enum coverage {
    RECORDED_NOT,
    RECORDED_PARTLY,
    RECORDED_WHOLLY
};

struct time_row {
    struct time_span span;
    struct tally tally;
    uint64_t recorded_ns;
    const struct time_cause *causes[CAUSE_KINDS]; /* heaviest first */
    size_t cause_counts[CAUSE_KINDS];
};

/* It points into the profile. */
struct time_report {
    const struct profile *profile;
    const struct event_description *event;
    struct trust trust;
    struct intervals intervals;
    uint64_t first_number; /* of the first row's interval */
    uint64_t zero_unix_ns; /* or 0 */
    struct tally whole;
    VEC(struct time_row) rows;
    VEC(struct time_cause) causes;
};

/* With an `interval_ns` of 0, takes the shortest round one that gives at most `most_rows`. The
 * profile must be named. The report needs time_report_deinit() even after an error. */
struct error *time_report_init(struct time_report *report, const struct profile *profile,
                               const struct profile_view *view, uint64_t interval_ns,
                               uint64_t most_rows) MUST_USE;
void time_report_deinit(struct time_report *report);

static inline enum coverage time_row_coverage(const struct time_report *report,
                                              const struct time_row *row)
{
    return row->recorded_ns >= report->intervals.length_ns ? RECORDED_WHOLLY
           : row->recorded_ns || row->tally.samples        ? RECORDED_PARTLY
                                                           : RECORDED_NOT;
}

void time_report_write_text(const struct time_report *report, bool color, FILE *out);
void time_report_write_json(const struct time_report *report, FILE *out);

#endif
