/* One run of `stat`: puts counters on the target, waits for its end, and reads them. */
#include "cli/stat/run.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/units.h"
#include "cli/record/launcher.h"
#include "cli/record/signals.h"
#include "cli/support/messages.h"
#include "sampler/live/exit_watch.h"

#define ATTACH_ATTEMPTS 8
#define EXIT_POLL_NS    (20 * NS_PER_MS)
#define TERM_GRACE_NS   (2 * NS_PER_SECOND)
#define NEVER           UINT64_MAX

struct run {
    struct stat_job *job;
    struct counter_set counters;
    struct simulation simulation;   /* in their place */
    uint64_t simulated[SIM_EVENTS]; /* as last read */
    VEC(struct exit_watch) watches; /* of the processes of -p */
    pid_t child;                    /* until it was waited for */
    int wait_status;
    bool left_out;
    struct rusage usage;
    uint64_t start_ns, last_read_ns;
};

static sigset_t awaited_signals(void)
{
    static const int signals[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGCHLD};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaddset(&set, signals[i]);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_IGN)
        sigdelset(&set, SIGHUP); /* under nohup */
    return set;
}

void stat_take_signals(struct stat_job *job)
{
    sigset_t set = awaited_signals();
    signal(SIGCHLD, SIG_DFL); /* if it is ignored, the kernel discards the command's status */
    signals_add_meant_for_others(&set);
    sigdelset(&set, SIGPIPE); /* which ends `stat -I | head` */
    sigprocmask(SIG_BLOCK, &set, &job->original_mask);
}

static int compare_pids(const void *a, const void *b)
{
    return COMPARE(*(const pid_t *)a, *(const pid_t *)b);
}

static struct error *list_threads(const pid_list *pids, pid_list *tids)
{
    VEC_FOREACH(pid, pids)
        TRY(procfs_list_threads(*pid, tids));
    VEC_SORT(tids, compare_pids);
    /* Two of the numbers may be threads of one process. */
    size_t kept = 0;
    VEC_FOREACH(tid, tids)
        if (!kept || tids->items[kept - 1] != *tid)
            tids->items[kept++] = *tid;
    tids->count = kept;
    return NULL;
}

/* Sets `newcomers` to the number of threads that were born meanwhile. */
static struct error *attach_once(struct run *run, size_t *newcomers)
{
    AUTO_VEC pid_list before = {0};
    AUTO_VEC pid_list after = {0};
    TRY(list_threads(&run->job->pids, &before));
    VEC_FOREACH(tid, &before) {
        struct error *error = counter_set_add(&run->counters, *tid, -1, false);
        if (error && error->errnum != ESRCH)
            return error;
        error_free(error);
    }
    TRY(list_threads(&run->job->pids, &after));
    *newcomers = 0;
    VEC_FOREACH(tid, &after)
        *newcomers += !bsearch(tid, before.items, before.count, sizeof *tid, compare_pids);
    return NULL;
}

/* A thread that was born during the attach may or may not have inherited counters. Giving it more
 * could count it twice, so begin again. */
static struct error *attach(struct run *run)
{
    VEC_FOREACH(pid, &run->job->pids) {
        VEC_PUSH(&run->watches, (struct exit_watch){0});
        exit_watch_init(&VEC_LAST(&run->watches), *pid);
    }
    size_t newcomers = 1;
    for (int attempt = 0; attempt < ATTACH_ATTEMPTS && newcomers; attempt++) {
        counter_set_deinit(&run->counters);
        TRY(attach_once(run, &newcomers));
    }
    if (newcomers)
        message("%zu threads were born during the attach and may not be counted", newcomers);
    return NULL;
}

static struct error *open_counters(struct run *run, pid_t child)
{
    const struct stat_job *job = run->job;
    if (job->model)
        return NULL;
    if (!job->cpus.count && !job->pids.count)
        return counter_set_add(&run->counters, child, -1, true);
    VEC_FOREACH(cpu, &job->cpus)
        TRY(counter_set_add(&run->counters, -1, *cpu, false));
    if (!job->cpus.count)
        TRY(attach(run));
    counter_set_enable(&run->counters);
    return NULL;
}

static struct error *hold_command(struct run *run, struct launcher *launcher, const char *program)
{
    const struct stat_job *job = run->job;
    struct route_child child = {0};
    if (job->model) {
        TRY(simulation_init(&run->simulation, &job->plan, job->command, program));
        simulation_prepare_child(&run->simulation, &child);
    }
    struct error *error =
        launcher_hold(launcher, &(struct launch_options){.command = job->command,
                                                         .program = program,
                                                         .child = &child,
                                                         .signal_mask = &job->original_mask});
    VEC_FREE(&child.runner);
    return error;
}

static struct error *start(struct run *run, int *status)
{
    const struct stat_job *job = run->job;
    AUTO_LAUNCHER struct launcher launcher = {0};
    AUTO_FREE char *program = NULL;
    if (job->command) {
        TRY(launcher_find_program(job->command[0], &program, status));
        TRY(hold_command(run, &launcher, program));
    }
    TRY(open_counters(run, launcher.pid));

