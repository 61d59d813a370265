/* A comparison for scripts. docs/diff.md names the members. */
#ifndef VIEWER_DIFF_CHANGE_JSON_H
#define VIEWER_DIFF_CHANGE_JSON_H

#include <stdio.h>

#include "viewer/diff/comparison.h"

/* At most `limit` functions, or all for 0. `regression` may be NULL. */
void change_json_write(const struct comparison *comparison, size_t limit,
                       const struct regression *regression, FILE *out);

#endif
