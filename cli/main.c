/* Finds the command, reads its options, runs it, and turns the outcome into an exit status. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "cli/record/launcher.h"
#include "cli/record/naming.h"
#include "cli/support/command.h"
#include "cli/support/messages.h"
#include "cli/support/perf_habits.h"

static const struct command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "commands.def"
#undef COMMAND
};

static int failure_status = EXIT_FAILURE;

static void out_of_memory(void)
{
    fputs("microshot: out of memory\n  raise the limit (ulimit -v), or read less with --last\n",
          stderr);
    _exit(failure_status);
}

static void print_overview(FILE *out)
{
    static const char *const topics[] = {
        [TOPIC_RECORDING] = "Record",
        [TOPIC_READING] = "Read",
        [TOPIC_SHARING] = "Share",
        [TOPIC_MACHINE] = "Look at the machine",
    };
    fputs("usage: microshot COMMAND [OPTIONS]\n\n"
          "A sampling profiler. Begin with: microshot flame -- YOUR-PROGRAM\n",
          out);
    for (size_t topic = 0; topic < COUNT_OF(topics); topic++) {
        fprintf(out, "\n%s:\n", topics[topic]);
        for (size_t i = 0; i < COUNT_OF(commands); i++)
            if (commands[i]->topic == topic)
                fprintf(out, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
    }
    fputs("\nmicroshot COMMAND --help lists a command's options.\n", out);
}

static void print_help(const struct command *command)
{
    const char *lead = "usage:";
    for (const char *form = command->usage, *end;; form = end + 1, lead = "      ") {
        end = strchrnul(form, '\n');
        printf("%s microshot %s %.*s\n", lead, command->name, (int)(end - form), form);
        if (!*end)
            break;
    }
    printf("\n%s.\n", command->summary);
    if (command->details)
        printf("\n%s\n", command->details);
    options_print_help(command->options, stdout);
}

static const struct command *find_command(const char *name)
{
    const struct command *nearest = commands[0];
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
        if (text_distance(name, commands[i]->name) < text_distance(name, nearest->name))
            nearest = commands[i];
    }
    const char *advice = perf_habits_advise_command(name);
    if (advice)
        message("unknown command '%s'\n  %s", name, advice);
    else if (text_distance(name, nearest->name) <= 2)
        message("unknown command '%s'\n  did you mean %s?", name, nearest->name);
    else
        message("unknown command '%s'\n  microshot --help lists the commands", name);
    return NULL;
}

static struct error *flush_output(void)
{
    bool failed = fflush(stdout) != 0 || ferror(stdout);
    return failed ? error_from_errno(errno ? errno : EIO, "cannot write standard output") : NULL;
}

/* For `flame ls`, which takes ls for a file. */
static void suggest_dashes(struct error *error, const struct command *command, char **words,
                           const char *operand)
{
    AUTO_FREE char *program = NULL;
    error_free(launcher_find_program(operand, &program, &(int){0}));
    bool is_no_profile = strstr(error->message, " is not a recording");
    bool is_no_file = access(operand, F_OK) != 0 && (error->usage || error->errnum == ENOENT);
    if (!program || !(is_no_profile || is_no_file || (error->usage && strchr(operand, '/'))))
        return;
    AUTO_BUFFER struct buffer line = {0};
    for (; *words; words++) {
        AUTO_FREE char *quoted = quote_for_shell(*words);
        buffer_format(&line, "%s %s", *words == operand ? " --" : "", quoted);
    }
    error_hint(error, "to profile that program, put -- before it: microshot %s%s", command->name,
               buffer_text(&line));
}

static void add_advice(struct error *error, const struct command *command, char **words,
                       const struct arguments *arguments)
{
    const char *advice = perf_habits_advise_option(command->name, arguments->refused);
    if (advice)
        error_hint(error, "that is perf's; here, %s", advice);
    if (command->program == PROGRAM_AFTER_DASHES && !arguments->command &&
        arguments->operands.count)
        suggest_dashes(error, command, words, arguments->operands.items[0]);
}

static int run(const struct command *command, char **words)
{
    AUTO_FREE void *values = alloc_zeroed(1, command->values_size);
    struct arguments arguments = {0};
    int status = 0;
    if (command->passes_status)
        failure_status = EXIT_MICROSHOT_FAILED;

    struct error *error =
        options_parse(command->options, words, command->program, values, &arguments);
    if (!error && arguments.help)
        print_help(command);
    else if (!error)
        error = command->run(values, &arguments, &status);
    if (error)
        add_advice(error, command, words, &arguments);
    options_release(command->options, values, &arguments);
    if (!error)
        error = flush_output();

    /* A reader such as head closed the pipe on purpose, so that is no error. */
    if (!error || error->errnum == EPIPE) {
        error_free(error);
        return status;
    }
    if (error->usage && !error->hint)
        error_hint(error, "see: microshot %s --help", command->name);
    if (!status)
        status = error->usage && !command->passes_status ? EXIT_USAGE : failure_status;
    message_error(error);
    return status;
}

/* A file that we open must not take the number of a closed stream, or our messages would be written
 * into it. These stand-ins can be neither read nor written, and a command does not inherit them. */
static void reserve_closed_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/", O_PATH | O_CLOEXEC);
}

int main(int argc, char **argv)
{
    reserve_closed_streams();
    launcher_raise_file_limit();
    alloc_on_failure(out_of_memory);
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "version") == 0) {
        puts("microshot " MICROSHOT_VERSION);
        return 0;
    }
    bool help = strcmp(argv[1], "help") == 0 || strcmp(argv[1], "--help") == 0 ||
                strcmp(argv[1], "-h") == 0;
    if (help && argc == 2) {
        print_overview(stdout);
        return 0;
    }
    const struct command *command = find_command(argv[help ? 2 : 1]);
    if (!command)
        return EXIT_USAGE;
    return run(command, help ? (char *[]){"--help", NULL} : argv + 2);
}
