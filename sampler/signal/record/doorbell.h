/* Turns the channel's requests into a descriptor that the recorder can wait on. A sampled process
 * has only the channel's memory, so it can wake a futex and nothing else. */
#ifndef SAMPLER_SIGNAL_RECORD_DOORBELL_H
#define SAMPLER_SIGNAL_RECORD_DOORBELL_H

#include "sampler/signal/channel.h"

/* A zeroed one may be given to doorbell_deinit(). */
struct doorbell {
    struct channel *channel;
    int fd; /* readable from a request until doorbell_clear() */
    pthread_t thread;
    bool is_stopping;
};

struct error *doorbell_init(struct doorbell *bell, struct channel *channel) MUST_USE;
void doorbell_clear(const struct doorbell *bell);
void doorbell_deinit(struct doorbell *bell);

#endif
