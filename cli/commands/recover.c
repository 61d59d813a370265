/* microshot recover: from a memory dump, a serial log or a core file to a recording. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/units.h"
#include "cli/output/result_file.h"
#include "cli/support/command.h"
#include "cli/support/firmware_files.h"
#include "cli/support/input.h"
#include "cli/support/messages.h"
#include "formats/dump/advice.h"
#include "formats/dump/recovery.h"
#include "formats/dump/state/core.h"
#include "formats/ring/reader.h"

struct recover_options {
    struct option_list elves;
    const char *output, *core;
    bool force, joins;
    struct option_number pick;
};

static const struct option_spec specs[] = {
    {'e', "elf", OPTION_LIST, offsetof(struct recover_options, elves), "FIRMWARE",
     "the firmware that ran; again for a bootloader, a ROM or a secure image"},
    {'o', "output", OPTION_TEXT, offsetof(struct recover_options, output), "FILE",
     "the recording to write (default: " DEFAULT_RECORDING ")"},
    {'f', "force", OPTION_FLAG, offsetof(struct recover_options, force), NULL,
     "go on although the ELF's build ID is not the dump's"},
    {0, "pick", OPTION_COUNT, offsetof(struct recover_options, pick), "N",
     "take only the Nth of several dumps in a log, or rings in memory"},
    {0, "join", OPTION_FLAG, offsetof(struct recover_options, joins), NULL,
     "with --pick: also the dumps that go with it"},
    {0, "write-core", OPTION_TEXT, offsetof(struct recover_options, core), "OUT",
     "also write the crash as a core file for gdb"},
    {0},
};

static struct error *open_dump(const char *path, int *fd)
{
    struct stat status;
    *fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (*fd < 0 || fstat(*fd, &status) != 0)
        return error_from_errno(errno, "cannot open %s", path);
    if (S_ISDIR(status.st_mode))
        return error_from_errno(EISDIR, "cannot read %s", path);
    if (isatty(*fd))
        return error_hint(error_new("%s is a terminal or a serial port, which never ends", path),
                          "save its output in a file, and give that");
    return NULL;
}

/* A dump may be the only evidence that there will ever be. */
static struct error *check_output(const char *option, const char *output,
                                  const struct option_list *dumps, const struct option_list *elves)
{
    if (strcmp(output, "-") == 0 && isatty(STDOUT_FILENO))
        return error_usage("what %s writes is binary: give it a file, or a pipe", option);
    if (result_file_is_among(output, dumps) || result_file_is_among(output, elves))
        return error_hint(error_usage("%s %s would overwrite an input", option, output),
                          "give %s another name", option);
    return NULL;
}

