/* Empties a channel's queue into the ring, and answers its requests. The recorder runs one for all
 * its processes; the library alone runs one on a thread of its own. One thread at a time. */
#ifndef SAMPLER_SIGNAL_COLLECTOR_H
#define SAMPLER_SIGNAL_COLLECTOR_H

#include "sampler/signal/channel.h"
#include "sampler/signal/resolver.h"

/* What SIGKILL can cost is this much, and the time that the collector waits for a CPU. */
#define COLLECTOR_INTERVAL_MS 10

/* Set the first members of a zeroed one, and `resolver.on_module` if you wish. */
struct collector {
    struct channel *channel;
    struct ring_writer *writer;
    uint64_t zero_ns; /* the CLOCK_MONOTONIC time that is 0 in the ring */
    size_t event_count;
    bool is_shared, cpu_numbers; /* as in the channel, where the program could change them */
    /* Optional. Receives QUEUE_EXEC_BEGINS and QUEUE_EXEC_ENDED. */
    void (*on_image)(struct collector *self, const struct queue_record *record, const char *name);
    struct resolver resolver;

    uint64_t samples, weight; /* all that was stored */
    uint64_t lost;
    uint64_t unsampled_programs; /* the caller's count; they are added to the unsampled threads */

    uint64_t drains, damaged;
    struct {
        uint32_t read_bytes;
        uint32_t writer, held_drains; /* who was seen writing, and for how long */
    } lanes[QUEUE_LANES];
    VEC(const struct queue_record *) batch;
    VEC(struct ring_frame) frames;
    struct map threads;
    FILE *copy_stream; /* appends to the next */
    struct ring_copy *growing_copy;
    struct ring_copy *shared_copy; /* the latest, which would vanish if nobody had it attached */
};

/* Does not wait. */
struct error *collector_drain(struct collector *collector) MUST_USE;

/* The last drain. */
struct error *collector_finish(struct collector *collector) MUST_USE;
void collector_deinit(struct collector *collector);

#endif
