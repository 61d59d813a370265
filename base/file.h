/* Reading files without hanging on what is not one, and writing them without harm. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"

/* Opens a path that the user did not type. A FIFO, device or folder is refused unopened. */
struct error *file_open_regular(const char *path, int *fd) MUST_USE;

/* Appends all that is left to read. More than `limit` bytes is an error with errnum EFBIG. */
struct error *file_read_fd(int fd, const char *name, size_t limit, struct buffer *out) MUST_USE;

/* The same for a regular file, which includes those in /proc and /sys. */
struct error *file_read(const char *path, size_t limit, struct buffer *out) MUST_USE;

/* Returns 0 or an errno. */
int file_write_at(int fd, const void *bytes, size_t size, off_t offset);

/* Follows the symbolic links at the end of a path that is about to be written, and refuses a
 * path that leads through a link of another user. The caller frees `resolved`. */
struct error *file_resolve_output(const char *path, char **resolved) MUST_USE;

/* A hidden name beside `path` that nothing else has. The caller frees it. */
char *file_temporary_name(const char *path);

/* $TMPDIR, or else the system's folder for such files. */
const char *file_temporary_folder(void);

/* Whether `path` leads to the open file. */
bool file_is_at(int fd, const char *path);

/* Returns 0 or an errno, which is EEXIST if something is at `to`. */
int file_rename_if_free(const char *from, const char *to);

/* An output that appears whole or not at all. "-" is standard output, and a device or a pipe is
 * written directly. */
struct output_file {
    FILE *stream;
    char *path, *temporary;
};

struct error *output_file_open(struct output_file *file, const char *path, mode_t mode) MUST_USE;

/* Reports any failed write, and puts the file in place. */
struct error *output_file_commit(struct output_file *file) MUST_USE;

/* Discards a file that was not committed. Safe on a zeroed one. */
void output_file_deinit(struct output_file *file);

#define AUTO_OUTPUT_FILE CLEANUP(output_file_deinit)

#endif
