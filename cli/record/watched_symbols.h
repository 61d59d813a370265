/* Finds the addresses of the breakpoints that are given by a symbol's name, as in mem:counter:w. */
#ifndef CLI_RECORD_WATCHED_SYMBOLS_H
#define CLI_RECORD_WATCHED_SYMBOLS_H

#include "base/error.h"
#include "base/notifier.h"
#include "sampler/assembler/target.h"

/* Whose symbols they are: the one process of `pids`, or with none the command, which may be NULL.
 */
struct watched_target {
    const pid_list *pids;
    char *const *command;
    struct notifier *notifier;
};

/* `*resolved` is the list of events with each such address filled in, for the caller to free. For a
 * position-independent command, this turns address randomisation off in all that we start. */
struct error *watched_symbols_resolve(const char *events, const struct watched_target *target,
                                      char **resolved) MUST_USE;

#endif
