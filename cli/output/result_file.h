/* An output that is made from recordings, and so must never take the place of one. */
#ifndef CLI_OUTPUT_RESULT_FILE_H
#define CLI_OUTPUT_RESULT_FILE_H

#include "base/file.h"
#include "cli/support/options.h"

/* Whether writing `path` would destroy one of `inputs`, under any name or as standard input. */
bool result_file_is_among(const char *path, const struct option_list *inputs);

/* Like output_file_open(), with NULL for standard output. Refuses to replace a recording, or one
 * of `inputs` under any name; those may be NULL. */
struct error *result_file_open(struct output_file *file, const char *path,
                               const struct option_list *inputs) MUST_USE;

#endif
