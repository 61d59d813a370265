/* microshot fold: folded stacks on standard output. */
#include <string.h>

#include "cli/output/result_file.h"
#include "cli/support/command.h"
#include "cli/support/input.h"
#include "formats/text/folded.h"

struct fold_options {
    const char *weight, *output;
    struct input_options input;
};

static const struct option_spec specs[] = {
    {0, "weight", OPTION_TEXT, offsetof(struct fold_options, weight), "samples|events",
     "what the counts are (default: samples)"},
    {'o', "output", OPTION_TEXT, offsetof(struct fold_options, output), "FILE",
     "write here, not to standard output"},
    {0},
};

static struct error *run(void *values, const struct arguments *arguments, int *status)
{
    (void)status;
    struct fold_options *options = values;
    options->input.merging.time = TIME_UNUSED;
    bool by_events = options->weight && strcmp(options->weight, "events") == 0;
    if (options->weight && !by_events && strcmp(options->weight, "samples") != 0)
        return error_usage("--weight is samples or events, not '%s'", options->weight);

    AUTO_INPUT struct input input = {0};
    TRY(input_load(&input, &options->input, arguments->operands.items, arguments->operands.count,
                   0));
    AUTO_CALLTREE struct calltree tree = {0};
    calltree_init(&tree, &input.profile, &input.view);

    AUTO_OUTPUT_FILE struct output_file out = {0};
    TRY(result_file_open(&out, options->output, &arguments->operands));
    folded_write(&tree, by_events, out.stream);
    return output_file_commit(&out);
}

const struct command fold_command = {
    .name = "fold",
    .summary = "Print folded stacks, for flamegraph.pl and scripts",
    .usage = "[OPTIONS] [FILE…]",
    .details =
        "Each line is process;outermost;…;innermost COUNT. A FILE is a recording, perf.data, "
        "pprof,\n"
        "folded stacks or perf script text; - is standard input. The default is " DEFAULT_RECORDING
        ".",
    .topic = TOPIC_READING,
    .options =
        (const struct option_group[]){
            {"Options", specs, 0}, INPUT_OPTION_GROUPS(offsetof(struct fold_options, input)), {0}},
    .values_size = sizeof(struct fold_options),
    .run = run,
};
