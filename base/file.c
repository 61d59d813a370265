/* Reading files without hanging on what is not one, and writing them without harm. */
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "base/units.h"

enum {
    MAX_LINKS = 40
};

struct error *file_open_regular(const char *path, int *fd)
{
    struct stat status;
    *fd = -1;
    if (stat(path, &status) != 0)
        return error_from_errno(errno, "cannot open %s", path);
    if (S_ISREG(status.st_mode)) {
        /* The path may have become a FIFO since the look above. */
        AUTO_CLOSE int opened = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
        if (opened < 0 || fstat(opened, &status) != 0)
            return error_from_errno(errno, "cannot open %s", path);
        if (S_ISREG(status.st_mode)) {
            *fd = TAKE_FD(opened);
            return NULL;
        }
    }
    return error_new("cannot open %s: it is not a regular file", path);
}

struct error *file_read_fd(int fd, const char *name, size_t limit, struct buffer *out)
{
    struct stat status;
    size_t start = out->size;
    size_t expected =
        fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
    while (expected <= limit && out->size - start <= limit) {
        size_t have = out->size - start;
        char *room = buffer_reserve(out, expected > have ? expected - have + 4096 : 4096);
        ssize_t got = read(fd, room, out->capacity - out->size);
        if (got == 0)
            return NULL;
        if (got > 0)
            out->size += (size_t)got;
        else if (errno != EINTR)
            return error_from_errno(errno, "cannot read %s", name);
    }
    return error_from_errno(EFBIG, "cannot read %s (the limit is %s)", name,
                            units_size(limit).text);
}

struct error *file_read(const char *path, size_t limit, struct buffer *out)
{
    AUTO_CLOSE int fd = -1;
    TRY(file_open_regular(path, &fd));
    return file_read_fd(fd, path, limit, out);
}

int file_write_at(int fd, const void *bytes, size_t size, off_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = pwrite(fd, (const char *)bytes + done, size - done, offset + (off_t)done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

/* Finds the first symbolic link on the way along `path`, and returns the length of its name. */
static size_t first_link(char *path, struct stat *status)
{
    for (char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        char kept = *end;
        *end = '\0';
        bool link = lstat(path, status) == 0 && S_ISLNK(status->st_mode);
        *end = kept;
        if (link)
            return (size_t)(end - path);
    }
    return 0;
}

struct error *file_resolve_output(const char *path, char **resolved)
{
    AUTO_FREE char *current = alloc_string(path);
    for (int links = 0; links < MAX_LINKS; links++) {
        struct stat status;
        /* The kernel's own links, as in /proc/self/fd, name things that have no path. */
        size_t length = text_starts_with(current, "/proc/") ? 0 : first_link(current, &status);
        if (!length) {
            *resolved = TAKE(current);
            return NULL;
        }
        AUTO_FREE char *link = alloc_copy(current, length);
        if (status.st_uid != geteuid() && status.st_uid != 0)
            return error_hint(
                error_new("cannot write %s: %s is a symbolic link of another user", path, link),
                "remove the link, or choose another output with -o");
        char target[PATH_MAX] = "";
        if (readlink(link, target, sizeof target - 1) < 0)
            return error_from_errno(errno, "cannot write %s", path);
        int folder = target[0] == '/' ? 0 : (int)(text_base_name(link) - link);
        AUTO_FREE char *previous = current;
        current = alloc_format("%.*s%s%s", folder, link, target, previous + length);
    }
    return error_from_errno(ELOOP, "cannot write %s", path);
}

char *file_temporary_name(const char *path)
{
    return alloc_format("%.*s.microshot-%d-%llx", (int)(text_base_name(path) - path), path,
                        getpid(), (unsigned long long)units_now_ns());
}

const char *file_temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : P_tmpdir;
}

bool file_is_at(int fd, const char *path)
{
    struct stat opened, named;
    return fstat(fd, &opened) == 0 && stat(path, &named) == 0 && opened.st_dev == named.st_dev &&
           opened.st_ino == named.st_ino;
}

int file_rename_if_free(const char *from, const char *to)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return 0;
    /* Not every file system or sandbox has that call. */
    struct stat status;
    if (errno == EEXIST || lstat(to, &status) == 0)
        return EEXIST;
    return rename(from, to) == 0 ? 0 : errno;
}

static struct error *write_error(int errnum, const char *path)
{
    struct error *error = error_from_errno(errnum, "cannot write %s", path);
    return error->hint ? error : error_hint(error, "choose another output with -o");
}

struct error *output_file_open(struct output_file *file, const char *path, mode_t mode)
{
    *file = (struct output_file){0};
    int fd;
    if (strcmp(path, "-") == 0) {
        file->path = alloc_string("standard output");
        fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    } else {
        TRY(file_resolve_output(path, &file->path));
        struct stat status;
        bool kernels = text_starts_with(file->path, "/proc/");
        if (kernels || (stat(file->path, &status) == 0 && !S_ISREG(status.st_mode))) {
            fd = open(file->path, O_WRONLY | O_APPEND | O_CLOEXEC | (kernels ? 0 : O_NOFOLLOW));
        } else {
            file->temporary = file_temporary_name(file->path);
            fd = open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
            if (fd < 0)
                free(TAKE(file->temporary));
        }
    }
    if (fd < 0 || !(file->stream = fdopen(fd, "w")))
        return write_error(errno, path);
    return NULL;
}

struct error *output_file_commit(struct output_file *file)
{
    bool failed = ferror(file->stream);
    if (fclose(TAKE(file->stream)) != 0 || failed)
        return write_error(errno ? errno : EIO, file->path);
    if (file->temporary && rename(file->temporary, file->path) != 0)
        return write_error(errno, file->path);
    free(TAKE(file->temporary));
    return NULL;
}

void output_file_deinit(struct output_file *file)
{
    if (file->stream)
        fclose(file->stream);
    if (file->temporary)
        unlink(file->temporary);
    free(file->temporary);
    free(file->path);
    *file = (struct output_file){0};
}
