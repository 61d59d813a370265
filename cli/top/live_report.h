/* Two reports of a ring that is being written: of its latest samples, and of all so far. */
#ifndef CLI_TOP_LIVE_REPORT_H
#define CLI_TOP_LIVE_REPORT_H

#include "cli/support/input.h"
#include "formats/ring/follower.h"
#include "viewer/terminal/report/report.h"

struct live_span {
    struct report report;
    struct trust trust;
    uint64_t duration_ns;
    /* The same samples with their stacks, if those are kept. When it has grown too large it begins
     * again, so it may be of a shorter time. */
    struct report stacks;
    uint64_t stacks_duration_ns;
};

struct live_report {
    const struct input_options *options;
    struct symbolizer *symbolizer;  /* one throughout, so each binary is read once */
    struct ring_follower *follower; /* NULL until the ring is opened */
    struct stack_rules rules;
    struct live_span latest, all;
    bool keeps_stacks;
    bool holds_latest; /* it stays as it is, while `all` goes on */
    uint64_t read_at_ns;
};

void live_report_init(struct live_report *live, const struct input_options *options,
                      enum grouping grouping, struct notifier *notifier);
struct error *live_report_open(struct live_report *live, const char *path) MUST_USE;

/* Reads the samples that are new. They become `latest`, and are added to `all`. */
struct error *live_report_update(struct live_report *live) MUST_USE;
void live_report_deinit(struct live_report *live);

#endif
