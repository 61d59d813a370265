/* microshot push: sends profiles to a Pyroscope server. */
#include <string.h>

#include "base/units.h"
#include "cli/push/server.h"
#include "cli/support/command.h"
#include "cli/support/input.h"
#include "cli/support/messages.h"
#include "formats/export/pprof.h"
#include "formats/profile/trust.h"

enum {
    DEFAULT_RETRIES = 4
};

struct values {
    struct option_list to;
    struct option_number retries;
    struct push_options push;
    struct input_options input;
};

static const struct option_spec specs[] = {
    {0, "to", OPTION_LIST, offsetof(struct values, to), "URL",
     "the server; given again with a time, the end of the selection"},
    {0, "retries", OPTION_COUNT, offsetof(struct values, retries), "N",
     "tries after the first, ever further apart (default: 4)"},
    {0},
};

/* Here --to may be a URL, or a time as in the other readers. No URL is a valid time. */
static struct error *sort_out_to(struct values *values)
{
    for (size_t i = 0; i < values->to.count; i++) {
        uint64_t time_ns;
        if (units_parse_duration(values->to.items[i], &time_ns))
            values->input.selection.to = (struct option_number){time_ns, true};
        else
            values->push.url = values->to.items[i];
    }
    return values->push.url ? NULL : error_usage("push needs the server: --to URL");
}

/* The span of the event's samples. Input with no date, such as folded text, is taken to end now. */
static void find_span(const struct profile *profile, uint32_t event, struct upload *upload)
{
    uint64_t first = UINT64_MAX, last = 0, earliest = UINT64_MAX, latest = 0;
    VEC_FOREACH(sample, &profile->samples) {
        if (sample->event == event) {
            first = MIN_OF(first, sample->time_ns);
            last = MAX_OF(last, sample->time_ns);
        }
    }
    VEC_FOREACH(source, &profile->sources) {
        uint64_t start =
            source->run.start_unix_ns ? source->run.start_unix_ns : units_unix_ns() - last;
        earliest = MIN_OF(earliest, start);
        latest = MAX_OF(latest, start);
    }
    upload->from_ns = earliest + first;
    upload->until_ns = latest + last + 1;
}

static struct error *send_with_retries(const struct server *server, const struct upload *upload,
                                       uint64_t retries)
{
    static const _Atomic uint64_t never = UINT64_MAX;
    struct backoff backoff = {0};
    for (;;) {
        struct error *error = server_send(server, upload, &never, &backoff);
        if (!error || backoff.permanent || backoff.failures > retries)
            return error;
        error_free(error);
        units_sleep_until(units_now_ns() + backoff.wait_ns);
    }
}

static struct error *push_event(const struct server *server, const struct values *values,
                                struct input *input)
{
    uint64_t samples = trust_measure(&input->profile, input->view.event).samples;
    if (!samples)
        return NULL;
    struct upload upload = {0};
    find_span(&input->profile, input->view.event, &upload);
    struct pprof_options options = {.view = input->view,
                                    .metric_names = true,
                                    .start_unix_ns = upload.from_ns,
                                    .duration_ns = upload.until_ns - upload.from_ns};
    struct error *error = pprof_encode(&input->profile, &options, &upload.body);
    if (!error)
        error = send_with_retries(server, &upload,
                                  values->retries.given ? values->retries.value : DEFAULT_RETRIES);
    const char *event = input->profile.counts_are_weights
                            ? "folded text"
                            : input->profile.events.items[input->view.event].name;
    if (!error)
        message("pushed %s samples of %s to %s", units_count(samples).text, event, server->shown);
    buffer_deinit(&upload.body);
    return error;
}

static struct error *run(void *untyped, const struct arguments *arguments, int *status)
{
    (void)status;
    struct values *values = untyped;
    TRY(sort_out_to(values));
    CLEANUP(server_deinit) struct server server;
    TRY(server_init(&server, &values->push));

    AUTO_INPUT struct input input = {0};
    TRY(input_load(&input, &values->input, arguments->operands.items, arguments->operands.count,
                   INPUT_ALL_EVENTS));
    for (input.view.event = 0; input.view.event < input.profile.events.count; input.view.event++)
        TRY(push_event(&server, values, &input));
    return NULL;
}

const struct command push_command = {
    .name = "push",
    .summary = "Send profiles to a Pyroscope server",
    .usage = "[OPTIONS] [FILE…] --to URL --name APP",
    .details = "Each event is a profile of its own.\n" PUSH_CREDENTIALS_HELP,
    .topic = TOPIC_SHARING,
    .options = (const struct option_group[]){{"Server", specs, 0},
                                             {"Application", push_option_specs,
                                              offsetof(struct values, push)},
                                             INPUT_OPTION_GROUPS(offsetof(struct values, input)),
                                             {0}},
    .values_size = sizeof(struct values),
    .run = run,
};
