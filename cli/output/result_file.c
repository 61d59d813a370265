/* An output that must never take the place of a recording. */
#include "cli/output/result_file.h"

#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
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

static struct error *check_inputs(const char *path, const struct option_list *inputs)
{
    struct stat output, input;
    if (!inputs || stat(path, &output) != 0 || !S_ISREG(output.st_mode))
        return NULL;
    for (size_t i = 0; i < inputs->count; i++)
        if (stat(inputs->items[i], &input) == 0 && input.st_dev == output.st_dev &&
            input.st_ino == output.st_ino)
            return error_new("will not write over the input %s", inputs->items[i]);
    return NULL;
}

struct error *result_file_open(struct output_file *file, const char *path,
                               const struct option_list *inputs)
{
    if (!path || strcmp(path, "-") == 0)
        return output_file_open(file, "-", RESULT_MODE);
    struct error *error = is_recording(path)
                              ? error_new("will not write over the recording %s", path)
                              : check_inputs(path, inputs);
    return error ? error_hint(error, "give -o another name")
                 : output_file_open(file, path, RESULT_MODE);
}
