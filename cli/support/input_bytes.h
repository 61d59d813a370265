/* Brings an input's bytes into memory, unless its start shows that it is no profile. */
#ifndef CLI_SUPPORT_INPUT_BYTES_H
#define CLI_SUPPORT_INPUT_BYTES_H

#include "base/buffer.h"
#include "base/error.h"

#define DEFAULT_RECORDING "profile.mshot"

/* For messages. The path "-" is standard input. */
const char *input_name(const char *path);

struct error *input_read_bytes(const char *path, struct buffer *bytes) MUST_USE;

/* The same, but a long recording in a regular file is left there. `*fd` is then that file, for the
 * caller to close. */
struct error *input_read_unless_long(const char *path, struct buffer *bytes, int *fd) MUST_USE;

#endif
