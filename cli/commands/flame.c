/* microshot flame: a flame graph of recordings, or of a command that it records first. */
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "cli/output/picture_file.h"
#include "cli/record/scratch.h"
#include "cli/record/session.h"
#include "cli/support/command.h"
#include "cli/support/input.h"
#include "cli/support/messages.h"

struct flame_options {
    const char *output, *keep;
    struct picture_options picture;
    struct input_options input;
    struct record_options record;
};

/* A page offers every event that has samples, unless one was asked for. */
static size_t add_layers(struct graph *graph, struct input *input, bool every_event)
{
    AUTO_FREE bool *wanted = alloc_zeroed(input->profile.events.count, sizeof *wanted);
    if (every_event)
        VEC_FOREACH(sample, &input->profile.samples)
            wanted[sample->event] = true;
    size_t chosen = 0;
    struct profile_view view = input->view;
    for (view.event = 0; view.event < input->profile.events.count; view.event++) {
        if (view.event == input->view.event)
            chosen = graph->layers.count;
        else if (!wanted[view.event])
            continue;
        graph_add_layer(graph, &input->profile, &view);
    }
    return chosen;
}

static struct error *draw(const struct flame_options *options, const struct option_list *paths,
                          unsigned input_flags, struct picture_file *file)
{
    bool every_event = !file->is_svg && !options->input.selection.event;
    AUTO_INPUT struct input input = {0};
    TRY(input_load(&input, &options->input, paths->items, paths->count,
                   input_flags | (every_event ? INPUT_ALL_EVENTS : 0)));

    AUTO_GRAPH struct graph graph = {0};
    file->picture.layer = add_layers(&graph, &input, every_event);
    graph_merge(&graph, GRAPH_SAME_BUILD);
    file->picture.graph = &graph;
    struct error *error = picture_file_commit(file);
    file->picture.graph = NULL;
    if (!error && strcmp(options->output, "-") != 0)
        message("wrote %s; open it in a browser", options->output);
    return error;
}

static struct error *record_and_draw(struct flame_options *options, char *const *command,
                                     struct picture_file *file, int *status)
{
    TRY(input_check_naming(&options->input.naming)); /* before the work that would be lost */
    CLEANUP(scratch_recording_deinit) struct scratch_recording scratch = {0};
    if (!options->keep)
        TRY(scratch_recording_init(&scratch));
    const char *path = options->keep ? options->keep : scratch.path;

    struct record_job job = {.options = &options->record, .command = command, .output = path};
    struct record_result result = {0};
    struct error *error = record_session_run(&job, &result);
    *status = result.status;
    TRY(error);
    record_print_summary(&result, options->keep ? options->keep : "the recording", NULL);
    if (!result.statistics.samples) { /* the summary has said why */
        *status = *status ? *status : EXIT_FAILURE;
        return NULL;
    }

    options->input.selection.event = NULL; /* -e named what to record, perhaps several events */
    return draw(options, &(struct option_list){&path, 1}, INPUT_QUIET, file);
}

static bool asks_how_to_record(const struct flame_options *options)
{
    const struct record_options *record = &options->record;
    return options->keep || record->via || record->period.given || record->frequency.given ||
           record->ring.given || record->duration.given || record->delay.given;
}

static struct error *run(void *values, const struct arguments *arguments, int *status)
{
    struct flame_options *options = values;
    bool records = record_options_have_target(&options->record, arguments->command);
    if (records && arguments->operands.count)
        return error_usage("give files to draw or something to record, not both");
    if (!records && (arguments->command || asks_how_to_record(options)))
        return error_hint(error_usage("there is nothing to record"),
                          "end the line with -- COMMAND, or give -p PID");

    const char *format = options->picture.format;
    if (!options->output)
        options->output = format && strcmp(format, "svg") == 0 ? "flame.svg" : "flame.html";
    AUTO_PICTURE_FILE struct picture_file file = {0};
    TRY(picture_file_open(&file, &options->picture, options->output, &arguments->operands));
    return records ? record_and_draw(options, arguments->command, &file, status)
                   : draw(options, &arguments->operands, 0, &file);
}

#define AT(member) offsetof(struct flame_options, member)

static const struct option_spec output_specs[] = {
    {'o', "output", OPTION_TEXT, AT(output), "FILE",
     "a .html viewer or a .svg image (default: flame.html)"},
    {0, "keep", OPTION_TEXT, AT(keep), "FILE", "when recording, keep the recording here"},
    {0},
};

const struct command flame_command = {
    .name = "flame",
    .summary = "Draw a flame graph",
    .usage = "[OPTIONS] [FILE…]\n[OPTIONS] (-- COMMAND… | -p PID | -a)",
    .details = "Draws recordings, folded text or perf script text. Given a command, it records "
               "that first\nand exits with its status.",
    .topic = TOPIC_READING,
    .options = (const struct option_group[]){{"Output", output_specs, 0},
                                             {"Picture", picture_option_specs, AT(picture)},
                                             INPUT_OPTION_GROUPS(AT(input)),
                                             RECORD_OPTION_GROUPS(AT(record)),
                                             {0}},
    .values_size = sizeof(struct flame_options),
    .program = PROGRAM_AFTER_DASHES,
    .run = run,
};