    run->start_ns = run->last_read_ns = units_now_ns();
    if (job->command)
        TRY(launcher_release(&launcher, status));
    run->child = launcher.pid;
    return NULL;
}

static bool reap(struct run *run)
{
    if (wait4(run->child, &run->wait_status, WNOHANG, &run->usage) == 0)
        return false;
    run->child = 0;
    return true;
}

static bool target_has_ended(struct run *run)
{
    if (run->child)
        return reap(run);
    VEC_FOREACH(watch, &run->watches)
        if (!exit_watch_has_ended(watch))
            return false;
    return run->watches.count;
}

/* Returns whether the run is over: false means that `deadline_ns` came first. */
static bool wait_until(struct run *run, uint64_t deadline_ns)
{
    sigset_t signals = awaited_signals();
    for (uint64_t now; !target_has_ended(run);) {
        if ((now = units_now_ns()) >= deadline_ns)
            return false;
        uint64_t pause = MIN_OF(deadline_ns - now, run->child ? NS_PER_SECOND : EXIT_POLL_NS);
        siginfo_t info;
        int signal = sigtimedwait(&signals, &info,
                                  &(struct timespec){pause / NS_PER_SECOND, pause % NS_PER_SECOND});
        if (signal < 0 || signal == SIGCHLD)
            continue;
        run->job->interrupted = true;
        if (!run->child)
            break;
        /* What a terminal sends has reached the command already. */
        if (info.si_code != SI_KERNEL)
            kill(run->child, signal);
    }
    return true;
}

static void read_simulated(struct run *run, struct event_count *counts)
{
    for (size_t i = 0; i < run->job->plan.event_count; i++) {
        uint64_t total = simulation_count(&run->simulation, i);
        counts[i] =
            (struct event_count){.value = (double)(total - run->simulated[i]), .covered = 1};
        run->simulated[i] = total;
    }
}

static void read_counters(struct run *run, struct stat_results *results)
{
    AUTO_FREE struct event_count *counts =
        alloc_zeroed(run->job->list.events.count, sizeof *counts);
    uint64_t now = units_now_ns();
    if (run->job->model)
        read_simulated(run, counts);
    else
        counter_set_read(&run->counters, counts);
    stat_results_add(results, counts, now - run->last_read_ns);
    run->last_read_ns = now;
}

static void print_interval(struct run *run)
{
    AUTO_STAT_RESULTS struct stat_results interval;
    stat_results_init(&interval, &run->job->list, run->job->model);
    read_counters(run, &interval);
    double seconds = (double)(run->last_read_ns - run->start_ns) / NS_PER_SECOND;
    if (run->job->separator)
        stat_print_fields(&interval, seconds, run->job->separator, run->job->out);
    else
        (run->job->json ? stat_print_json : stat_print_interval)(&interval, seconds, run->job->out);
    fflush(run->job->out);
}

static void count_to_the_end(struct run *run, struct stat_results *results)
{
    const struct stat_job *job = run->job;
    uint64_t end = job->duration_ns ? run->start_ns + job->duration_ns : NEVER;
    for (uint64_t next = run->start_ns; job->interval_ns && !ferror(job->out);) {
        next = MAX_OF(next + job->interval_ns, run->last_read_ns);
        bool over = wait_until(run, MIN_OF(next, end));
        print_interval(run);
        if (over || next >= end)
            return;
    }
    if (!job->interval_ns) {
        wait_until(run, end);
        /* A run that was cut short would drag down the mean of whole ones. */
        run->left_out = job->interrupted && results->elapsed_ns.count;
        if (!run->left_out)
            read_counters(run, results);
    }
}

static double timeval_ns(struct timeval time)
{
    return (double)time.tv_sec * NS_PER_SECOND + (double)time.tv_usec * 1000;
}

static void end_command(struct run *run)
{
    kill(run->child, SIGTERM);
    if (wait_until(run, units_now_ns() + TERM_GRACE_NS))
        return;
    message("the command ignores SIGTERM, and runs on as process %d", run->child);
    run->job->interrupted = true;
}

static void run_deinit(struct run *run)
{
    counter_set_deinit(&run->counters);
    simulation_deinit(&run->simulation);
    VEC_FOREACH(watch, &run->watches)
        exit_watch_deinit(watch);
    VEC_FREE(&run->watches);
}

struct error *stat_run(struct stat_job *job, struct stat_results *results, int *status)
{
    CLEANUP(run_deinit) struct run run = {.job = job, .counters.list = &job->list};
    TRY(start(&run, status));
    count_to_the_end(&run, results);
    if (job->model)
        simulation_tell_troubles(&run.simulation, &message_notifier);
    if (!job->command)
        return NULL;
    if (run.child) {
        end_command(&run);
        return NULL;
    }
    *status = launcher_exit_status(run.wait_status);
    if (!job->cpus.count && !job->pids.count && !run.left_out) {
        series_add(&results->user_ns, timeval_ns(run.usage.ru_utime));
        series_add(&results->system_ns, timeval_ns(run.usage.ru_stime));
    }
    return NULL;
}
