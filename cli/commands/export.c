/* microshot export: a profile in another viewer's format. */
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/output/result_file.h"
#include "cli/support/command.h"
#include "cli/support/input.h"
#include "cli/support/messages.h"
#include "formats/export/firefox.h"
#include "formats/export/pprof.h"
#include "formats/export/speedscope.h"
#include "formats/profile/trust.h"
#include "formats/profile/wall_clock.h"

struct export_command_options {
    const char *format, *output, *weight;
    struct input_options input;
};

struct format {
    const char *name;
    const char *suffixes[2]; /* that choose it; the first is the default output's */
    const char *how_to_open; /* with the path for %s */
    void (*write_json)(struct profile *, const struct export_options *, FILE *); /* or NULL */
};

static const struct format formats[] = {
    {"pprof", {".pb.gz", ".pprof"}, "go tool pprof -http=localhost: %s", NULL},
    {"speedscope", {".speedscope.json", ".speedscope"}, "npx speedscope %s", speedscope_write},
    {"firefox", {".firefox.json", ".firefox"}, "load %s at profiler.firefox.com", firefox_write},
};

static struct error *choose_format(const struct export_command_options *options,
                                   const struct format **chosen)
{
    const char *output = options->output ? options->output : "";
    for (const struct format *format = formats; format < formats + COUNT_OF(formats); format++) {
        *chosen = format;
        if (options->format ? strcmp(options->format, format->name) == 0
                            : text_ends_with(output, format->suffixes[0]) ||
                                  text_ends_with(output, format->suffixes[1]))
            return NULL;
    }
    if (options->format)
        return error_usage("--format is pprof, speedscope or firefox, not '%s'", options->format);
    return error_usage("choose a format: --format pprof, speedscope or firefox");
}

static struct error *write_pprof(const struct input *input, FILE *out)
{
    struct pprof_options options = {.view = input->view, .span = ALL_TIME};
    options.view.threads = true;
    AUTO_BUFFER struct buffer bytes = {0};
    TRY(pprof_encode(&input->profile, &options, &bytes));
    fwrite(bytes.data, 1, bytes.size, out);
    return NULL;
}

/* The other viewers have no banner, so the title says what is missing. */
static void compose_title(const struct input *input, struct buffer *title)
{
    const struct profile_source *first = &input->profile.sources.items[0];
    buffer_append_text(title, first->run.command ? first->run.command : first->name);
    if (input->profile.sources.count > 1)
        buffer_format(title, " and %zu more", input->profile.sources.count - 1);
    if (event_is_wall_clock(&input->profile.events.items[input->view.event]))
        buffer_append_text(title, ", in wall-clock time");
    const char *model = trust_model(&input->profile, input->view.event);
    if (model)
        buffer_format(title, ", simulated with %s", model);
    struct trust trust = trust_measure(&input->profile, input->view.event);
    AUTO_BUFFER struct buffer caveats = {0};
    if (trust_describe(&trust, &caveats))
        buffer_format(title, ": %s", buffer_text(&caveats));
    unsampled_describe_kernel(&trust.unsampled, "; ", title);
}

static struct error *run(void *values, const struct arguments *arguments, int *status)
{
    (void)status;
    struct export_command_options *options = values;
    const struct format *format;
    TRY(choose_format(options, &format));
    bool by_samples = options->weight && strcmp(options->weight, "samples") == 0;
    if (options->weight && !by_samples && strcmp(options->weight, "events") != 0)
        return error_usage("--weight is samples or events, not '%s'", options->weight);

    AUTO_BUFFER struct buffer default_path = {0};
    buffer_format(&default_path, "profile%s", format->suffixes[0]);
    const char *path = options->output ? options->output : buffer_text(&default_path);
    AUTO_OUTPUT_FILE struct output_file file = {0};
    TRY(result_file_open(&file, path, &arguments->operands));
    if (!format->write_json && isatty(fileno(file.stream)))
        return error_usage("pprof is binary and will not go to a terminal; give -o FILE");

    if (!format->write_json)
        options->input.merging = (struct merge_options){TIME_UNUSED, .threads = THREADS_AS_FITS};
    AUTO_INPUT struct input input = {0};
    TRY(input_load(&input, &options->input, arguments->operands.items, arguments->operands.count,
                   0));
    if (format->write_json) {
        AUTO_BUFFER struct buffer title = {0};
        compose_title(&input, &title);
        format->write_json(&input.profile,
                           &(struct export_options){input.view, by_samples, buffer_text(&title)},
                           file.stream);
    } else {
        TRY(write_pprof(&input, file.stream));
    }
    TRY(output_file_commit(&file));

    if (strcmp(path, "-") != 0) {
        AUTO_BUFFER struct buffer next = {0};
        buffer_format(&next, format->how_to_open, path);
        message("wrote %s; next: %s", path, buffer_text(&next));
    }
    return NULL;
}

#define AT(member) offsetof(struct export_command_options, member)

static const struct option_spec specs[] = {
    {0, "format", OPTION_TEXT, AT(format), "NAME", "pprof, speedscope or firefox"},
    {'o', "output", OPTION_TEXT, AT(output), "FILE", "where to write; - is standard output"},
    {0, "weight", OPTION_TEXT, AT(weight), "samples|events",
     "what the counts are (default: events); pprof gets both"},
    {0},
};

const struct command export_command = {
    .name = "export",
    .summary = "Convert for pprof, speedscope or the Firefox Profiler",
    .usage = "[OPTIONS] [FILE…] --format pprof|speedscope|firefox [-o OUT]",
    .details = "An output that ends in .pb.gz, .speedscope.json or .firefox.json needs no --format."
               "\nThe default output is named profile, with that ending.",
    .topic = TOPIC_SHARING,
    .options =
        (const struct option_group[]){{"Options", specs, 0}, INPUT_OPTION_GROUPS(AT(input)), {0}},
    .values_size = sizeof(struct export_command_options),
    .run = run,
};
