/* One recording from start to end. */
#include "cli/record/session.h"

#include <poll.h>
#include <stdatomic.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/signals.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/record/board.h"
#include "cli/record/brief_lives.h"
#include "cli/record/left_out.h"
#include "cli/record/naming.h"
#include "cli/record/notices.h"
#include "cli/record/priority.h"
#include "cli/record/runtimes/litter.h"
#include "cli/record/runtimes/variables.h"
#include "cli/record/service.h"
#include "cli/record/signals.h"
#include "cli/record/usage.h"
#include "cli/record/watched_symbols.h"
#include "cli/support/messages.h"
#include "formats/elf/cache.h"
#include "sampler/assembler/assembler.h"
#include "sampler/live/activity.h"
#include "sampler/live/target.h"
#include "sampler/wall/plan.h"
#include "symbolizer/search/search.h"

#define NEVER UINT64_MAX

/* How long a command that was told to end is still recorded, or after --duration waited for. */
#define LAST_SAMPLES_NS NS_PER_SECOND
#define PATIENCE_NS     (5 * NS_PER_SECOND)

#define NO_DESCRIPTORS                                                                             \
    "some binaries could not be opened, since too many files were open: stacks through them "      \
    "are truncated or have no names\n  raise the limit on open files (ulimit -n)"

#define CHECK_INTERVAL_NS    (20 * NS_PER_MS)
#define FLUSH_INTERVAL_NS    NS_PER_SECOND
#define SHORTEST_IDLE_RUN_NS (100 * NS_PER_MS)
#define CALENDAR_JUMP_NS     (500 * NS_PER_MS)
#define LONGEST_WAIT_MS      50

/* What lasts through all the runs of a recording. */
struct recording {
    struct session_signals signals;
    struct new_notices notices;
    struct ring_writer *ring; /* from the first run's start until it is closed */
    uint32_t runs_begun;
    bool is_observed;
    bool was_asked_to_end;
    unsigned snapshots;
    struct snapshot_triggers triggers;
    struct runtime_census census;
    uint64_t lost, wall_ns, cpu_ns; /* of the runs that have ended */
};

/* One run. Times count from its start. */
struct session {
    const struct record_job *job;
    struct record_result *result;
    struct recording *recording;
    struct notifier *notifier;

    struct route_request request;
    char *program;
    struct route *route;
    struct targets targets;
    struct service service;
    struct left_out left_out;
    struct activity activity;
    struct usage_meter usage;
    struct live_target machine;
    struct unwinder *unwinder;
    struct assembler *assembler;
    struct litter litter;

    uint64_t zero_ns;
    int64_t calendar_offset_ns, calendar_shift_ns; /* from our clock at the start, and since */
    uint64_t enable_at, stop_at, check_at, flush_at, tick_at;
    bool told_to_end;    /* by a signal, which was passed on */
    bool cut_short;      /* by --duration or record_session_stop() */
    bool was_waited_for; /* it got SIGTERM, and the time to end */
};

static atomic_bool stop_wanted;

void record_session_stop(void)
{
    stop_wanted = true;
}

static uint64_t now(const struct session *session)
{
    return units_now_ns() - session->zero_ns;
}

static uint64_t later(uint64_t time_ns, uint64_t interval_ns)
{
    return interval_ns && interval_ns < NEVER - time_ns ? time_ns + interval_ns : NEVER;
}

static struct error *resolve_symbols(struct route_request *request)
{
    struct watched_target target = {
        &request->pids, request->whole_machine ? NULL : request->command, request->notifier};
    char *resolved = NULL;
    TRY(request->events ? watched_symbols_resolve(request->events, &target, &resolved) : NULL);
    free((char *)request->events);
    request->events = resolved;
    return NULL;
}

static struct error *choose_route(struct session *session)
{
    const struct record_job *job = session->job;
    TRY(record_request_init(&session->request, job->options, job->command));
    if (job->command)
        TRY(launcher_find_program(job->command[0], &session->program, &session->result->status));
    session->request.program = session->program;
    session->request.notifier = session->notifier;
    session->request.watches_all_ends = session->recording->triggers.on_crash;
    TRY(resolve_symbols(&session->request));
    TRY(service_init(&session->service, job->options, &session->request));
    return route_choose(job->options->via, &session->request, &session->route);
}