static const char *name_of(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

static struct error *read_dump(struct dump *dump, const char *path)
{
    AUTO_CLOSE int fd = -1;
    TRY(open_dump(path, &fd));
    return error_wrap(dump_read(dump, fd), "%s", name_of(path));
}

/* Of several, one that has nothing costs only itself. */
static struct error *read_dumps(struct dump *all, const struct option_list *paths)
{
    if (paths->count == 1)
        return read_dump(all, paths->items[0]);
    for (size_t i = 0; i < paths->count; i++) {
        CLEANUP(dump_deinit) struct dump dump = {0};
        TRY(read_dump(&dump, paths->items[i]));
        if (dump.rings.count)
            dump_add(all, &dump);
        else
            message_error(dump_explain_failure(&dump, name_of(paths->items[i]), NULL));
    }
    return all->rings.count ? NULL : error_new("none of the dumps can be recovered");
}

static struct error *write_file(const char *path, const struct buffer *bytes)
{
    AUTO_OUTPUT_FILE struct output_file file = {0};
    TRY(output_file_open(&file, path, S_IRUSR | S_IWUSR));
    fwrite(bytes->data, 1, bytes->size, file.stream);
    return output_file_commit(&file);
}

static struct error *write_core(const char *path, const struct buffer *recording)
{
    CLEANUP(ring_scan_deinit) struct ring_scan scan;
    TRY(ring_scan_init(&scan, recording->data, recording->size));
    AUTO_PROFILE struct profile profile;
    profile_init(&profile);
    TRY(ring_read(&profile, &scan, &(struct ring_read_options){0}));
    if (profile.sources.items->run.route == MSHOT_ROUTE_GDB)
        return error_hint(error_new("record --gdb keeps no copy of a crash's stack"),
                          "give recover a dump of the board's ring");
    if (profile.sources.items->run.route != MSHOT_ROUTE_FIRMWARE)
        return error_new("the dump is of no firmware, and gdb reads a process's core as it is");
    VEC_FOREACH(moment, &profile.moments) {
        if (moment->type != MSHOT_RECORD_CRASH)
            continue;
        AUTO_BUFFER struct buffer core = {0};
        TRY(core_write(profile.sources.items, moment, &core));
        TRY(write_file(path, &core));
        message("wrote %s, for: gdb-multiarch FIRMWARE %s\n"
                "  of memory that the crash did not keep, gdb shows the ELF's initial values",
                path, path);
        return NULL;
    }
    return error_new("the dump holds no crash");
}

static void summarize(const struct recovery *recovery, const struct dump *dump, const char *output)
{
    AUTO_BUFFER struct buffer text = {0};
    buffer_format(&text, "recovered %s sample%s", units_count(recovery->samples).text,
                  recovery->samples == 1 ? "" : "s");
    if (recovery->runs > 1)
        buffer_format(&text, " of %zu runs", recovery->runs);
    buffer_format(&text, "%s from ", recovery->crashed ? " and a crash" : "");
    if (recovery->joined > 1)
        buffer_format(&text, "%s dumps%s", units_count(recovery->joined).text,
                      dump->files > 1 ? "" : " in ");
    if (dump->files <= 1 || recovery->joined == 1)
        buffer_append_text(&text, dump_form_name(dump->form));
    if (strcmp(output, "-") != 0)
        buffer_format(&text, "\n  next: microshot info %s", output);
    message("%s", buffer_text(&text));
}

static void recovery_cleanup(struct recovery *recovery)
{
    buffer_deinit(&recovery->recording);
}

static struct error *run(void *values, const struct arguments *arguments, int *status)
{
    (void)status;
    const struct recover_options *options = values;
    const struct option_list *paths = &arguments->operands;
    if (!paths->count)
        return error_usage("recover takes a dump, a log or a core file");
    if (options->pick.given && !options->pick.value)
        return error_usage("--pick counts from 1");
    const char *output = options->output ? options->output : DEFAULT_RECORDING;
    TRY(check_output("-o", output, paths, &options->elves));
    if (options->core && strcmp(options->core, output) == 0)
        return error_usage("--write-core and -o name the same file");
    if (options->core)
        TRY(check_output("--write-core", options->core, paths, &options->elves));
    CLEANUP(firmware_files_deinit) firmware_files elves = {0};
    TRY(firmware_files_open(&elves, &options->elves));

    CLEANUP(dump_deinit) struct dump dump = {0};
    TRY(read_dumps(&dump, paths));
    CLEANUP(recovery_cleanup) struct recovery recovery = {0};
    TRY(recovery_make(&recovery, &dump,
                      &(struct recovery_options){
                          .name = paths->count > 1 ? "the input" : name_of(paths->items[0]),
                          .elves = elves.items,
                          .elf_count = elves.count,
                          .force = options->force,
                          .pick = options->pick.value,
                          .joins = options->joins,
                          .notifier = &message_notifier,
                      }));
    TRY(write_file(output, &recovery.recording));
    summarize(&recovery, &dump, output);
    return options->core ? error_wrap(write_core(options->core, &recovery.recording),
                                      "cannot write the core %s", options->core)
                         : NULL;
}

const struct command recover_command = {
    .name = "recover",
    .summary = "Make a recording from a memory dump, a serial log or a core file",
    .usage = "DUMP… --elf FIRMWARE [-o FILE]\nCORE [-o FILE]",
    .details =
        "DUMP is told by its content: raw memory from any address, an ELF core, Intel HEX,\n"
        "S-records, a hex listing of gdb, OpenOCD, J-Link or xxd, a serial log, or a Zephyr\n"
        "coredump. - is standard input. Dumps of one board are joined, with each sample once.\n"
        "Whatever is intact is kept, and what was lost is said.",
    .topic = TOPIC_RECORDING,
    .options = (const struct option_group[]){{"Options", specs, 0}, {0}},
    .values_size = sizeof(struct recover_options),
    .run = run,
};
