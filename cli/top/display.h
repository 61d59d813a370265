/* What `top` shows, on a thread of its own so that naming samples never delays taking them. */
#ifndef CLI_TOP_DISPLAY_H
#define CLI_TOP_DISPLAY_H

#include "cli/record/scratch.h"
#include "cli/record/session.h"
#include "cli/top/browser.h"
#include "cli/top/deferred_output.h"
#include "cli/top/live_report.h"
#include "cli/top/screen.h"

/* Zero it, call display_init(), and give `observer` to the recording. */
struct display {
    struct record_observer observer;
    struct live_report live;
    struct screen screen;
    struct browser browser;
    struct deferred_output deferred;
    bool full_screen; /* else each update is printed below the last */
    bool cumulative, by_total, paused;
    size_t batch_rows;
    uint64_t updates_left; /* 0: no limit */
    struct scratch_recording ring;

    pthread_t thread;
    atomic_bool update_due, ended;
    struct error *error; /* that stopped the thread */
};

/* Set `full_screen` and what follows it, up to `updates_left`, and `observer.interval_ns` first. */
struct error *display_init(struct display *display, const struct input_options *options,
                           enum grouping grouping) MUST_USE;

/* After the recording: prints what was held back, and the table of the whole run. */
struct error *display_finish(struct display *display) MUST_USE;

/* Needed after display_init(), even if that failed. */
void display_deinit(struct display *display);

#endif
