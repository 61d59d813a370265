/* An output that is made from recordings, and so must never take the place of one. */
#ifndef CLI_OUTPUT_RESULT_FILE_H
#define CLI_OUTPUT_RESULT_FILE_H

#include "base/file.h"
#include "cli/support/options.h"

/* Like output_file_open(), but refuses to replace a recording. */
struct error *result_file_open(struct output_file *file, const char *path) MUST_USE;

/* Refuses an output that is one of the inputs, under any name. */
struct error *result_file_check_inputs(const char *path, const struct option_list *inputs) MUST_USE;

#endif
