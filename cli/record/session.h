/* One recording from start to end, for `record` and for the commands that record and then show. */
#ifndef CLI_RECORD_SESSION_H
#define CLI_RECORD_SESSION_H

#include <limits.h>

#include "base/notifier.h"
#include "cli/record/options.h"
#include "cli/record/runtimes/advice.h"
#include "cli/record/snapshots.h"
#include "formats/profile/unsampled.h"
#include "formats/ring/writer.h"

struct record_result {
    /* The command's; 0 if --duration or an observer ended it, or there was none. After an error:
     * 127, 126, or 0 if the failure was ours. Of several runs, the last that is not 0. */
    int status;
    char output[PATH_MAX]; /* the job's, unless the file was moved or replaced; "" if none was made
                            */
    struct ring_statistics statistics;
    uint64_t lost, wall_ns, cpu_ns;
    uint64_t cached_bytes; /* added to the build-ID cache */

    /* For the closing words. */
    struct unsampled unsampled;
    bool mostly_waited, ended_in_delay, never_found, told_of_silence, has_crash;
    bool should_have_samples; /* it used CPU time, under a rate that adapts to any event */
    const char *loss_hint, *truncation_hint; /* or NULL */
    struct nameless_runtime nameless;
    enum runtime_start runtime_start;
    enum mshot_cut commonest_cut;
};

/* Embed it to keep state. Every member is optional. All are called on the thread that drains the
 * buffers, so samples are lost while one takes more than a few milliseconds: give longer work to
 * another thread, which may read the ring's file at any time. */
struct record_observer {
    /* The ring exists and the target runs. Signals are blocked by now, also for new threads. */
    struct error *(*begin)(struct record_observer *self);

    /* Called every `interval_ns`, with the ring's file up to date. False ends the recording. */
    bool (*tick)(struct record_observer *self, const struct record_result *so_far);
    uint64_t interval_ns;

    /* After a begin() that succeeded, whatever else failed: once the ring is closed. */
    void (*end)(struct record_observer *self);
};

struct record_job {
    const struct record_options *options;
    char *const *command;        /* or NULL */
    struct option_list firmware; /* the ELF files, for --gdb */
    const char *output;
    bool appends; /* to the recording at `output` */
    struct snapshot_options snapshots;
    bool output_is_disposable;        /* the observer removes it, once it has it open */
    struct record_observer *observer; /* or NULL */
    struct notifier *notifier;        /* NULL prints the notices */
    const int *streams;               /* three descriptors for the command's; NULL leaves ours */
};

/* Records until the target ends, the time is up, or a signal or the observer stops it; with -r,
 * that many times. Meanwhile it takes SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR2 and SIGCHLD for
 * itself. The signals of signals_add_meant_for_others() stay blocked afterwards. */
struct error *record_session_run(const struct record_job *job,
                                 struct record_result *result) MUST_USE;

/* Ends the running session as --duration does. May be called from any thread or signal handler. */
void record_session_stop(void);

/* Completes and frees `ring`, puts its path and statistics into `result`, and tells `observer`,
 * which is NULL unless it has begun. */
struct error *record_finish_ring(struct ring_writer *ring, struct record_observer *observer,
                                 struct record_result *result) MUST_USE;

/* Prints the closing line: samples, size, lost and truncated, then `next` (the command to run
 * next) unless it is NULL. */
void record_print_summary(const struct record_result *result, const char *output, const char *next);

#endif
