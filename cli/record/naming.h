/* The names and descriptions that a recording session makes up. The caller frees each. */
#ifndef CLI_RECORD_NAMING_H
#define CLI_RECORD_NAMING_H

#include "cli/record/options.h"

/* The word as a shell needs it to be written. */
char *quote_for_shell(const char *word);

/* The command line, or else the processes or CPUs that are recorded. */
char *describe_target(const struct route_request *request, const struct record_options *options);

/* "profile.snapshot-N.mshot" for the first N above `*number` whose name is free. */
char *next_snapshot_path(const char *output, unsigned *number);

struct snapshot_survey {
    uint64_t count, newest_unix_ns;
};

/* Of the files that have such names. */
struct snapshot_survey survey_snapshots(const char *output);

#endif
