/* The environment variables by which language runtimes are asked to name their code. */
#ifndef CLI_RECORD_RUNTIMES_VARIABLES_H
#define CLI_RECORD_RUNTIMES_VARIABLES_H

#include "base/vec.h"
#include "sampler/assembler/runtimes.h"

/* A set of runtimes. */
#define RUNTIME_BIT(runtime) (1u << (runtime))

struct runtime_variables {
    VEC(char *) assignments; /* "NAME=VALUE" */
    unsigned switched_on;    /* those that write their files only because of these */
};

/* Whatever our own environment gives those variables stays in them, and prevails. */
void runtime_variables_init(struct runtime_variables *variables);
void runtime_variables_deinit(struct runtime_variables *variables);

/* The runtimes that this word of a command line, or of a variable, asks for their files. */
unsigned runtimes_asked_by(const char *word);

#endif
