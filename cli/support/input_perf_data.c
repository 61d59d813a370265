/* Turns an input that is perf's own file into a recording. */
#include "cli/support/input_perf_data.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "base/units.h"
#include "sampler/perf_data/convert.h"
#include "symbolizer/search/search.h"

#define PIECE_BYTES      (1u << 20)
#define MAX_COPIED_BYTES (UINT64_C(64) << 30)

struct searching_finder {
    struct binary_finder finder;
    struct search *search;
};

static struct elf_file *find_binary(struct binary_finder *finder,
                                    const struct module_description *module)
{
    return search_binary(CONTAINER_OF(finder, struct searching_finder, finder)->search, module);
}

static struct error *cannot_copy(int errnum, const char *name)
{
    return error_hint(
        error_from_errno(errnum, "cannot keep a copy of %s in %s", name, file_temporary_folder()),
        "set TMPDIR to a folder with room, or name a perf.data that is not compressed");
}

/* What says how to read the records comes after them, so a pipe's bytes must be kept. */
static struct error *copy_to_file(struct input_bytes *input, struct input_stream *stream, int *fd)
{
    AUTO_FREE char *path = alloc_format("%s/microshot-XXXXXX", file_temporary_folder());
    *fd = mkostemp(path, O_CLOEXEC);
    if (*fd < 0)
        return cannot_copy(errno, stream->name);
    unlink(path);
    for (struct buffer *piece = &input->bytes; piece->size;) {
        int errnum = file_write_at(*fd, piece->data, piece->size, (off_t)input->size);
        if (errnum)
            return cannot_copy(errnum, stream->name);
        input->size += piece->size;
        if (input->size > MAX_COPIED_BYTES)
            return error_hint(
                error_new("%s is longer than %s", stream->name, units_size(MAX_COPIED_BYTES).text),
                "save it uncompressed, and name that file");
        piece->size = 0;
        TRY(input_stream_fill(stream, piece, PIECE_BYTES));
    }
    return NULL;
}

struct error *input_convert_perf_data(struct input_bytes *input, struct input_stream *stream,
                                      const struct symbolizer_options *naming)
{
    struct stat status;
    AUTO_CLOSE int copy = -1;
    if (!stream->packed && fstat(stream->fd, &status) == 0 && S_ISREG(status.st_mode))
        input->size = (uint64_t)status.st_size;
    else
        TRY(copy_to_file(input, stream, &copy));
    input->bytes.size = 0;
    input->was_perf_data = true;

    input->fd = memfd_create("recording", MFD_CLOEXEC);
    AUTO_FCLOSE FILE *out = input->fd < 0 ? NULL : fdopen(dup(input->fd), "w");
    if (!out)
        return error_from_errno(errno, "cannot read %s", stream->name);
    struct searching_finder searching = {{find_binary, search_debug_frames}, search_new(naming)};
    struct error *error = perf_data_convert(copy < 0 ? stream->fd : copy, stream->name,
                                            &searching.finder, naming->notifier, out);
    search_free(searching.search);
    if (!error && (fflush(out) != 0 || ferror(out)))
        return error_from_errno(errno, "cannot read %s", stream->name);
    return error;
}
