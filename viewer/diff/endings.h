/* Whether the runs of both sides ended alike. One that ended early did less work, which would
 * look like a gain. */
#ifndef VIEWER_DIFF_ENDINGS_H
#define VIEWER_DIFF_ENDINGS_H

#include "formats/profile/profile.h"

/* For each side, sets what went wrong, such as "run 2 was ended by SIGSEGV", or NULL. The caller
 * frees both. `same_work` says that both are meant to be whole runs. */
void endings_compare(const struct profile *before, const struct profile *after, bool same_work,
                     char *troubles[2]);

#endif
