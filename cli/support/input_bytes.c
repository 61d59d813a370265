/* Brings an input's bytes into memory, unless its start shows that it is no profile. */
#include "cli/support/input_bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/units.h"
#include "cli/support/input_perf_data.h"
#include "formats/import/pprof.h"
#include "formats/perf_data/file.h"
#include "formats/ring/reader.h"
#include "formats/ring/writer.h"
#include "formats/text/reader.h"

enum {
    START_BYTES = 256 << 10,
    LONGEST_START_BYTES = 16 << 20, /* if it takes that much to find a whole line */
    LONG_RECORDING_BYTES = 4 << 20,
    SIGNATURE_BYTES = 64, /* enough to know a compressor's or perf's */
    MAGIC_BYTES = sizeof(uint32_t),
};

#define MAX_EXPANDED_BYTES (UINT64_C(4) << 30)

const char *input_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

static struct error *read_rest(struct input_stream *stream, struct buffer *bytes)
{
    if (!stream->packed)
        return ring_read_fd(stream->fd, stream->name, bytes);
    while (!stream->has_ended && bytes->size <= MAX_EXPANDED_BYTES)
        TRY(input_stream_fill(stream, bytes, bytes->size + START_BYTES));
    if (stream->has_ended)
        return NULL;
    return error_hint(error_new("cannot read %s: it expands to more than %s", stream->name,
                                units_size(MAX_EXPANDED_BYTES).text),
                      "unpack it first");
}

/* A ring may lie anywhere in a dump, and a damaged recording may begin with anything. What comes
 * before the first trace of a ring is not kept. */
static struct error *search_for_ring(struct input_stream *stream, struct buffer *bytes, bool *found)
{
    AUTO_BUFFER struct buffer window = {0};
    buffer_append(&window, bytes->data + bytes->size - MAGIC_BYTES, MAGIC_BYTES);
    uint64_t limit = stream->packed ? MAX_EXPANDED_BYTES : RING_MAX_CAPACITY;
    for (uint64_t seen = 0; !stream->has_ended && seen < limit; seen += START_BYTES) {
        memmove(window.data, window.data + window.size - MAGIC_BYTES, MAGIC_BYTES);
        window.size = MAGIC_BYTES;
        TRY(input_stream_fill(stream, &window, START_BYTES));
        if (ring_has_traces(window.data, window.size)) {
            buffer_append(bytes, window.data, window.size);
            *found = true;
            break;
        }
    }
    return NULL;
}

static struct error *read_stream(struct input_stream *stream, struct buffer *bytes)
{
    for (size_t size = START_BYTES; size <= LONGEST_START_BYTES; size *= 4) {
        TRY(input_stream_fill(stream, bytes, size));
        if (ring_has_traces(bytes->data, bytes->size) || pprof_detect(bytes))
            return read_rest(stream, bytes);
        if (stream->has_ended)
            return NULL;
        struct error *refusal = NULL;
        enum text_start start = text_judge_start(stream->name, bytes, &refusal);
        if (start == TEXT_START_UNDECIDED)
            continue;
        bool is_wanted = start == TEXT_START_PROFILE;
        if (start == TEXT_START_BINARY)
            error_keep_first(&refusal, search_for_ring(stream, bytes, &is_wanted));
        if (!is_wanted)
            return refusal;
        error_free(refusal);
        return read_rest(stream, bytes);
    }
    return error_hint(error_new("%s is not a recording, folded stacks or perf script text: no "
                                "stack ends in its first %s",
                                stream->name, units_size(LONGEST_START_BYTES).text),
                      "a folded line is: outer;inner COUNT");
}

static bool is_long_recording(int fd)
{
    struct stat status;
    struct mshot_ring_header header;
    return fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
           status.st_size > LONG_RECORDING_BYTES &&
           pread(fd, &header, sizeof header, 0) == sizeof header &&
           ring_has_signature(&header, sizeof header);
}

static struct error *cannot_open(const char *path)
{
    struct error *error = error_from_errno(errno, "cannot open %s", path);
    if (error->errnum == ENOENT && strcmp(path, DEFAULT_RECORDING) == 0)
        return error_hint(error,
                          access("perf.data", F_OK) == 0
                              ? "there is a perf.data here: put that name at the end of the line"
                              : "name a file, or make one: microshot record -- COMMAND");
    if (error->errnum == EACCES)
        error_hint(error,
                   "a recording is private to whoever made it: read it as that user, or chown it");
    return error;
}

static bool is_perf_data(int folder, const char *path)
{
    struct stat status;
    if (fstatat(folder, path, &status, 0) != 0 || !S_ISREG(status.st_mode))
        return false;
    AUTO_CLOSE int fd = openat(folder, path, O_RDONLY | O_CLOEXEC);
    CLEANUP(input_stream_deinit) struct input_stream stream = {.fd = fd, .name = path};
    AUTO_BUFFER struct buffer start = {0};
    error_free(input_stream_begin(&stream, &start, SIGNATURE_BYTES));
    return perf_data_has_magic(start.data, start.size);
}

bool input_is_perf_data(const char *path)
{
    return is_perf_data(AT_FDCWD, path);
}

/* perf record --kcore and --threads make a folder, in which the file is called data. */
static int open_input(const char *path)
{
    if (strcmp(path, "-") == 0)
        return dup(STDIN_FILENO);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return -1;
    return is_perf_data(fd, "data") ? openat(fd, "data", O_RDONLY | O_CLOEXEC) : TAKE_FD(fd);
}

struct error *input_bytes_init(struct input_bytes *input, const char *path,
                               const struct symbolizer_options *naming)
{
    *input = (struct input_bytes){.fd = -1};
    AUTO_CLOSE int fd = open_input(path);
    if (fd < 0)
        return cannot_open(path);
    if (is_long_recording(fd)) {
        input->size = (uint64_t)lseek(fd, 0, SEEK_END);
        input->fd = TAKE_FD(fd);
        return NULL;
    }
    CLEANUP(input_stream_deinit) struct input_stream stream = {.fd = fd, .name = input_name(path)};
    /* A device may never end. Reading nothing from it tells /dev/null from the others. */
    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISCHR(status.st_mode) && !isatty(fd) &&
        read(fd, &(char){0}, 1) != 0)
        return error_new("cannot read %s: it is a device", stream.name);
    lseek(fd, 0, SEEK_SET);
    TRY(input_stream_begin(&stream, &input->bytes, START_BYTES));
    if (perf_data_has_magic(input->bytes.data, input->bytes.size))
        return input_convert_perf_data(input, &stream, naming);
    TRY(read_stream(&stream, &input->bytes));
    input->size = input->bytes.size;
    if (!input->size)
        return error_hint(error_new("%s is empty", stream.name),
                          "record again, or check the step that wrote it");
    return NULL;
}

void input_bytes_deinit(struct input_bytes *input)
{
    buffer_deinit(&input->bytes);
    cleanup_close(&input->fd);
}
