/* Records a board. If its firmware has our ring, that is copied again and again. If not, the board
 * is halted for each sample. */
#include "cli/record/board.h"

#include <errno.h>
#include <poll.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/units.h"
#include "cli/record/notices.h"
#include "cli/record/signals.h"
#include "cli/support/firmware_files.h"
#include "cli/support/messages.h"
#include "formats/dump/advice.h"
#include "formats/elf/cache.h"
#include "sampler/gdb/board.h"
#include "sampler/gdb/store.h"
#include "sampler/gdb/watch.h"
#include "symbolizer/firmware/repair.h"

#define NEVER             UINT64_MAX
#define LONGEST_WAIT_NS   (50 * NS_PER_MS)
#define LEAST_INTERVAL_NS (5 * NS_PER_MS)
#define USUAL_INTERVAL_NS (500 * NS_PER_MS)

enum {
    DEFAULT_RATE_HZ = 99,
    MOST_RATE_HZ = 10000,
    MOST_RING_BYTES = 64 << 20,
    COPIES_FOR_EACH_TURN = 4, /* of the ring */
    RUNNING_FOR_EACH_HOLD = 20,
};

struct board_session {
    const struct record_job *job;
    struct record_result *result;
    struct notifier *notifier;
    struct session_signals signals;
    firmware_files files;
    VEC(struct firmware_image) images;
    struct board board;
    struct board_store store;
    bool is_observed, was_asked_to_end;
    uint64_t zero_ns, interval_ns, tick_at;

    struct dump_range ring; /* on the board; empty if it has none */
    struct buffer copy;
    struct ring_watch watch;
    struct watch_receiver receiver;
    uint64_t longest_interval_ns;
    struct new_notices once; /* for what each block would say again */
};

static const struct firmware_image *main_image(const struct board_session *session)
{
    return session->images.items;
}

static uint64_t now(const struct board_session *session)
{
    return units_now_ns() - session->zero_ns;
}

/* The one with the ring comes first. */
static struct error *open_images(struct board_session *session)
{
    firmware_files *files = &session->files;
    TRY(firmware_files_open(files, &session->job->firmware));
    size_t first = 0;
    while (first < files->count &&
           !(session->ring = dump_ring_of_firmware(files->items[first])).size)
        first++;
    if (session->ring.size > MOST_RING_BYTES)
        return error_new("the ring of %s is larger than %s", files->items[first]->path,
                         units_size(MOST_RING_BYTES).text);
    VEC_RESERVE(&session->images, files->count);
    for (size_t i = 0; i < files->count; i++) {
        struct firmware_image *image = &session->images.items[session->images.count++];
        TRY(firmware_image_init(image, files->items[(first + i) % files->count]));
        image->next = files->count > 1 ? &session->images.items[(i + 1) % files->count] : NULL;
    }
    board_store_init(&session->store, main_image(session));
    return NULL;
}

static struct error *open_ring(struct board_session *session, struct run_description run,
                               const struct event_description *event)
{
    const struct record_job *job = session->job;
    run.route = MSHOT_ROUTE_GDB;
    run.machine = main_image(session)->elf->machine;
    run.command = main_image(session)->elf->path;
    run.host = job->options->gdb;
    run.kernel = "";
    TRY(ring_writer_open(&(struct ring_options){.path = job->output,
                                                .capacity = job->options->ring.value,
                                                .run = run,
                                                .events = event,
                                                .event_count = 1,
                                                .appends = job->appends,
                                                .is_disposable = job->output_is_disposable,
                                                .notifier = session->notifier},
                         &session->store.ring));
    ring_writer_keep(session->store.ring);
    if (job->observer && job->observer->begin)
        TRY(job->observer->begin(job->observer));
    session->is_observed = job->observer;
    return NULL;
}

static struct error *take_block(struct watch_receiver *receiver, struct profile *profile)
{
    struct board_session *session = CONTAINER_OF(receiver, struct board_session, receiver);
    if (!session->store.ring && profile->events.count)
        TRY(open_ring(session, profile->sources.items->run, profile->events.items));
    if (!session->store.ring)
        return NULL;
    firmware_repair_profile(profile, 0, main_image(session), &session->once.notifier);
    VEC_FOREACH(moment, &profile->moments)
        if (moment->type == MSHOT_RECORD_CRASH)
            notify(session->notifier, "the ring holds a crash: %s",
                   moment->text ? moment->text : "unknown");
    return board_store_profile(&session->store, profile, session->watch.power_losses);
}

