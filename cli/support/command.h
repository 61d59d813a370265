/* What a file in cli/commands/ defines. */
#ifndef CLI_SUPPORT_COMMAND_H
#define CLI_SUPPORT_COMMAND_H

#include "cli/support/options.h"

enum exit_status {
    EXIT_USAGE = 2,
    EXIT_MICROSHOT_FAILED = 125, /* for a command that otherwise passes on a program's status */
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
};

enum command_topic {
    TOPIC_RECORDING,
    TOPIC_READING,
    TOPIC_SHARING,
    TOPIC_MACHINE,
};

struct command {
    const char *name;
    const char *summary; /* one line */
    const char *usage;   /* what follows the name; one form a line */
    const char *details; /* paragraphs for --help, or NULL */
    enum command_topic topic;
    const struct option_group *options;
    size_t values_size; /* of the zeroed structure that receives the options */
    enum program_start program;
    bool passes_status; /* its own failures, wrong usage too, exit with 125 */

    /* `status` starts at 0. An error is printed, and if `status` is still 0, chooses it. */
    struct error *(*run)(void *values, const struct arguments *arguments, int *status);
};

#define COMMAND(name) extern const struct command name##_command;
#include "commands.def"
#undef COMMAND

#endif
