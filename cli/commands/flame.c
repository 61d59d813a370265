/* microshot flame: a flame graph of recordings, or of a command that it records first. */
#include <errno.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/signals.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/output/picture_file.h"
#include "cli/record/naming.h"
#include "cli/record/scratch.h"
#include "cli/record/session.h"
#include "cli/support/code.h"
#include "cli/support/command.h"
#include "cli/support/input.h"
#include "cli/support/messages.h"
#include "viewer/graph/hot_code.h"

struct flame_options {
    const char *output, *keep;
    bool source, intel;
    struct option_list source_maps;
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

static struct sources sources_of(const struct flame_options *options)
{
    return (struct sources){.mappings = options->source_maps.items,
                            .mapping_count = options->source_maps.count};
}

static void find_code(const struct flame_options *options, struct input *input,
                      struct hot_code *code)
{
    VEC_FOREACH(annotation, &code->functions)
        code_add_to_annotation(annotation, input->symbolizer, options->intel);
    if (input->symbolizer)
        symbolizer_name_profile(input->symbolizer, &input->profile);
    if (!code->functions.count && input->profile.samples.count)
        message("--source finds no code: it needs a recording, with samples outside the kernel");
}

static struct error *draw(const struct flame_options *options, const struct option_list *paths,
                          unsigned input_flags, struct picture_file *file)
{
    bool every_event = !file->is_svg && !options->input.selection.event;
    struct input_options reading = options->input;
    reading.merging =
        (struct merge_options){file->is_svg ? TIME_UNUSED : TIME_AS_FITS,
                               .threads = file->is_svg ? THREADS_BY_NAME : THREADS_AS_FITS,
                               .keeps_endings = !file->is_svg};
    input_flags |= INPUT_ALLOW_CRASH | (file->is_svg ? 0 : INPUT_BOTH_NAMES);
    AUTO_INPUT struct input input = {0};
    TRY(input_load(&input, &reading, paths->items, paths->count,
                   input_flags | (every_event ? INPUT_ALL_EVENTS : 0)));

    AUTO_GRAPH struct graph graph = {0};
    file->picture.layer = add_layers(&graph, &input, every_event);
    graph_merge(&graph, GRAPH_SAME_BUILD);
    CLEANUP(sources_deinit) struct sources sources = sources_of(options);
    CLEANUP(hot_code_deinit) struct hot_code code = {0};
    if (options->source) {
        hot_code_init(&code, &graph, &sources);
        find_code(options, &input, &code);
    }
    AUTO_BUFFER struct buffer selection = {0};
    selection_describe(&options->input.selection, &selection);
    struct picture before = file->picture;
    file->picture.graph = &graph;
    file->picture.code = code.functions.count ? &code : NULL;
    file->picture.selection = buffer_text(&selection);
    struct error *error = picture_file_commit(file);
    file->picture = before;
    if (!error && strcmp(options->output, "-") != 0)
        message("wrote %s; open it in a browser", options->output);
    return error;
}

static struct error *check_selection(const struct flame_options *options)
{
    if (options->input.selection.state && !record_options_have_wall_clock(&options->record))
        return error_usage("only wall-clock samples have a --state: add -e wall-clock");
    struct option_number run = options->input.selection.run;
    uint64_t runs = MAX_OF(options->record.repeats.value, 1);
    if (!run.given || (run.value >= 1 && run.value <= runs))
        return NULL;
    return error_usage("--run must be from 1 to the number of runs, which is %s (-r)",
                       units_count(runs).text);
}

/* The picture would take the recording's place. */
static struct error *check_kept_name(const struct flame_options *options,
                                     const struct picture_file *file)
{
    if (!options->keep || !file->output.temporary ||
        strcmp(text_base_name(options->keep), text_base_name(file->output.path)) != 0)
        return NULL;
    AUTO_FREE char *beside =
        alloc_format("%.*s%s", (int)(text_base_name(options->keep) - options->keep), options->keep,
                     text_base_name(file->output.temporary));
    return file_is_at(fileno(file->output.stream), beside)
               ? error_usage("-o and --keep both name %s: give them different files", options->keep)
               : NULL;
}

static struct error *say_where_it_is(struct error *error, const char *path)
{
    AUTO_FREE char *quoted = quote_for_shell(path);
    return error_hint(error, "%s%sthe recording is kept; to draw it: microshot flame %s%s",
                      error->hint ? error->hint : "", error->hint ? "\n  " : "",
                      path[0] == '-' ? "./" : "", quoted);
}

static struct error *record_and_draw(struct flame_options *options, char *const *command,
                                     struct picture_file *file, int *status)
{
    TRY(input_check_options(&options->input));
    TRY(check_selection(options));
    TRY(check_kept_name(options, file));
    CLEANUP(scratch_recording_deinit) struct scratch_recording scratch = {0};
    if (!options->keep)
        TRY(scratch_recording_init(&scratch));