/* Often enough that nothing is overwritten unseen, and no more. */
static void adapt_interval(struct board_session *session, bool has_lost)
{
    uint64_t interval = session->interval_ns;
    if (has_lost)
        session->longest_interval_ns = interval / 2;
    const struct ring_watch *watch = &session->watch;
    uint64_t wanted = watch->fresh ? interval * watch->held / COPIES_FOR_EACH_TURN / watch->fresh
                                   : interval + interval / 8;
    uint64_t patient =
        MAX_OF(USUAL_INTERVAL_NS, RUNNING_FOR_EACH_HOLD * session->board.last_hold_ns);
    wanted = MIN_OF(MIN_OF(wanted, 2 * interval), MIN_OF(patient, session->longest_interval_ns));
    session->interval_ns = MAX_OF(wanted, LEAST_INTERVAL_NS);
}

static struct error *copy_ring(struct board_session *session, bool is_last)
{
    bool was_read;
    char *bytes = buffer_reserve(&session->copy, session->ring.size);
    TRY(board_halt(&session->board));
    TRY(board_read(&session->board, session->ring.address, bytes, session->ring.size, &was_read));
    TRY(board_resume(&session->board));
    if (!was_read)
        return error_new("%s cannot read the ring", session->job->options->gdb);
    uint64_t lost = session->watch.lost;
    TRY(ring_watch_update(&session->watch, bytes, session->ring.size,
                          &main_image(session)->elf->build_id, is_last, &session->receiver));
    adapt_interval(session, session->watch.lost > lost);
    return NULL;
}

static uint64_t period_ns(const struct board_session *session)
{
    struct option_number rate = session->job->options->frequency;
    return NS_PER_SECOND / (rate.given ? MIN_OF(rate.value, MOST_RATE_HZ) : DEFAULT_RATE_HZ);
}

/* The intervals are random, or they could keep in step with the firmware's tick. A sample stands
 * for the time that the board has run since the one before. */
static struct error *halt_for_sample(struct board_session *session)
{
    struct firmware_stack stack = {0};
    struct board *board = &session->board;
    uint64_t ran_ns = units_now_ns() - board->resumed_at_ns;
    struct error *error = board_halt(board);
    error = error ? error : board_walk(board, &stack);
    error = error ? error : board_resume(board);
    if (!error) {
        firmware_stack_verify(main_image(session), &stack);
        error = board_store_stack(&session->store, &stack, now(session), ran_ns);
    }
    VEC_FREE(&stack.frames);
    session->interval_ns = period_ns(session) / 2 + arc4random_uniform(period_ns(session));
    return error;
}

static struct error *flush(struct board_session *session)
{
    struct ring_writer *ring = session->store.ring;
    struct record_result *result = session->result;
    result->wall_ns = now(session);
    result->lost = session->watch.lost;
    if (!ring)
        return NULL;
    ring_writer_set_total(ring, MSHOT_TOTALS_LOST, result->lost);
    ring_writer_set_total(ring, MSHOT_TOTALS_WALL_NS,
                          MAX_OF(result->wall_ns, session->store.last_ns));
    result->statistics = ring_writer_statistics(ring);
    return ring_writer_flush(ring);
}

static void wait_until(struct board_session *session, uint64_t time_ns)
{
    uint64_t wait_ns = MIN_OF(time_ns - MIN_OF(time_ns, now(session)), LONGEST_WAIT_NS);
    ppoll(&(struct pollfd){session->signals.fd, POLLIN, 0}, 1,
          &(struct timespec){.tv_nsec = (long)wait_ns}, NULL);
    bool from_terminal;
    for (int signal; (signal = session_signals_next(&session->signals, &from_terminal));)
        session->was_asked_to_end |=
            signal == SIGINT || signal == SIGQUIT || signal == SIGTERM || signal == SIGHUP;

    struct record_observer *observer = session->job->observer;
    if (session->is_observed && observer->tick && now(session) >= session->tick_at) {
        session->was_asked_to_end |= session->tick_at && !observer->tick(observer, session->result);
        session->tick_at = now(session) + observer->interval_ns;
    }
}

static uint64_t next_halt_at(const struct board_session *session)
{
    return session->board.resumed_at_ns + session->interval_ns - session->zero_ns;
}

