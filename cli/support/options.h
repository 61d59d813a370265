/* Command-line options, described once for both parsing and --help. */
#ifndef CLI_SUPPORT_OPTIONS_H
#define CLI_SUPPORT_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

/* A value that may be given or not, since 0 can be a value too. */
struct option_number {
    uint64_t value;
    bool given;
};

/* The words point into argv. */
struct option_list {
    const char **items;
    size_t count;
};

/* Each kind, and the type of the member that receives it. */
enum option_kind {
    OPTION_FLAG,     /* bool */
    OPTION_TEXT,     /* const char * */
    OPTION_LIST,     /* struct option_list: the option may be repeated */
    OPTION_COUNT,    /* struct option_number */
    OPTION_SIZE,     /* struct option_number, in bytes */
    OPTION_DURATION, /* struct option_number, in nanoseconds */
    OPTION_RATE,     /* struct option_number; "max" is OPTION_MAX */
    OPTION_LEVEL,    /* unsigned: a flag that counts how often it is given */
    OPTION_OPERAND,  /* none: its value goes before the other operands */
    OPTION_IGNORED,  /* none: a flag that asks for what is done anyway */
};

#define OPTION_MAX UINT64_MAX

/* A table of these ends with a zeroed one. */
struct option_spec {
    char letter;      /* or 0 */
    const char *name; /* without the dashes */
    enum option_kind kind;
    size_t offset;          /* of the member, in the structure that the table describes */
    const char *value_name; /* for --help; NULL for a flag */
    const char *help;
};

/* A table, and where its structure lies in the command's. A list ends with a zeroed group.
 * Options with the same letter all receive its value; otherwise the first of a name hides the rest.
 */
struct option_group {
    const char *title;
    const struct option_spec *specs;
    size_t offset;
};

struct arguments {
    struct option_list operands; /* the words that are not options */
    char **command;              /* for another program, ending in NULL; or NULL */
    bool help;
    char refused[32]; /* with its dashes: an unknown option, or a letter that got no good value */
};

/* Where a command line for another program begins. */
enum program_start {
    PROGRAM_NOWHERE, /* what follows "--" are operands, even if they begin with a dash */
    PROGRAM_AFTER_DASHES,
    PROGRAM_AT_OPERAND, /* or after "--" */
};

struct error *options_parse(const struct option_group *groups, char **words,
                            enum program_start program, void *values,
                            struct arguments *arguments) MUST_USE;
void options_release(const struct option_group *groups, void *values, struct arguments *arguments);
void options_print_help(const struct option_group *groups, FILE *out);

#endif
