/* Brings an input's bytes into memory, unless its start shows that it is no profile. */
#ifndef CLI_SUPPORT_INPUT_BYTES_H
#define CLI_SUPPORT_INPUT_BYTES_H

#include "base/buffer.h"
#include "base/error.h"
#include "symbolizer/symbolizer.h"

#define DEFAULT_RECORDING "profile.mshot"

/* For messages. The path "-" is standard input. */
const char *input_name(const char *path);

struct input_bytes {
    struct buffer bytes; /* expanded, if the input is compressed */
    int fd;              /* instead, a regular file with a recording; or -1 */
    uint64_t size;       /* of the input, once it is expanded */
    bool was_perf_data;  /* the recording was made from that */
};

/* `naming` says where the binaries of a perf.data file are. `input` needs input_bytes_deinit() even
 * after an error. */
struct error *input_bytes_init(struct input_bytes *input, const char *path,
                               const struct symbolizer_options *naming) MUST_USE;
void input_bytes_deinit(struct input_bytes *input);

/* Whether that file is one of perf's, compressed or not. */
bool input_is_perf_data(const char *path);

#endif
