/* Follows a ring that is being written, and keeps a report of its latest samples and of all. */
#ifndef CLI_TOP_FOLLOWER_H
#define CLI_TOP_FOLLOWER_H

#include "cli/support/input.h"
#include "viewer/terminal/report/report.h"

struct followed_span {
    struct report report;
    struct trust trust;
    uint64_t duration_ns;
};

struct follower {
    const struct input_options *options;
    struct symbolizer *symbolizer; /* one throughout, so each binary is read once */
    int fd;
    struct followed_span latest, all;
    uint64_t received, read_at_ns;
};

void follower_init(struct follower *follower, const struct input_options *options,
                   enum grouping grouping, struct notifier *notifier);
struct error *follower_open(struct follower *follower, const char *path) MUST_USE;

/* Reads the samples that are new. They become `latest`, and are added to `all`. */
struct error *follower_update(struct follower *follower) MUST_USE;
void follower_deinit(struct follower *follower);

#endif
