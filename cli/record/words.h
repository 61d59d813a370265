/* The names and descriptions that a recording session makes up. The caller frees each. */
#ifndef CLI_RECORD_WORDS_H
#define CLI_RECORD_WORDS_H

#include "sampler/route/route.h"

/* The word as a shell needs it to be written. */
char *words_quote(const char *word);

/* The command line, or else the processes or CPUs that are recorded. */
char *words_describe_target(const struct route_request *request);

/* "profile.snapshot-N.mshot" for the first N above `*number` whose name is free. */
char *words_snapshot_path(const char *output, unsigned *number);

#endif
