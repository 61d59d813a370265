/* Follows a live ring and pushes what is new. */
#include "cli/push/stream.h"

#include <pthread.h>
#include <string.h>
#include <time.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/thread.h"
#include "base/units.h"
#include "cli/support/input.h"
#include "cli/support/messages.h"
#include "formats/ring/follower.h"

#define DEFAULT_INTERVAL_NS  (10 * NS_PER_SECOND)
#define SHORTEST_INTERVAL_NS (100 * NS_PER_MS)

/* When the run ends, we wait this long for a request under way, and again for the last profiles,
 * anew whenever one of them arrives. */
#define LAST_PUSH_NS (2 * NS_PER_SECOND)

/* The most that may wait during an outage. Beyond either limit, the oldest profile is dropped. */
enum {
    MAX_WAITING = 64,
    MAX_WAITING_BYTES = 16 << 20
};

/* A request that gets 429 so often, while others get through, is too large for that server. */
enum {
    MOST_TIMES_TOO_MUCH = 4
};

/* The symbolizer keeps every file that it read, and a long run meets ever new ones. */
enum {
    PUSHES_PER_SYMBOLIZER = 64
};

const struct option_spec stream_option_specs[] = {
    {0, "push", OPTION_TEXT, offsetof(struct stream_options, push.url), "URL",
     "also send them to this Pyroscope server (without -e: cpu-clock)"},
    {0, "every", OPTION_DURATION, offsetof(struct stream_options, every), "TIME",
     "how often (default: 10s)"},
    {0},
};

struct stream {
    struct record_observer observer;
    const char *path;
    uint64_t interval_ns;
    struct server server;
    struct ring_follower *follower;

    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t ended;
    _Atomic uint64_t give_up_ns; /* UINT64_MAX until the recording ends */

    /* The thread's own. */
    struct symbolizer *symbolizer;
    uint64_t collections, window_start_ns;
    upload_list queue;
    struct backoff backoff;
    bool complained;
    uint64_t pushed, dropped; /* samples */
};

static struct upload take_first(struct stream *stream)
{
    struct upload first = stream->queue.items[0];
    memmove(stream->queue.items, stream->queue.items + 1,
            --stream->queue.count * sizeof *stream->queue.items);
    return first;
}

static void leave_queue(struct stream *stream, uint64_t *counter)
{
    struct upload first = take_first(stream);
    *counter += first.part.samples;
    buffer_deinit(&first.part.file);
}

/* The `newest` requests stay, however large they are. */
static void trim_queue(struct stream *stream, size_t newest)
{
    size_t bytes = 0, profiles = 0;
    VEC_FOREACH(upload, &stream->queue) {
        bytes += upload->part.file.size;
        profiles += upload->is_first_part;
    }
    while ((profiles > MAX_WAITING || bytes > MAX_WAITING_BYTES) && stream->queue.count > newest) {
        bytes -= stream->queue.items[0].part.file.size;
        profiles -= stream->queue.items[0].is_first_part;
        leave_queue(stream, &stream->dropped);
    }
}

static struct error *read_new_samples(struct stream *stream, struct profile *profile)
{
    uint64_t missed;
    TRY(ring_follower_read(stream->follower, profile, &missed));
    stream->dropped += missed;

    if (stream->collections++ % PUSHES_PER_SYMBOLIZER == 0) {
        symbolizer_free(stream->symbolizer);
        stream->symbolizer = input_symbolizer(&(struct naming_options){0}, NULL);
    }
    input_resolve_stacks(stream->symbolizer, profile);
    return NULL;
}

static struct error *collect(struct stream *stream)
{
    AUTO_PROFILE struct profile profile;
    profile_init(&profile);
    uint64_t now = units_unix_ns();
    TRY(read_new_samples(stream, &profile));
    struct time_span window = {MAX_OF(stream->window_start_ns, now - SERVER_LONGEST_DATED_NS), now};
    stream->window_start_ns = now;
    size_t waiting = stream->queue.count;
    for (struct profile_view view = {0}; view.event < profile.events.count; view.event++)
        TRY(uploads_add(&stream->queue, &profile, &view, ALL_TIME, window));
    trim_queue(stream, stream->queue.count - waiting);
    return NULL;
}

/* Of several failures in a row, only the first gets a message. */
static void complain(struct stream *stream, struct error *error)
{
    if (error && !stream->complained)
        message_error(error);
    else
        error_free(error);
    stream->complained |= error != NULL;
}

/* What the server finds too much goes to the back, so that it cannot hold up the rest. */
static void make_way(struct stream *stream)
{
    struct upload *first = stream->queue.items;
    if (!first->times_too_much++)
        first->pushed_at_first_429 = stream->pushed;
    if (first->times_too_much >= MOST_TIMES_TOO_MUCH && stream->pushed > first->pushed_at_first_429)
        leave_queue(stream, &stream->dropped);
    else
        VEC_PUSH(&stream->queue, take_first(stream));
}