static struct error *hold_command(struct session *session)
{
    struct route *route = session->route;
    struct route_child child = {0};
    struct launch_options options = {session->job->command, session->program, &child,
                                     &session->recording->signals.earlier_mask,
                                     session->job->streams};
    struct error *error =
        route->class->prepare_child ? route->class->prepare_child(route, &child) : NULL;
    CLEANUP(runtime_variables_deinit) struct runtime_variables variables = {0};
    if (session->job->options->runtimes) {
        runtime_variables_init(&variables);
        litter_init(&session->litter, variables.switched_on, session->job->command);
    }
    VEC_FOREACH(assignment, &variables.assignments)
        VEC_PUSH(&child.environment, *assignment);
    if (!error)
        error = launcher_hold(&session->targets.command, &options);
    VEC_FREE(&child.environment);
    VEC_FREE(&child.descriptors);
    VEC_FREE(&child.runner);
    return error;
}

static struct error *open_ring(struct session *session)
{
    struct recording *recording = session->recording;
    const struct record_options *given = session->job->options;
    AUTO_FREE char *target = describe_target(&session->request, given);
    live_target_init(&session->machine, given->no_cache ? NULL : build_cache_new());
    if (given->no_command_lines)
        session->machine.target.command_line = NULL;
    session->machine.target.open_debug_frames = search_debug_frames;
    session->unwinder = unwinder_new(session->request.unwinder);
    struct assembler_options options = {
        .ring = {.path = session->job->output,
                 .appends = session->job->appends,
                 .is_disposable = session->job->output_is_disposable,
                 .notifier = recording->notices.next,
                 .capacity = given->ring.value,
                 .run = {.route = session->route->class->kind,
                         .command = target,
                         .number = given->repeats.value > 1 ? recording->runs_begun + 1 : 0},
                 .events = session->route->events,
                 .event_count = session->route->event_count},
        .data_addresses = session->request.data_addresses,
        .cpu_numbers = session->request.cpu_numbers,
        .target = &session->machine.target,
        .unwinder = session->unwinder,
        .notifier = session->notifier,
        .listener = given->runtimes ? &session->litter.listener : NULL,
        .census = &recording->census,
    };
    TRY(recording->ring ? ring_writer_next_run(recording->ring, &options.ring)
                        : ring_writer_open(&options.ring, &recording->ring));
    options.writer = recording->ring;
    TRY(assembler_open(&options, &session->assembler));
    session->zero_ns = assembler_zero_ns(session->assembler);
    session->calendar_offset_ns = (int64_t)(units_unix_ns() - units_now_ns());
    return NULL;
}

static struct error *enable(struct session *session)
{
    if (session->request.delayed || !route_request_follows_command(&session->request))
        TRY(session->route->class->enable(session->route));
    TRY(service_start(&session->service, session->route, session->assembler));
    usage_meter_start(&session->usage, &session->request, &session->targets);
    session->enable_at = NEVER;
    if (!session->told_to_end)
        session->stop_at = later(now(session), session->job->options->duration.value);
    return NULL;
}

/* After an error the command has not run. */
static struct error *begin(struct session *session)
{
    if (!session->recording->signals.taken)
        TRY(session_signals_init(&session->recording->signals));
    if (session->job->command)
        TRY(hold_command(session));
    TRY(open_ring(session));
    targets_attach(&session->targets,
                   session->request.tids.count ? &session->request.tids : &session->request.pids);
    left_out_init(&session->left_out, &session->request);
    VEC_FOREACH(pid, &session->request.pids)
        VEC_PUSH(&session->activity.roots, *pid);
    if (route_request_follows_command(&session->request))
        VEC_PUSH(&session->activity.roots, session->targets.command.pid);

    struct route_start start = {session->assembler, session->unwinder,
                                session->targets.command.pid};
    TRY(session->route->class->start(session->route, &start));
    uint64_t rate_hz = session->route->events[0].frequency_hz;
    if (!session->request.rate_given && rate_hz == session->request.frequency_hz &&
        rate_hz < EVENT_USUAL_FREQUENCY_HZ)
        notify(session->notifier,
               "sampling at %s Hz, the kernel's limit (kernel.perf_event_max_sample_rate)",
               units_count(rate_hz).text);
    enum mshot_route kind = session->route->class->kind;
    if (session->request.watches_all_ends && (kind == MSHOT_ROUTE_SIM || kind == MSHOT_ROUTE_PROC))
        notify(session->notifier,
               "--via %s does not learn how children end, so their crashes cause no snapshot",
               session->route->class->name);
    priority_ask_for_prompt_wakeups();
    session->stop_at = NEVER;
    session->enable_at = later(now(session), session->job->options->delay.value);
    if (!session->request.delayed)
        TRY(enable(session));
    if (session->job->command) {
        TRY(launcher_release(&session->targets.command, &session->result->status));
        session->targets.command_runs = true;
    }
    session->recording->runs_begun++;
    ring_writer_keep(assembler_ring(session->assembler));
    return NULL;
}

