/* An output that must never take the place of a recording. */
#include "cli/output/result_file.h"

#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "cli/support/input_bytes.h"
#include "formats/ring/freestanding/layout.h"

#define RESULT_MODE 0666

static bool is_recording(const char *path)
{
    AUTO_CLOSE int fd = -1;
    struct error *error = file_open_regular(path, &fd);
    if (error) {
        error_free(error);
        return false;
    }
    struct mshot_ring_header header;
    return read(fd, &header, sizeof header) == sizeof header &&
           mshot_le32(header.magic) == MSHOT_MAGIC_RING &&
           mshot_le32(header.signature) == MSHOT_SIGNATURE;
}

bool result_file_is_among(const char *path, const struct option_list *inputs)
{
    struct stat output, input;
    if (!inputs || strcmp(path, "-") == 0 || stat(path, &output) != 0 || S_ISCHR(output.st_mode))
        return false;
    for (size_t i = 0; i < inputs->count; i++) {
        const char *name = inputs->items[i];
        if ((strcmp(name, "-") == 0 ? fstat(STDIN_FILENO, &input) : stat(name, &input)) == 0 &&
            input.st_dev == output.st_dev && input.st_ino == output.st_ino)
            return true;
    }
    return false;
}

struct error *result_file_open(struct output_file *file, const char *path,
                               const struct option_list *inputs)
{
    if (!path || strcmp(path, "-") == 0)
        return output_file_open(file, "-", RESULT_MODE);
    const char *kind = is_recording(path) || input_is_perf_data(path) ? "recording"
                       : result_file_is_among(path, inputs)           ? "input"
                                                                      : NULL;
    return kind ? error_hint(error_new("will not write over the %s %s", kind, path),
                             "give -o another name")
                : output_file_open(file, path, RESULT_MODE);
}
