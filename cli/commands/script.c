/* microshot script: each sample, in the layout of perf script. */
#include "cli/output/result_file.h"
#include "cli/support/command.h"
#include "cli/support/input.h"
#include "formats/text/perf_script_write.h"

struct script_options {
    const char *fields, *output;
    struct input_options input;
};

#define AT(member) offsetof(struct script_options, member)

static const struct option_spec specs[] = {
    {'F', "fields", OPTION_TEXT, AT(fields), "FIELD,…",
     "what to print, or changes to the usual, such as +pid,+srcline"},
    {'o', "output", OPTION_TEXT, AT(output), "FILE", "write here, not to standard output"},
    {0},
};

static struct error *run(void *values, const struct arguments *arguments, int *status)
{
    (void)status;
    const struct script_options *options = values;
    unsigned fields;
    TRY(perf_script_parse_fields(options->fields, &fields));
    AUTO_INPUT struct input input = {0};
    TRY(input_load(&input, &options->input, arguments->operands.items, arguments->operands.count,
                   INPUT_ALL_EVENTS));
    VEC_FOREACH(source, &input.profile.sources)
        if (!source->has_times && !source->format_version)
            return error_hint(error_new("%s has no single samples with their times", source->name),
                              "microshot fold prints its stacks");

    AUTO_OUTPUT_FILE struct output_file out = {0};
    TRY(result_file_open(&out, options->output, &arguments->operands));
    perf_script_write(&input.profile, &input.view, fields, out.stream);
    return output_file_commit(&out);
}

const struct command script_command = {
    .name = "script",
    .summary = "Print each sample, as perf script does",
    .usage = "[OPTIONS] [FILE…]",
    .details =
        "The usual fields are comm, tid, cpu, time, period, event, ip, sym and dso. Times count\n"
        "from the start of the recording. The default file is " DEFAULT_RECORDING ".",
    .topic = TOPIC_READING,
    .options =
        (const struct option_group[]){{"Options", specs, 0}, INPUT_OPTION_GROUPS(AT(input)), {0}},
    .values_size = sizeof(struct script_options),
    .run = run,
};