static uint64_t lost_samples(const struct session *session)
{
    return session->recording->lost + assembler_books(session->assembler)->losses.samples;
}

static struct error *update_result(struct session *session, uint64_t wall_ns)
{
    struct record_result *result = session->result;
    if (route_request_follows_command(&session->request))
        TRY(assembler_take(session->assembler,
                           &(struct source_event){
                               SOURCE_CPU_TIME, .cpu_ns = session->targets.command_usage.cpu_ns}));
    assembler_set_wall_time(session->assembler, wall_ns);
    result->wall_ns = session->recording->wall_ns + wall_ns;
    result->statistics = ring_writer_statistics(assembler_ring(session->assembler));
    result->lost = lost_samples(session);
    result->cpu_ns = session->recording->cpu_ns + assembler_books(session->assembler)->cpu_ns;
    return NULL;
}

static struct error *flush(struct session *session)
{
    session->flush_at = later(now(session), FLUSH_INTERVAL_NS);
    if (session->route->class->kind == MSHOT_ROUTE_SIGNAL)
        TRY(usage_meter_report(&session->usage, session->assembler));
    TRY(update_result(session, now(session)));
    return ring_writer_flush(assembler_ring(session->assembler));
}

struct draining {
    struct ring_urgent_work urgent;
    struct route *route;
    struct error *error;
};

static void drain_meanwhile(struct ring_urgent_work *urgent)
{
    struct draining *draining = CONTAINER_OF(urgent, struct draining, urgent);
    if (!draining->error)
        draining->error = draining->route->class->drain(draining->route);
}

/* A snapshot that fails is no reason to end the recording. `reason` is NULL if the user asked. */
static struct error *write_snapshot(struct session *session, const char *reason, bool may_drain)
{
    struct draining draining = {{drain_meanwhile}, session->route, NULL};
    AUTO_FREE char *path = next_snapshot_path(session->job->output, &session->recording->snapshots);
    struct error *error = flush(session);
    if (!error)
        error = ring_writer_snapshot(assembler_ring(session->assembler), path,
                                     reason ? SNAPSHOT_RECENT_BYTES : UINT64_MAX,
                                     may_drain ? &draining.urgent : NULL);
    if (error)
        notify(session->notifier, "no snapshot was written: %s", error->message);
    else
        notify(session->recording->notices.next, "wrote the snapshot %s%s%s", path,
               reason ? ": " : "", reason ? reason : "");
    error_free(error);
    return draining.error;
}

static struct error *check_triggers(struct session *session, bool is_last)
{
    struct recording *recording = session->recording;
    AUTO_FREE char *reason = snapshot_triggers_check(&recording->triggers, session->assembler,
                                                     recording->notices.next, is_last);
    if (!reason)
        return NULL;
    AUTO_FREE char *note = alloc_format("a snapshot was due: %s", reason);
    TRY(ring_writer_add_moment(
        recording->ring, &(struct ring_moment){MSHOT_RECORD_NOTE, now(session), .text = note}));
    return write_snapshot(session, reason, !is_last);
}

/* A command decides for itself what Ctrl-C means, and is recorded for as long as it lives. */
static void answer_request_to_end(struct session *session, int signal, bool from_terminal)
{
    session->recording->was_asked_to_end = true;
    if (from_terminal)
        sigaddset(&session->targets.sent, signal);
    else
        targets_signal_command(&session->targets, signal);
    if (!session->targets.command_runs) {
        session->stop_at = 0;
    } else if (signal == SIGTERM || signal == SIGHUP) {
        session->told_to_end = true;
        session->stop_at = MIN_OF(session->stop_at, later(now(session), LAST_SAMPLES_NS));
    }
}

static struct error *answer_signals(struct session *session)
{
    bool from_terminal;
    for (int signal;
         (signal = session_signals_next(&session->recording->signals, &from_terminal));) {
        if (signal == SIGCHLD)
            TRY(targets_check_command(&session->targets, session->assembler));
        else if (signal == SIGUSR2 && session->assembler)
            TRY(write_snapshot(session, NULL, true));
        else if (signal == SIGINT || signal == SIGQUIT || signal == SIGTERM || signal == SIGHUP)
            answer_request_to_end(session, signal, from_terminal);
    }
    return NULL;
}

