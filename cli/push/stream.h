/* `record --push`: a thread that follows the ring's file and sends what is new. It shares nothing
 * else with the recorder, so no outage can hold that up. */
#ifndef CLI_PUSH_STREAM_H
#define CLI_PUSH_STREAM_H

#include "cli/push/server.h"
#include "cli/record/session.h"

/* The server keeps the history, so the ring is smaller by default than others. */
#define PUSH_DEFAULT_RING (UINT64_C(16) << 20)

struct stream_options {
    struct push_options push;
    struct option_number every;
};

extern const struct option_spec stream_option_specs[];

struct stream;

/* `*result` stays NULL if the options ask for no pushing. `path` must outlive it. */
struct error *stream_new(const struct stream_options *options, const char *path,
                         struct stream **result) MUST_USE;
struct record_observer *stream_observer(struct stream *stream);
void stream_free(struct stream **variable);

#endif
