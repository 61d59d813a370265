/* microshot pack: a copy of a recording with its names inside. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"
#include "cli/support/command.h"
#include "cli/support/input.h"
#include "cli/support/messages.h"
#include "symbolizer/pack.h"

struct pack_options {
    const char *output;
    struct naming_options naming;
};

static const struct option_spec specs[] = {
    {'o', "output", OPTION_TEXT, offsetof(struct pack_options, output), "FILE",
     "where to write the copy; it may be the recording itself"},
    {0},
};

static struct error *pack(const struct naming_options *naming, const char *path,
                          struct buffer *packed, struct pack_summary *summary)
{
    const char *name = input_name(path);
    TRY(input_check_naming(naming));
    AUTO_BUFFER struct buffer bytes = {0};
    TRY(input_read_bytes(path, naming, &bytes));
    CLEANUP(ring_scan_deinit) struct ring_scan scan;
    TRY(error_wrap(ring_scan_init(&scan, bytes.data, bytes.size), "cannot pack %s", name));
    if (!scan.blocks.count)
        return error_hint(error_new("cannot pack %s: no block of it is intact", name),
                          "copy it again, or record again");

    /* Both forms of each name are stored, and the first naming gives the short one. */
    struct naming_options short_naming = *naming;
    short_naming.full_names = false;
    struct symbolizer *symbolizer = input_symbolizer(&short_naming, &message_notifier);
    struct error *error = pack_recording(symbolizer, &scan, name, packed, summary);
    symbolizer_free(symbolizer);
    return error;
}

static void summarize(const char *output, size_t bytes, const struct pack_summary *summary)
{
    AUTO_BUFFER struct buffer text = {0};
    buffer_format(&text, "wrote %s (%s), adding the names of %s address%s in %zu module%s", output,
                  units_size(bytes).text, units_count(summary->addresses).text,
                  summary->addresses == 1 ? "" : "es", summary->modules,
                  summary->modules == 1 ? "" : "s");
    if (summary->missing_modules)
        buffer_format(&text, "; %zu still lack%s names", summary->missing_modules,
                      summary->missing_modules == 1 ? "s" : "");
    message("%s", buffer_text(&text));
}

static struct error *run(void *values, const struct arguments *arguments, int *status)
{
    (void)status;
    const struct pack_options *options = values;
    if (arguments->operands.count > 1)
        return error_usage("pack takes one recording");
    if (!options->output)
        return error_usage("name the copy with -o");
    bool to_stdout = strcmp(options->output, "-") == 0;
    if (to_stdout && isatty(STDOUT_FILENO))
        return error_usage("a recording is not written to a terminal");
    if (input_is_perf_data(options->output))
        return error_hint(error_new("will not write over perf's file %s", options->output),
                          "give -o another name");
    const char *path = arguments->operands.count ? arguments->operands.items[0] : DEFAULT_RECORDING;

    AUTO_BUFFER struct buffer packed = {0};
    struct pack_summary summary = {0};
    TRY(pack(&options->naming, path, &packed, &summary));

    /* The copy is as private as the original. */
    struct stat original;
    mode_t mode =
        stat(path, &original) == 0 ? (original.st_mode & DEFFILEMODE) | S_IWUSR : S_IRUSR | S_IWUSR;
    AUTO_OUTPUT_FILE struct output_file out = {0};
    TRY(output_file_open(&out, options->output, mode));
    fwrite(packed.data, 1, packed.size, out.stream);
    TRY(output_file_commit(&out));
    summarize(to_stdout ? "standard output" : options->output, packed.size, &summary);
    return NULL;
}

const struct command pack_command = {
    .name = "pack",
    .summary = "Copy a recording with its names inside, to open on any machine",
    .usage = "[OPTIONS] [FILE] -o OUT",
    .details =
        "The copy holds the functions, files, lines and inlined calls of every sampled address, "
        "in\n"
        "both short and full form. That of a firmware's recording also holds the firmware's code.",
    .topic = TOPIC_SHARING,
    .options = (const struct option_group[]){{"Options", specs, 0},
                                             {"Names", naming_option_specs,
                                              offsetof(struct pack_options, naming)},
                                             {0}},
    .values_size = sizeof(struct pack_options),
    .run = run,
};
