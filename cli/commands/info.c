/* microshot info: what a recording holds, how far to trust it, and the crash if there was one. */
#include "cli/support/command.h"
#include "cli/support/input.h"
#include "viewer/info/overview.h"

struct info_options {
    bool json;
    struct input_options input;
};

static const struct option_spec specs[] = {
    {0, "json", OPTION_FLAG, offsetof(struct info_options, json), NULL, "print one JSON object"},
    {0, "threads", OPTION_FLAG, offsetof(struct info_options, input.threads), NULL,
     "let --focus and --ignore match the names of threads"},
    {0},
};

static struct error *run(void *values, const struct arguments *arguments, int *status)
{
    (void)status;
    struct info_options *options = values;
    options->input.merging =
        (struct merge_options){TIME_UNUSED, .threads = THREADS_SUMMED, .keeps_endings = true};
    if (arguments->operands.count > 1)
        return error_usage("info reads one file");

    AUTO_INPUT struct input input = {0};
    TRY(input_load(&input, &options->input, arguments->operands.items, arguments->operands.count,
                   INPUT_ALLOW_EMPTY | INPUT_QUIET | INPUT_COUNT_EVENTS));
    CLEANUP(overview_deinit) struct overview overview;
    overview_init(&overview, &input.profile, input.view.event);
    (options->json ? overview_write_json : overview_write_text)(&overview, stdout);
    return NULL;
}

const struct command info_command = {
    .name = "info",
    .summary = "Tell what a recording holds, how far to trust it, and how the program ended",
    .usage = "[OPTIONS] [FILE]",
    .topic = TOPIC_READING,
    .options = (const struct option_group[]){{"Options", specs, 0},
                                             {"Which samples", selection_option_specs,
                                              offsetof(struct info_options, input.selection)},
                                             {"Names", naming_option_specs,
                                              offsetof(struct info_options, input.naming)},
                                             {0}},
    .values_size = sizeof(struct info_options),
    .run = run,
};