static struct error *record(struct board_session *session, const atomic_bool *stop)
{
    const struct record_options *options = session->job->options;
    if (!session->ring.size)
        TRY(open_ring(
            session, (struct run_description){0},
            &(struct event_description){.name = "cpu-clock",
                                        .frequency_hz = NS_PER_SECOND / period_ns(session),
                                        .flags = MSHOT_EVENT_IS_TIME}));
    uint64_t stop_at = options->duration.given ? options->duration.value : NEVER;
    session->interval_ns = session->ring.size ? 0 : period_ns(session);
    while (!*stop && !session->was_asked_to_end && now(session) < stop_at) {
        if (now(session) >= next_halt_at(session)) {
            TRY(session->ring.size ? copy_ring(session, false) : halt_for_sample(session));
            TRY(flush(session));
        }
        wait_until(session, MIN_OF(next_halt_at(session), stop_at));
    }
    return session->ring.size ? copy_ring(session, true) : NULL;
}

static struct error *tell_of_holds(struct board_session *session)
{
    const struct board *board = &session->board;
    AUTO_FREE char *text = alloc_format(
        "held the board %s time%s, for %s in all (%s of the time) and at most %s at once",
        units_count(board->holds).text, board->holds == 1 ? "" : "s",
        units_duration(board->held_ns).text, units_share(board->held_ns, now(session)).text,
        units_duration(board->longest_hold_ns).text);
    notify(session->notifier, "%s", text);
    return session->store.ring ? board_store_note(&session->store, text) : NULL;
}

static struct error *finish(struct board_session *session, struct error *error)
{
    struct record_result *result = session->result;
    struct ring_writer *ring = session->store.ring;
    if (ring && error && error->errnum == ECONNRESET) {
        notify(session->notifier, "%s, so the recording ends here", error->message);
        error_free(TAKE(error));
    }
    error_keep_first(&error, tell_of_holds(session));
    error_keep_first(&error, flush(session));
    if (!ring && error)
        return error;
    if (!ring)
        return error_hint(error_new("the board's ring has not been started by this build"),
                          "call mshot_start() in %s", main_image(session)->elf->path);
    result->loss_hint =
        "the ring was overwritten before it could be read again\n"
        "  raise MSHOT_RING_BYTES, call mshot_idle() more often, or sample less often";
    struct record_observer *observer = session->is_observed ? session->job->observer : NULL;
    error_keep_first(&error, record_finish_ring(ring, observer, result));
    return error;
}

static void keep_files(const struct board_session *session)
{
    struct build_cache *cache = session->job->options->no_cache ? NULL : build_cache_new();
    VEC_FOREACH(file, &session->files) {
        AUTO_FREE char *absolute = realpath((*file)->path, NULL);
        build_cache_store(cache, *file, absolute ? absolute : (*file)->path);
    }
    session->result->cached_bytes = build_cache_free(cache).bytes;
}

static void board_session_deinit(struct board_session *session)
{
    board_close(&session->board);
    session_signals_deinit(&session->signals);
    ring_watch_deinit(&session->watch);
    board_store_deinit(&session->store);
    buffer_deinit(&session->copy);
    VEC_FOREACH(image, &session->images)
        firmware_image_deinit(image);
    VEC_FREE(&session->images);
    firmware_files_deinit(&session->files);
    new_notices_deinit(&session->once);
}

struct error *record_board(const struct record_job *job, struct record_result *result,
                           const atomic_bool *stop)
{
    CLEANUP(board_session_deinit)
    struct board_session session = {
        .job = job,
        .result = result,
        .notifier = job->notifier ? job->notifier : &message_notifier,
        .receiver.take = take_block,
        .longest_interval_ns = NEVER,
    };
    new_notices_init(&session.once, session.notifier);
    TRY(record_options_check_board(job->options, job->command));
    if (!job->firmware.count)
        return error_usage("--gdb needs --elf FIRMWARE");
    if (job->snapshots.triggers.count)
        return error_usage("--snapshot-on cannot go with --gdb");
    TRY(open_images(&session));
    if (session.ring.size && job->options->frequency.given)
        return error_usage("this firmware takes its own samples, at the rate of its own timer or "
                           "counter: leave -F out");
    keep_files(&session);
    TRY(session_signals_init(&session.signals));
    session.zero_ns = units_now_ns();
    TRY(board_open(&session.board, job->options->gdb, main_image(&session)));
    if (!session.ring.size)
        notify(session.notifier,
               "the firmware has no ring, so the board is halted for each sample");
    return finish(&session, record(&session, stop));
}