/* Sends the oldest profile, and returns when to send next. */
static uint64_t send_one(struct stream *stream)
{
    struct error *error = server_send(&stream->server, &stream->queue.items[0], &stream->give_up_ns,
                                      &stream->backoff);
    if (!error && stream->complained)
        message("pushing to %s works again", stream->server.shown);
    if (!error || stream->backoff.permanent)
        leave_queue(stream, error ? &stream->dropped : &stream->pushed);
    else if (stream->backoff.was_too_much)
        make_way(stream);
    stream->complained &= error != NULL;
    complain(stream, error);
    return units_now_ns() + (stream->backoff.permanent ? 0 : stream->backoff.wait_ns);
}

/* Returns early, with true, when the recording has ended. */
static bool sleep_until(struct stream *stream, uint64_t time_ns)
{
    struct timespec until = {(time_t)(time_ns / NS_PER_SECOND), (long)(time_ns % NS_PER_SECOND)};
    pthread_mutex_lock(&stream->lock);
    while (stream->give_up_ns == UINT64_MAX &&
           pthread_cond_clockwait(&stream->ended, &stream->lock, CLOCK_MONOTONIC, &until) == 0)
        continue;
    pthread_mutex_unlock(&stream->lock);
    return stream->give_up_ns != UINT64_MAX;
}

static void push_the_rest(struct stream *stream)
{
    complain(stream, collect(stream));
    stream->backoff = (struct backoff){0};
    stream->give_up_ns = units_now_ns() + LAST_PUSH_NS;
    for (uint64_t next = 0; stream->queue.count && next < stream->give_up_ns;) {
        uint64_t pushed = stream->pushed;
        units_sleep_until(next);
        next = send_one(stream);
        if (stream->pushed > pushed)
            stream->give_up_ns = next + LAST_PUSH_NS;
    }
    while (stream->queue.count)
        leave_queue(stream, &stream->dropped);
}

static void *follow(void *untyped)
{
    struct stream *stream = untyped;
    uint64_t next_collection = units_now_ns() + stream->interval_ns, next_send = 0;
    while (!sleep_until(stream, stream->queue.count ? MIN_OF(next_send, next_collection)
                                                    : next_collection)) {
        if (units_now_ns() >= next_collection) {
            next_collection = MAX_OF(next_collection + stream->interval_ns, units_now_ns());
            complain(stream, collect(stream));
        }
        if (stream->queue.count && units_now_ns() >= next_send)
            next_send = send_one(stream);
    }
    push_the_rest(stream);
    return NULL;
}

static struct error *begin(struct record_observer *observer)
{
    struct stream *stream = CONTAINER_OF(observer, struct stream, observer);
    TRY(ring_follower_open(stream->path, &stream->follower));
    TRY(ring_follower_skip_earlier_runs(stream->follower));
    stream->window_start_ns = units_unix_ns();
    return thread_start(&stream->thread, follow, stream);
}

static void end(struct record_observer *observer)
{
    struct stream *stream = CONTAINER_OF(observer, struct stream, observer);
    pthread_mutex_lock(&stream->lock);
    stream->give_up_ns = units_now_ns() + LAST_PUSH_NS;
    pthread_cond_signal(&stream->ended);
    pthread_mutex_unlock(&stream->lock);
    pthread_join(stream->thread, NULL);
    if (stream->dropped)
        message("pushed %s samples to %s; %s did not get there", units_count(stream->pushed).text,
                stream->server.shown, units_count(stream->dropped).text);
    else
        message("pushed %s samples to %s", units_count(stream->pushed).text, stream->server.shown);
}

struct error *stream_new(const struct stream_options *options, const char *path,
                         struct stream **result)
{
    const struct push_options *push = &options->push;
    if (!push->url && (options->every.given || push->name || push->tenant || push->labels.count))
        return error_usage("--every, --name, --label and --tenant go with --push URL");
    if (!push->url)
        return NULL;
    if (options->every.given && options->every.value < SHORTEST_INTERVAL_NS)
        return error_usage("--every is at least 100ms");

    struct stream *stream = *result = ALLOC(struct stream);
    *stream = (struct stream){
        .observer = {.begin = begin, .end = end},
        .path = path,
        .interval_ns = options->every.given ? options->every.value : DEFAULT_INTERVAL_NS,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .ended = PTHREAD_COND_INITIALIZER,
        .give_up_ns = UINT64_MAX,
    };
    return server_init(&stream->server, push);
}

struct record_observer *stream_observer(struct stream *stream)
{
    return stream ? &stream->observer : NULL;
}

void stream_free(struct stream **variable)
{
    AUTO_FREE struct stream *stream = TAKE(*variable);
    if (!stream)
        return;
    symbolizer_free(stream->symbolizer);
    ring_follower_free(stream->follower);
    server_deinit(&stream->server);
    uploads_deinit(&stream->queue);
}