/* Returns whether a signal is pending. */
static bool wait_for_work(struct session *session)
{
    uint64_t wake_at = MIN_OF(MIN_OF(session->enable_at, session->stop_at), session->tick_at);
    uint64_t time_ns = now(session);
    uint64_t wait_ns =
        MIN_OF(wake_at - MIN_OF(wake_at, time_ns), service_patience_ns(&session->service));
    uint64_t wait_ms = wait_ns ? (wait_ns - 1) / NS_PER_MS + 1 : 0;
    const struct route *route = session->route;
    wait_ms = MIN_OF(wait_ms, route->drain_interval_ms);
    /* An observer that ticks may also call record_session_stop() from a thread of its own. */
    if (session->tick_at != NEVER)
        wait_ms = MIN_OF(wait_ms, LONGEST_WAIT_MS);
    struct pollfd fds[] = {{session->recording->signals.fd, POLLIN, 0},
                           {targets_fd(&session->targets), POLLIN, 0},
                           {route->fd, POLLIN, 0},
                           {route->is_idle ? route->idle_fd : -1, POLLIN, 0}};
    if (poll(fds, COUNT_OF(fds), (int)wait_ms) > 0 && fds[1].revents)
        session->check_at = 0;
    return fds[0].revents;
}

/* Our clock stands still while the machine sleeps, and the calendar may be set at any time. */
static struct error *follow_calendar(struct session *session)
{
    uint64_t before_ns = units_now_ns(), unix_ns = units_unix_ns();
    int64_t shift_ns = (int64_t)(unix_ns - before_ns) - session->calendar_offset_ns;
    uint64_t doubt_ns = units_now_ns() - before_ns;
    if ((uint64_t)llabs(shift_ns - session->calendar_shift_ns) < CALENDAR_JUMP_NS + doubt_ns)
        return NULL;
    session->calendar_shift_ns = shift_ns;
    return ring_writer_shift_calendar(session->recording->ring, shift_ns);
}

static struct error *tick(struct session *session)
{
    struct record_observer *observer = session->job->observer;
    TRY(flush(session));
    if (!observer->tick(observer, session->result))
        record_session_stop();
    while (session->tick_at <= now(session))
        session->tick_at = later(session->tick_at, observer->interval_ns);
    return NULL;
}

static struct error *do_what_is_due(struct session *session)
{
    uint64_t time_ns = now(session);
    if (time_ns >= session->enable_at)
        TRY(enable(session));
    if (time_ns >= session->check_at) {
        session->check_at = targets_fd(&session->targets) < 0 ? time_ns + CHECK_INTERVAL_NS : NEVER;
        TRY(targets_check_attached(&session->targets, session->assembler));
    }
    TRY(service_follow(&session->service));
    TRY(left_out_check(&session->left_out, session->assembler, false));
    TRY(check_triggers(session, false));
    if (!wall_is_among(session->request.events))
        activity_look(&session->activity, time_ns);
    if (time_ns >= session->flush_at || lost_samples(session) != session->result->lost)
        TRY(flush(session));
    return time_ns >= session->tick_at ? tick(session) : NULL;
}

static struct error *record(struct session *session)
{
    const struct record_observer *observer = session->job->observer;
    session->flush_at = FLUSH_INTERVAL_NS;
    session->tick_at = later(now(session), observer && observer->tick ? observer->interval_ns : 0);
    while (!targets_have_ended(&session->targets)) {
        if (stop_wanted || now(session) >= session->stop_at) {
            session->cut_short = !session->told_to_end;
            break;
        }
        bool signalled = wait_for_work(session);
        TRY(follow_calendar(session));
        TRY(session->route->class->drain(session->route));
        TRY(ring_writer_flush(session->recording->ring));
        if (signalled)
            TRY(answer_signals(session));
        TRY(do_what_is_due(session));
    }
    return NULL;
}

static void add_balance(struct session *session)
{
    struct record_result *result = session->result;
    const struct books *books = assembler_books(session->assembler);
    if (!books->balance.used)
        return;
    struct balance sum = result->unsampled.balance;
    balance_add(&sum, &books->balance);
    result->unsampled =
        unsampled_of(&sum, &session->route->events[sum.event],
                     ring_writer_statistics(assembler_ring(session->assembler)).samples);
}

