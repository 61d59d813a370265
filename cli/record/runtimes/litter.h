/* Removes the files that runtimes wrote only because --runtimes asked them to. A file is one of
 * those if it was made during the run, for one of its processes, by a runtime that we switched on
 * and that the process's command line did not. */
#ifndef CLI_RECORD_RUNTIMES_LITTER_H
#define CLI_RECORD_RUNTIMES_LITTER_H

#include "base/intern.h"
#include "base/map.h"
#include "sampler/assembler/assembler.h"

/* A zeroed one removes nothing. */
struct litter {
    struct process_listener listener; /* for the assembler */
    unsigned switched_on;             /* a set of runtimes */
    struct timespec began;
    struct map processes;
    struct string_set folders;
    const char *own_folder;
};

void litter_init(struct litter *litter, unsigned switched_on, char *const *command);

/* Once the assembler is closed and the command has ended. Tells of processes that run on. */
void litter_finish(struct litter *litter, struct notifier *notifier);

#endif
