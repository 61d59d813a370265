/* One run of `stat`: puts counters on the target, waits for its end, and reads them. */
#ifndef CLI_STAT_RUN_H
#define CLI_STAT_RUN_H

#include <signal.h>

#include "cli/stat/output.h"
#include "kernel-shim/linux/events/cpus.h"
#include "sampler/live/procfs.h"
#include "sampler/sim/simulation.h"

/* The target is `cpus`, or else `pids`, or else the command. With either of the first two, a
 * command only says how long to count. */
struct stat_job {
    struct event_list list;
    char *model; /* NULL unless the events are simulated; then `plan` has them too */
    struct sim_plan plan;
    cpu_list cpus;
    pid_list pids;
    char *const *command;              /* or NULL */
    uint64_t duration_ns, interval_ns; /* or 0 */
    bool json;
    const char *separator; /* of perf's -x, or NULL */
    FILE *out;
    sigset_t original_mask;
    bool interrupted; /* a signal asked us to stop, so no run follows */
};

/* Blocks the signals that stat_run() waits for. Called once, before it. */
void stat_take_signals(struct stat_job *job);

/* Adds one run to `results`, or prints its intervals. `status` becomes the command's. */
struct error *stat_run(struct stat_job *job, struct stat_results *results, int *status) MUST_USE;

#endif
