/* The options and the output file of the commands that draw. */
#ifndef CLI_OUTPUT_PICTURE_FILE_H
#define CLI_OUTPUT_PICTURE_FILE_H

#include "base/file.h"
#include "cli/support/options.h"
#include "viewer/graph/picture.h"

/* The output is not among them, since its default differs between commands. */
struct picture_options {
    const char *format, *title, *min_width;
    struct option_number width;
    bool icicle, inverted;
};

extern const struct option_spec picture_option_specs[];

struct picture_file {
    struct output_file output;
    bool is_svg;
    struct picture picture; /* with what the options decide; the caller adds the rest */
};

/* Checks the options and opens the file, so that a mistake shows before any long work.
 * `file` starts zeroed. */
struct error *picture_file_open(struct picture_file *file, const struct picture_options *options,
                                const char *path, const struct option_list *inputs) MUST_USE;

/* Draws `file->picture` and puts the file in place. */
struct error *picture_file_commit(struct picture_file *file) MUST_USE;
void picture_file_deinit(struct picture_file *file);

#define AUTO_PICTURE_FILE CLEANUP(picture_file_deinit)

#endif
