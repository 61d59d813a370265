/* microshot push: sends profiles to a Pyroscope server. */
#include <string.h>

#include "base/cleanup.h"
#include "base/units.h"
#include "cli/push/server.h"
#include "cli/support/command.h"
#include "cli/support/input.h"
#include "cli/support/messages.h"
#include "formats/profile/trust.h"

enum {
    DEFAULT_RETRIES = 4,
    MOST_INTERVALS = 720
};

/* A longer recording is sent in intervals, so that the server's timeline shows when things were. */
#define LONGEST_WHOLE_NS     NS_PER_MINUTE
#define SHORTEST_INTERVAL_NS (10 * NS_PER_SECOND)

struct values {
    struct option_list to;
    struct option_number retries;
    bool dates_now;
    struct push_options push;
    struct input_options input;
};

static const struct option_spec specs[] = {
    {0, "to", OPTION_LIST, offsetof(struct values, to), "URL",
     "the server; given again with a time, the end of the selection"},
    {0, "retries", OPTION_COUNT, offsetof(struct values, retries), "N",
     "tries after the first, ever further apart (default: 4)"},
    {0, "date-now", OPTION_FLAG, offsetof(struct values, dates_now), NULL,
     "send it as if it had ended now, since servers refuse what is old"},
    {0},
};

/* Here --to may be a URL, or a time as in the other readers. No URL is a valid time. */
static struct error *sort_out_to(struct values *values)
{
    for (size_t i = 0; i < values->to.count; i++) {
        if (span_parse_edge(values->to.items[i], &(struct span_edge){0}))
            values->input.selection.to = values->to.items[i];
        else
            values->push.url = values->to.items[i];
    }
    return values->push.url ? NULL : error_usage("push needs the server: --to URL");
}

struct sender {
    const struct server *server;
    const struct values *values;
    uint64_t next_ns;      /* when the next request may go */
    uint64_t pushed;       /* samples of the event at hand */
    struct error *too_old; /* the first such refusal */
};

/* What is too old is passed over, since the rest of the recording may not be. */
static struct error *send_with_retries(struct sender *sender, const struct upload *upload)
{
    static const _Atomic uint64_t never = UINT64_MAX;
    struct option_number retries = sender->values->retries;
    if (sender->too_old && upload->unix_span.from_ns + SERVER_OLDEST_NS < units_unix_ns())
        return NULL;
    for (struct backoff backoff = {0};;) {
        units_sleep_until(sender->next_ns);
        struct error *error = server_send(sender->server, upload, &never, &backoff);
        sender->next_ns = units_now_ns() + (backoff.permanent ? 0 : backoff.wait_ns);
        sender->pushed += error ? 0 : upload->part.samples;
        if (backoff.was_too_old)
            error_keep_first(&sender->too_old, TAKE(error));
        if (!error || backoff.permanent ||
            backoff.failures > (retries.given ? retries.value : DEFAULT_RETRIES))
            return error;
        error_free(error);
    }
}

static struct error *send_span(struct sender *sender, const struct input *input,
                               struct time_span span, uint64_t unix_end_ns, uint64_t length_ns)
{
    CLEANUP(uploads_deinit) upload_list uploads = {0};
    TRY(uploads_add(&uploads, &input->profile, &input->view, span,
                    (struct time_span){unix_end_ns - length_ns, unix_end_ns}));
    VEC_FOREACH(upload, &uploads)
        TRY(send_with_retries(sender, upload));
    return NULL;
}

/* Input with no date, such as folded text, is taken to end now. So is all of it with --date-now,
 * and what is long then goes as one profile. */
static struct error *send_event(struct sender *sender, const struct input *input)
{
    const struct profile *profile = &input->profile;
    struct time_span all = profile_sampled_span(profile, input->view.event);
    uint64_t zero = sender->values->dates_now ? 0 : profile_zero_unix_ns(profile);
    uint64_t length = all.to_ns - all.from_ns, now = units_unix_ns();
    if (!zero)
        return send_span(sender, input, all, now, MIN_OF(length, SERVER_LONGEST_DATED_NS));
    if (length <= LONGEST_WHOLE_NS)
        return send_span(sender, input, all, zero + all.to_ns, length);

