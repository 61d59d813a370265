/* microshot record: samples into a ring file. */
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "cli/push/stream.h"
#include "cli/record/naming.h"
#include "cli/record/session.h"
#include "cli/support/command.h"
#include "cli/support/input.h"

struct values {
    const char *output;
    bool appends, is_quiet;
    struct option_list firmware;
    struct record_options record;
    struct snapshot_options snapshots;
    struct stream_options stream;
};

static const struct option_spec output_specs[] = {
    {'o', "output", OPTION_TEXT, offsetof(struct values, output), "FILE",
     "where to record (default: " DEFAULT_RECORDING ")"},
    {0, "append", OPTION_FLAG, offsetof(struct values, appends), NULL,
     "go on in that ring, after the runs that it holds"},
    {0},
};

/* To the commands that also read, --pid is a filter. */
static const struct option_spec own_target_specs[] = {
    {0, "pid", OPTION_LIST, offsetof(struct values, record.pids), "PID,…", "the same as -p"},
    {'q', "quiet", OPTION_FLAG, offsetof(struct values, is_quiet), NULL,
     "print no summary, unless samples are missing"},
    {'z', "compress", OPTION_IGNORED, 0, NULL, "changes nothing: a recording is always compressed"},
    {0},
};

static const struct option_spec board_specs[] = {
    {0, "elf", OPTION_LIST, offsetof(struct values, firmware), "FIRMWARE",
     "what the board runs; again for a bootloader, a ROM or a secure image"},
    {0},
};

static char *next_command(const char *output)
{
    if (strcmp(output, DEFAULT_RECORDING) == 0)
        return alloc_string("microshot flame");
    AUTO_FREE char *quoted = quote_for_shell(output);
    return alloc_format("microshot flame %s%s", output[0] == '-' ? "./" : "", quoted);
}

/* Pyroscope shows a profile as CPU time only if it is one. The simulator has no clock. */
static void choose_clock(struct record_options *options)
{
    static const char *const clock = "cpu-clock";
    if (!options->via || strcmp(options->via, "sim") != 0)
        options->events = (struct option_list){alloc_copy(&clock, sizeof clock), 1};
}

static struct error *run(void *untyped, const struct arguments *arguments, int *status)
{
    struct values *values = untyped;
    struct record_job job = {
        .options = &values->record,
        .command = arguments->command,
        .firmware = values->firmware,
        .output = values->output ? values->output : DEFAULT_RECORDING,
        .appends = values->appends,
        .snapshots = values->snapshots,
    };
    if (values->firmware.count && !values->record.gdb)
        return error_usage("--elf is the firmware of a board: add --gdb HOST:PORT");
    if (strcmp(job.output, "-") == 0)
        return error_usage("a recording is a ring on disk, so it cannot go to standard output");

    CLEANUP(stream_free) struct stream *stream = NULL;
    TRY(stream_new(&values->stream, job.output, &stream));
    job.observer = stream_observer(stream);
    if (stream && !values->record.ring.given && !(job.appends && access(job.output, F_OK) == 0))
        values->record.ring = (struct option_number){PUSH_DEFAULT_RING, true};

    if (stream && !values->record.events.count && !values->record.gdb)
        choose_clock(&values->record);

    struct record_result result;
    struct error *error = record_session_run(&job, &result);
    *status = result.status;
    if (error)
        return error;
    AUTO_FREE char *next = next_command(result.output);
    if (!values->is_quiet || !result.statistics.samples || result.lost ||
        unsampled_is_notable(&result.unsampled))
        record_print_summary(&result, result.output, next);
    return NULL;
}

const struct command record_command = {
    .name = "record",
    .summary = "Sample a command, running processes or the whole machine",
    .usage = "[OPTIONS] -- COMMAND…\n[OPTIONS] -p PID\n[OPTIONS] --attach-comm NAME | -u USER | -G "
             "CGROUP\n[OPTIONS] -a\n[OPTIONS] --gdb HOST:PORT --elf FIRMWARE",
    .details =
        "Threads, forks and execs are followed. An existing output is kept as FILE.old, and\n"
        "SIGUSR2 writes a snapshot. With -p, -a and the like, a command only says how long\n"
        "to record.\n\n"
        "The exit status is the command's: 127 if it is not found, 126 if it cannot be run,\n"
        "and 125 if microshot itself failed.",
    .topic = TOPIC_RECORDING,
    .options =
        (const struct option_group[]){
            {"Output", output_specs, 0},
            RECORD_OPTION_GROUPS(offsetof(struct values, record)),
            {"With --gdb", board_specs, 0},
            {"As in perf", own_target_specs, 0},
            {"Snapshots", snapshot_option_specs, offsetof(struct values, snapshots)},
            {"Pushing (see microshot push --help)", stream_option_specs,
             offsetof(struct values, stream)},
            {"Application", push_option_specs, offsetof(struct values, stream.push)},
            {0},
        },
    .values_size = sizeof(struct values),
    .program = PROGRAM_AT_OPERAND,
    .passes_status = true,
    .run = run,
};
