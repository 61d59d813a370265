/* microshot recover: from a memory dump, a serial log or a core file to a recording. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/units.h"
#include "cli/support/command.h"
#include "cli/support/input.h"
#include "cli/support/messages.h"
#include "formats/dump/recovery.h"

struct recover_options {
    const char *elf, *output;
    bool force;
    struct option_number pick;
};

static const struct option_spec specs[] = {
    {'e', "elf", OPTION_TEXT, offsetof(struct recover_options, elf), "FIRMWARE",
     "the firmware that ran; a Linux process's core needs none"},
    {'o', "output", OPTION_TEXT, offsetof(struct recover_options, output), "FILE",
     "the recording to write (default: " DEFAULT_RECORDING ")"},
    {'f', "force", OPTION_FLAG, offsetof(struct recover_options, force), NULL,
     "go on although the ELF's build ID is not the dump's"},
    {0, "pick", OPTION_COUNT, offsetof(struct recover_options, pick), "N",
     "take the Nth of several dumps in a log, or rings in memory"},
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
static struct error *check_output(const char *output, int dump_fd, const char *elf)
{
    struct stat out, in;
    if (strcmp(output, "-") == 0 && isatty(STDOUT_FILENO))
        return error_usage("a recording is binary: give -o a file, or a pipe");
    if (stat(output, &out) != 0)
        return NULL;
    if ((fstat(dump_fd, &in) == 0 && in.st_dev == out.st_dev && in.st_ino == out.st_ino) ||
        (elf && stat(elf, &in) == 0 && in.st_dev == out.st_dev && in.st_ino == out.st_ino))
        return error_hint(error_usage("-o %s would overwrite an input", output),
                          "give -o another name");
    return NULL;
}

static struct error *write_recording(const char *path, const struct buffer *recording)
{
    AUTO_OUTPUT_FILE struct output_file file = {0};
    TRY(output_file_open(&file, path, S_IRUSR | S_IWUSR));
    fwrite(recording->data, 1, recording->size, file.stream);
    return output_file_commit(&file);
}

static void summarize(const struct recovery *recovery, const struct dump *dump, const char *output)
{
    AUTO_BUFFER struct buffer text = {0};
    buffer_format(&text, "recovered %s sample%s", units_count(recovery->samples).text,
                  recovery->samples == 1 ? "" : "s");
    if (recovery->runs > 1)
        buffer_format(&text, " of %zu runs", recovery->runs);
    buffer_format(&text, "%s from %s", recovery->crashed ? " and a crash" : "",
                  dump_form_name(dump->form));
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
    if (arguments->operands.count != 1)
        return error_usage("recover takes one dump, log or core file");
    if (options->pick.given && !options->pick.value)
        return error_usage("--pick counts from 1");
    const char *path = arguments->operands.items[0];
    const char *name = strcmp(path, "-") == 0 ? "standard input" : path;
    const char *output = options->output ? options->output : DEFAULT_RECORDING;

    AUTO_CLOSE int fd = -1;
    TRY(open_dump(path, &fd));
    TRY(check_output(output, fd, options->elf));
    AUTO_ELF struct elf_file *elf = NULL;
    if (options->elf)
        TRY(error_hint(elf_file_open(options->elf, ELF_COPY, &elf),
                       "--elf takes the linker's output, not a .bin or .hex made from it"));

    CLEANUP(dump_deinit) struct dump dump = {0};
    TRY(error_wrap(dump_read(&dump, fd), "%s", name));
    CLEANUP(recovery_cleanup) struct recovery recovery = {0};
    TRY(recovery_make(&recovery, &dump,
                      &(struct recovery_options){name, elf, options->force, options->pick.value,
                                                 &message_notifier}));
    TRY(write_recording(output, &recovery.recording));
    summarize(&recovery, &dump, output);
    return NULL;
}

const struct command recover_command = {
    .name = "recover",
    .summary = "Make a recording from a memory dump, a serial log or a core file",
    .usage = "DUMP --elf FIRMWARE [-o FILE]\nCORE [-o FILE]",
    .details = "DUMP is told by its content: raw memory from any address, an ELF core, Intel HEX,\n"
               "S-records, a hex listing of gdb, OpenOCD, J-Link or xxd, or a serial log. - is\n"
               "standard input. Whatever is intact is kept, and what was lost is said.",
    .topic = TOPIC_RECORDING,
    .options = (const struct option_group[]){{"Options", specs, 0}, {0}},
    .values_size = sizeof(struct recover_options),
    .run = run,
};