/* Time in the queue for a CPU does not count: that is a busy machine, not an idle program. */
static bool mostly_waited(struct session *session)
{
    uint64_t cpu_ns = session->result->cpu_ns - session->recording->cpu_ns;
    uint64_t wall_ns = session->result->wall_ns - session->recording->wall_ns;
    targets_read_queued_time(&session->targets);
    return cpu_ns && session->activity.roots.count && wall_ns >= SHORTEST_IDLE_RUN_NS &&
           2 * (cpu_ns + session->targets.command_queued_ns) < wall_ns &&
           2 * session->activity.runnable_ns <= session->activity.looked_ns;
}

/* Returns whether it has ended. The run is over, so nothing here can fail. */
static bool wait_for_command(struct session *session, uint64_t patience_ns)
{
    uint64_t until = later(now(session), patience_ns);
    error_free(targets_check_command(&session->targets, NULL));
    while (session->targets.command_runs && now(session) < until) {
        poll(&(struct pollfd){session->recording->signals.fd, POLLIN, 0}, 1, LONGEST_WAIT_MS);
        error_free(answer_signals(session));
    }
    return !session->targets.command_runs;
}

/* Once only. Returns whether it has ended. */
static bool terminate_command(struct session *session)
{
    if (session->was_waited_for)
        return wait_for_command(session, 1);
    session->was_waited_for = true;
    if (session->cut_short)
        targets_signal_command(&session->targets, SIGTERM);
    return wait_for_command(session, PATIENCE_NS);
}

/* A JVM names its code when it ends, and others flush their names then. */
static struct error *close_assembler(struct session *session)
{
    struct assembler *assembler = TAKE(session->assembler);
    if ((session->cut_short || session->told_to_end) && assembler_awaits_names(assembler))
        terminate_command(session);
    struct error *error = assembler_close(assembler, NULL);
    struct record_result *result = session->result;
    result->nameless = runtime_census_hottest(&session->recording->census);
    result->runtime_start = session->job->options->runtimes ? STARTED_WITH_RUNTIMES
                            : route_request_follows_command(&session->request) ? STARTED_PLAINLY
                                                                               : STARTED_BY_ANOTHER;
    return error;
}

static enum mshot_cut commonest_cut(const struct books *books)
{
    enum mshot_cut commonest = MSHOT_CUT_UNKNOWN;
    for (size_t cause = 0; cause < MSHOT_CUT_CAUSES; cause++)
        commonest = books->cuts[cause] > books->cuts[commonest] ? cause : commonest;
    return commonest;
}

static struct error *end_run(struct session *session)
{
    struct record_result *result = session->result;
    uint64_t wall_ns = now(session);
    usage_meter_read(&session->usage);
    struct error *error = session->route->class->stop(session->route);
    error_keep_first(&error, usage_meter_report_last(&session->usage, session->assembler));
    add_balance(session);
    error_keep_first(&error, brief_lives_tell(session->route, session->assembler));
    error_keep_first(&error, service_finish(&session->service));
    error_keep_first(&error, left_out_check(&session->left_out, session->assembler, true));
    result->has_crash |= assembler_books(session->assembler)->crashes > 0;
    result->never_found = service_was_never_found(&session->service);
    if (session->machine.lacked_descriptors)
        error_keep_first(&error, assembler_take(session->assembler,
                                                &(struct source_event){SOURCE_NOTE, units_now_ns(),
                                                                       .text = NO_DESCRIPTORS}));
    error_keep_first(&error, check_triggers(session, true));
    error_keep_first(&error, update_result(session, wall_ns));
    result->mostly_waited = !wall_is_among(session->request.events) && mostly_waited(session);
    result->ended_in_delay = session->enable_at != NEVER;
    result->told_of_silence = session->route->told_of_silence || session->left_out.has_told;
    result->should_have_samples =
        result->cpu_ns >= SHORTEST_IDLE_RUN_NS && !session->route->events[0].period;
    result->loss_hint = session->route->loss_hint;
    result->truncation_hint = session->route->truncation_hint;
    result->commonest_cut = commonest_cut(assembler_books(session->assembler));
    error_keep_first(&error, close_assembler(session));
    session->recording->lost = result->lost;
    session->recording->wall_ns = result->wall_ns;
    session->recording->cpu_ns = result->cpu_ns;
    return error;
}