    struct intervals intervals =
        intervals_of(zero, MAX_OF(profile_merged_ns(profile), SHORTEST_INTERVAL_NS));
    intervals_fit(&intervals, all, MOST_INTERVALS);
    uint64_t first = intervals_number(&intervals, all.from_ns);
    size_t count = MIN_OF(intervals_count(&intervals, all), MOST_INTERVALS);
    for (size_t i = 0; i < count; i++) {
        struct time_span span = intervals_span(&intervals, first + i);
        span.from_ns = MAX_OF(span.from_ns, all.from_ns);
        span.to_ns = i + 1 == count ? all.to_ns : span.to_ns;
        TRY(send_span(sender, input, span, zero + span.to_ns, span.to_ns - span.from_ns));
        notify_progress(&message_notifier, "pushing", i + 1, count);
    }
    return NULL;
}

static struct error *push_event(struct sender *sender, const struct input *input)
{
    const struct profile *profile = &input->profile;
    const struct event_description *event = &profile->events.items[input->view.event];
    uint64_t samples = trust_measure(profile, input->view.event).samples;
    if (!samples)
        return NULL;
    sender->pushed = 0;
    struct error *error = send_event(sender, input);
    uint64_t unit = profile_count_unit(profile), pushed = (sender->pushed + unit - 1) / unit;
    const char *name = profile->counts_are_weights ? "folded text" : event->name;
    if (pushed == samples)
        message("pushed %s samples of %s to %s", units_count(samples).text, name,
                sender->server->shown);
    else if (pushed)
        message("pushed %s samples of %s to %s; %s did not get there", units_count(pushed).text,
                name, sender->server->shown, units_count(samples - pushed).text);
    if (pushed && !profile->counts_are_weights && profile->events.count == 1 &&
        strcmp(profile->event_identities.items[0].base, "cycles") == 0)
        message("Pyroscope lists that as a profile of cycles\n"
                "  to see it there as CPU time, record with -e cpu-clock");
    return error;
}

static struct error *run(void *untyped, const struct arguments *arguments, int *status)
{
    (void)status;
    struct values *values = untyped;
    TRY(sort_out_to(values));
    CLEANUP(server_deinit) struct server server;
    TRY(server_init(&server, &values->push));

    values->input.merging = (struct merge_options){TIME_INTERVAL, SHORTEST_INTERVAL_NS,
                                                   .most_intervals = MOST_INTERVALS};
    AUTO_INPUT struct input input = {0};
    TRY(input_load(&input, &values->input, arguments->operands.items, arguments->operands.count,
                   INPUT_ALL_EVENTS | INPUT_ONE_CALENDAR));
    struct sender sender = {.server = &server, .values = values};
    struct error *error = NULL;
    for (input.view.event = 0; !error && input.view.event < input.profile.events.count;
         input.view.event++)
        error = push_event(&sender, &input);
    error_keep_first(&error, sender.too_old);
    return error;
}

const struct command push_command = {
    .name = "push",
    .summary = "Send profiles to a Pyroscope server",
    .usage = "[OPTIONS] [FILE…] --to URL --name APP",
    .details = "Each event is a profile of its own, in as many requests as the server's default "
               "limits\nneed. By default, Pyroscope refuses samples that are over an hour "
               "old.\n" PUSH_CREDENTIALS_HELP,
    .topic = TOPIC_SHARING,
    .options = (const struct option_group[]){{"Server", specs, 0},
                                             {"Application", push_option_specs,
                                              offsetof(struct values, push)},
                                             INPUT_OPTION_GROUPS(offsetof(struct values, input)),
                                             {0}},
    .values_size = sizeof(struct values),
    .run = run,
};
