/* What `stat` has counted, and its forms: a table, JSON, and a row for each interval. */
#ifndef CLI_STAT_OUTPUT_H
#define CLI_STAT_OUTPUT_H

#include <stdio.h>

#include "base/notifier.h"
#include "kernel-shim/linux/events/counters.h"

/* A running mean and variance, by Welford's method. A zeroed one is empty. */
struct series {
    uint64_t count;
    double mean, squared_deviations;
};

void series_add(struct series *series, double value);

struct stat_results {
    const struct event_list *list;
    const char *model;     /* the caches, if the events were simulated; or NULL */
    struct series *values; /* for each event, over the runs in which it was counted */
    double *covered;       /* for each event, the least of any run */
    struct series elapsed_ns, user_ns, system_ns;
};

void stat_results_init(struct stat_results *results, const struct event_list *list,
                       const char *model);
void stat_results_add(struct stat_results *results, const struct event_count *counts,
                      uint64_t elapsed_ns);
void stat_results_deinit(struct stat_results *results);

#define AUTO_STAT_RESULTS CLEANUP(stat_results_deinit)

void stat_print_table(const struct stat_results *results, const char *target, FILE *out);

/* `seconds` is the time at the interval's end. */
void stat_print_interval(const struct stat_results *results, double seconds, FILE *out);

/* One line. `seconds` is as above, or negative for a whole run. */
void stat_print_json(const struct stat_results *results, double seconds, FILE *out);

/* A line for each event, with the fields of perf stat -x. `seconds` is as for JSON. */
void stat_print_fields(const struct stat_results *results, double seconds, const char *separator,
                       FILE *out);

/* JSON has room only for counts, so this says which of them are estimates. */
void stat_notice_estimates(const struct stat_results *results, struct notifier *notifier);

#endif
