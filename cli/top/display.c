/* What `top` shows, on a thread of its own so that naming samples never delays taking them. */
#include "cli/top/display.h"

#include <errno.h>
#include <poll.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/thread.h"
#include "base/units.h"
#include "cli/support/messages.h"
#include "viewer/terminal/report/write.h"

#define WAIT_MS 20

static void write_heading(const struct display *display, const struct live_span *span,
                          const struct rows *rows, struct buffer *out)
{
    uint64_t duration_ns = rows->tree ? span->stacks_duration_ns : span->duration_ns;
    bool is_all = span == &display->live.all && duration_ns == span->duration_ns;
    buffer_format(out, "%s %s: %s", is_all ? "All" : "Last", units_duration(duration_ns).text,
                  rows->report->events.count ? "" : "no samples\n");
    report_write_totals(rows, &span->trust, out);
}

static void list_rows(const struct display *display, struct live_span *span, size_t max_rows,
                      struct rows *rows)
{
    span->report.options.max_rows = max_rows;
    span->report.options.by_total = display->by_total;
    rows_init(rows, &span->report);
}

static struct live_span *shown_span(struct display *display)
{
    return display->cumulative ? &display->live.all : &display->live.latest;
}

static struct error *print_span(struct display *display, struct live_span *span)
{
    AUTO_BUFFER struct buffer text = {0};
    AUTO_ROWS struct rows rows;
    list_rows(display, span, display->batch_rows, &rows);
    write_heading(display, span, &rows, &text);
    if (rows.list.count)
        report_write_table(&rows, message_use_color(stdout), &text);
    if (printf("%s\n", buffer_text(&text)) < 0 || fflush(stdout) != 0)
        return error_from_errno(errno, "cannot write standard output");
    return NULL;
}

static void write_screen(struct display *display, struct buffer *out)
{
    struct live_span *span = shown_span(display);
    AUTO_ROWS struct rows rows = {0};
    if (display->browser.root)
        browser_list_callers(&display->browser, &span->stacks, &rows);
    else
        list_rows(display, span, 0, &rows);
    write_heading(display, span, &rows, out);
    browser_write(&display->browser, &rows, screen_rows(&display->screen) - 1,
                  message_use_color(stdout), out);
}

static void draw(struct display *display)
{
    AUTO_BUFFER struct buffer text = {0};
    AUTO_BUFFER struct buffer footer = {0};
    if (display->live.all.duration_ns)
        write_screen(display, &text);
    else
        buffer_append_text(&text, "Sampling…");
    if (!display->browser.is_typing)
        buffer_format(&footer, "q quit   space %s   s sort by %s   c show %s   ",
                      display->paused ? "resume" : "pause", display->by_total ? "self" : "total",
                      display->cumulative ? "the latest" : "all so far");
    browser_write_keys(&display->browser, &footer);
    deferred_output_last_notice(&display->deferred, &footer);
    screen_draw(&display->screen, buffer_text(&text), buffer_text(&footer));
}

/* Returns whether to go on. */
static bool answer_key(struct display *display, int key)
{
    const cc_t *special = display->screen.original.c_cc;
    if (key == SCREEN_HUNG_UP || (key > 0 && (key == special[VINTR] || key == special[VQUIT])))
        return false;
    if (!browser_answer_key(&display->browser, key)) {
        if (key == 'q')
            return false;
        display->paused ^= key == ' ';
        display->by_total ^= key == 's';
        display->cumulative ^= key == 'c';
        display->live.holds_latest = display->paused;
    }
    if (key != SCREEN_NOTHING)
        draw(display);
    return true;
}

static struct error *show_until_the_end(struct display *display)
{
    while (!display->ended) {
        if (!display->full_screen)
            poll(NULL, 0, WAIT_MS);
        else if (!answer_key(display, screen_wait(&display->screen, WAIT_MS)))
            break;
        if (!atomic_exchange(&display->update_due, false))
            continue;
        TRY(live_report_update(&display->live));
        if (!display->full_screen)
            TRY(print_span(display, shown_span(display)));
        else if (!display->paused)
            draw(display);
        if (display->updates_left && !--display->updates_left)
            break;
    }
    return NULL;
}

static void *show(void *argument)
{
    struct display *display = argument;
    if (display->full_screen) {
        screen_enter(&display->screen);
        draw(display);
    }
    display->error = show_until_the_end(display);
    screen_leave(&display->screen);
    if (!display->ended)
        record_session_stop();
    return NULL;
}

static struct error *begin(struct record_observer *observer)
{
    struct display *display = CONTAINER_OF(observer, struct display, observer);
    TRY(live_report_open(&display->live, display->ring.path));
    /* The writer and we both have the file open. Removed now, it cannot be left behind by a kill.
     */
    scratch_recording_remove(&display->ring);
    return thread_start(&display->thread, show, display);
}

static bool tick(struct record_observer *observer, const struct record_result *so_far)
{
    (void)so_far;
    CONTAINER_OF(observer, struct display, observer)->update_due = true;
    return true;
}

static void end(struct record_observer *observer)
{
    struct display *display = CONTAINER_OF(observer, struct display, observer);
    display->ended = true;
    pthread_join(display->thread, NULL);
}

struct error *display_init(struct display *display, const struct input_options *options,
                           enum grouping grouping)
{
    display->observer.begin = begin;
    display->observer.tick = tick;
    display->observer.end = end;
    live_report_init(&display->live, options, grouping,
                     display->full_screen ? &display->deferred.notifier : &message_notifier);
    if (display->full_screen) {
        display->live.keeps_stacks = display->browser.has_callers =
            grouping <= BY_MODULE || grouping == BY_DATA;
        TRY(screen_init(&display->screen));
        TRY(deferred_output_init(&display->deferred));
    }
    return scratch_recording_init(&display->ring);
}

struct error *display_finish(struct display *display)
{
    TRY(TAKE(display->error));
    TRY(live_report_update(&display->live));
    deferred_output_release(&display->deferred);
    return print_span(display, &display->live.all);
}

void display_deinit(struct display *display)
{
    screen_deinit(&display->screen);
    browser_deinit(&display->browser);
    deferred_output_release(&display->deferred);
    scratch_recording_deinit(&display->ring);
    error_free(display->error);
    live_report_deinit(&display->live);
}
