/* Brings an input's bytes into memory, unless its start shows that it is no profile. */
#include "cli/support/input_bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/units.h"
#include "formats/ring/reader.h"
#include "formats/ring/writer.h"
#include "formats/text/reader.h"

enum {
    START_BYTES = 256 << 10,
    LONGEST_START_BYTES = 16 << 20, /* if it takes that much to find a whole line */
    LONG_RECORDING_BYTES = 4 << 20,
    MAGIC_BYTES = sizeof(uint32_t),
};

struct input_stream {
    int fd;
    const char *name;
    bool has_ended;
};

const char *input_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

static struct error *fill(struct input_stream *stream, struct buffer *bytes, size_t size)
{
    while (bytes->size < size && !stream->has_ended) {
        size_t wanted = size - bytes->size;
        ssize_t got = read(stream->fd, buffer_reserve(bytes, wanted), wanted);
        if (got < 0 && errno != EINTR)
            return error_from_errno(errno, "cannot read %s", stream->name);
        bytes->size += (size_t)MAX_OF(got, 0);
        stream->has_ended = got == 0;
    }
    return NULL;
}

/* A ring may lie anywhere in a dump, and a damaged recording may begin with anything. What comes
 * before the first trace of a ring is not kept. */
static struct error *search_for_ring(struct input_stream *stream, struct buffer *bytes, bool *found)
{
    AUTO_BUFFER struct buffer window = {0};
    buffer_append(&window, bytes->data + bytes->size - MAGIC_BYTES, MAGIC_BYTES);
    for (uint64_t seen = 0; !stream->has_ended && seen < RING_MAX_CAPACITY; seen += START_BYTES) {
        memmove(window.data, window.data + window.size - MAGIC_BYTES, MAGIC_BYTES);
        window.size = MAGIC_BYTES;
        TRY(fill(stream, &window, START_BYTES));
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
        TRY(fill(stream, bytes, size));
        if (ring_has_traces(bytes->data, bytes->size))
            return ring_read_fd(stream->fd, stream->name, bytes);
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
        return ring_read_fd(stream->fd, stream->name, bytes);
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

struct error *input_read_bytes(const char *path, struct buffer *bytes)
{
    return input_read_unless_long(path, bytes, NULL);
}

struct error *input_read_unless_long(const char *path, struct buffer *bytes, int *long_fd)
{
    bool is_stdin = strcmp(path, "-") == 0;
    AUTO_CLOSE int fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0) {
        struct error *error = error_from_errno(errno, "cannot open %s", path);
        if (error->errnum == ENOENT && strcmp(path, DEFAULT_RECORDING) == 0)
            error_hint(error, "name a file, or make one: microshot record -- COMMAND");
        if (error->errnum == EACCES)
            error_hint(
                error,
                "a recording is private to whoever made it: read it as that user, or chown it");
        return error;
    }
    if (long_fd && is_long_recording(fd)) {
        *long_fd = TAKE_FD(fd);
        return NULL;
    }
    struct input_stream stream = {.fd = fd, .name = input_name(path)};
    /* A device may never end. Reading nothing from it tells /dev/null from the others. */
    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISCHR(status.st_mode) && !isatty(fd) &&
        read(fd, &(char){0}, 1) != 0)
        return error_new("cannot read %s: it is a device", stream.name);
    lseek(fd, 0, SEEK_SET);
    TRY(read_stream(&stream, bytes));
    if (!bytes->size)
        return error_hint(error_new("%s is empty", stream.name),
                          "record again, or check the step that wrote it");
    return NULL;
}