    struct record_job job = {.options = &options->record,
                             .command = command,
                             .firmware = options->input.naming.elf_files,
                             .output = options->keep ? options->keep : scratch.path};
    struct record_result result = {0};
    struct error *error = record_session_run(&job, &result);
    const char *path = result.output;
    *status = result.status;
    if (!error)
        record_print_summary(&result, options->keep ? path : "the recording", NULL);
    bool crashed = !error && result.status > 128 && signal_is_crash(result.status - 128);
    if (!result.statistics.samples && !crashed) { /* the error or the summary says why */
        *status = *status || error ? *status : EXIT_FAILURE;
        return error;
    }

    options->input.selection.event = NULL; /* -e named what to record, perhaps several events */
    if (!error)
        error = draw(options, &(struct option_list){&path, 1}, INPUT_QUIET, file);
    /* A reader that closes the pipe has seen all that it wants. */
    if (!error || error->errnum == EPIPE)
        return error;
    scratch_recording_keep(&scratch);
    return say_where_it_is(error, path);
}

static bool asks_how_to_record(const struct flame_options *options)
{
    const struct record_options *record = &options->record;
    return options->keep || record->via || record->period.given || record->frequency.given ||
           record->ring.given || record->duration.given || record->delay.given ||
           record->repeats.given || record->descendants;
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
    if (file.is_svg && options->source)
        return error_usage("--source needs a page: end the name of the output in .html");
    if (!options->source && (options->source_maps.count || options->intel))
        return error_usage("--source-map and --intel go with --source");
    struct sources sources = sources_of(options);
    TRY(sources_check_mappings(&sources));
    return records ? record_and_draw(options, arguments->command, &file, status)
                   : draw(options, &arguments->operands, 0, &file);
}

#define AT(member) offsetof(struct flame_options, member)

static const struct option_spec output_specs[] = {
    {'o', "output", OPTION_TEXT, AT(output), "FILE",
     "a .html viewer or a .svg image (default: flame.html)"},
    {0, "keep", OPTION_TEXT, AT(keep), "FILE", "when recording, keep the recording here"},
    {0, "source", OPTION_FLAG, AT(source), NULL,
     "put the hot functions' source and instructions in the page"},
    {0, "source-map", OPTION_LIST, AT(source_maps), "OLD=NEW",
     "sources that were built under OLD are now under NEW"},
    {0, "intel", OPTION_FLAG, AT(intel), NULL, "use Intel's syntax for x86, not AT&T's"},
    {0},
};

const struct command flame_command = {
    .name = "flame",
    .summary = "Draw a flame graph",
    .usage = "[OPTIONS] [FILE…]\n[OPTIONS] (-- COMMAND… | -p PID | -a)",
    .details = "Draws recordings, perf.data, pprof, folded text or perf script text. Given a "
               "command, it\nrecords that first and exits with its status.",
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