struct error *record_finish_ring(struct ring_writer *ring, struct record_observer *observer,
                                 struct record_result *result)
{
    struct error *error = ring_writer_finish(ring);
    result->statistics = ring_writer_statistics(ring);
    snprintf(result->output, sizeof result->output, "%s", ring_writer_path(ring));
    ring_writer_abandon(ring);
    if (observer && observer->end)
        observer->end(observer);
    return error;
}

static struct error *close_ring(struct recording *recording, const struct record_job *job,
                                struct record_result *result)
{
    struct ring_writer *ring = TAKE(recording->ring);
    if (ring && !recording->runs_begun)
        ring_writer_discard(TAKE(ring));
    if (!ring)
        return NULL;
    return record_finish_ring(ring, recording->is_observed ? job->observer : NULL, result);
}

static bool wants_another_run(const struct recording *recording, const struct record_job *job)
{
    return recording->runs_begun < job->options->repeats.value && !recording->was_asked_to_end &&
           !stop_wanted;
}

static void end_command(struct session *session, const struct error *failure)
{
    if (session->cut_short) {
        if (terminate_command(session))
            return;
        notify(session->notifier, "%s (process %d) got SIGTERM and is still running",
               session->job->command[0], session->targets.command.pid);
        session->recording->was_asked_to_end = true; /* It would disturb the next run. */
        return;
    }
    /* The command's work may be worth more than its profile, so our failure does not end it. */
    if (failure && !wait_for_command(session, LAST_SAMPLES_NS))
        notify(session->notifier, "recording has stopped, and %s runs on: %s",
               session->job->command[0], failure->message);
    wait_for_command(session, NEVER);
    /* Its shell would have said so, but sees only our status. */
    int signal = session->targets.command_signal;
    if (signal && !signal_is_routine(signal))
        notify(session->notifier, "%s was ended by %s", session->job->command[0],
               signal_name(signal).text);
    if (!failure && session->targets.command_status)
        session->result->status = session->targets.command_status;
}

static struct error *run(struct session *session)
{
    struct record_observer *observer = session->job->observer;
    TRY(choose_route(session));
    TRY(begin(session));

    struct recording *recording = session->recording;
    struct error *error =
        observer && observer->begin && !recording->is_observed ? observer->begin(observer) : NULL;
    recording->is_observed = observer && !error;
    if (error)
        session->cut_short = true;
    else
        error = record(session);
    error_keep_first(&error, end_run(session));
    /* The command may take long to end, and the recording is of use meanwhile. */
    if (error || !wants_another_run(recording, session->job))
        error_keep_first(&error, close_ring(recording, session->job, session->result));
    end_command(session, error);
    return error;
}

static void session_deinit(struct session *session)
{
    targets_deinit(&session->targets);
    service_deinit(&session->service);
    left_out_deinit(&session->left_out);
    activity_deinit(&session->activity);
    usage_meter_deinit(&session->usage);
    if (session->route)
        session->route->class->destroy(session->route);
    if (session->assembler)
        assembler_discard(session->assembler);
    priority_restore();
    litter_finish(&session->litter, session->notifier);
    unwinder_free(session->unwinder);
    session->result->cached_bytes += build_cache_free(session->machine.cache).bytes;
    record_request_deinit(&session->request);
    free(session->program);
}

struct error *record_session_run(const struct record_job *job, struct record_result *result)
{
    *result = (struct record_result){0};
    if (job->options->gdb)
        return record_board(job, result, &stop_wanted);
    struct notifier *notifier = job->notifier ? job->notifier : &message_notifier;
    struct recording recording = {0};
    TRY(snapshot_triggers_init(&recording.triggers, &job->snapshots, job->output, job->appends));
    new_notices_init(&recording.notices, notifier);
    struct error *error;
    do {
        CLEANUP(session_deinit)
        struct session session = {
            .job = job,
            .result = result,
            .recording = &recording,
            .notifier = job->options->repeats.value > 1 ? &recording.notices.notifier : notifier,
        };
        error = run(&session);
    } while (!error && wants_another_run(&recording, job));
    error_keep_first(&error, close_ring(&recording, job, result));
    if (recording.runs_begun && recording.runs_begun < job->options->repeats.value)
        notify(notifier, "stopped after run %s of %s", units_count(recording.runs_begun).text,
               units_count(job->options->repeats.value).text);
    session_signals_deinit(&recording.signals);
    new_notices_deinit(&recording.notices);
    snapshot_triggers_deinit(&recording.triggers);
    stop_wanted = false;
    return error;
}
