/* Hands a sampled process a copy of the ring: for its snapshot, or for its core file. */
#ifndef SAMPLER_SIGNAL_COPIER_H
#define SAMPLER_SIGNAL_COPIER_H

#include "formats/ring/writer.h"
#include "sampler/signal/channel.h"

struct copier {
    bool is_shared; /* as in the channel, where the program could change it */
    FILE *stream;   /* appends to the next */
    struct ring_copy *growing;
    struct ring_copy *latest; /* shared memory would vanish if nobody had it attached */
};

/* Takes all that it needs of libc's malloc now, since at a crash that may be out of order. */
void copier_init(struct copier *copier, bool is_shared);

/* Leaves a copy in `channel->copy`, if there is memory for one. */
void copier_offer(struct copier *copier, struct channel *channel, struct ring_writer *writer);

/* Safe on a zeroed one. */
void copier_deinit(struct copier *copier);

#endif
