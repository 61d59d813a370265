/* Turns an input that is perf's own file into a recording. */
#ifndef CLI_SUPPORT_INPUT_PERF_DATA_H
#define CLI_SUPPORT_INPUT_PERF_DATA_H

#include "cli/support/input_bytes.h"
#include "cli/support/input_stream.h"

/* `input->bytes` is what has been read of the stream so far. */
struct error *input_convert_perf_data(struct input_bytes *input, struct input_stream *stream,
                                      const struct symbolizer_options *naming) MUST_USE;

#endif
