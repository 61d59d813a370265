/* A channel's queue as a source: the collector emits its records, and answers its requests. The
 * recorder runs one for all its processes; the library alone runs one on a thread of its own. One
 * thread at a time. */
#ifndef SAMPLER_SIGNAL_COLLECTOR_H
#define SAMPLER_SIGNAL_COLLECTOR_H

#include "sampler/assembler/assembler.h"
#include "sampler/signal/channel.h"
#include "sampler/signal/copier.h"

/* What SIGKILL can cost is this much, and the time that the collector waits for a CPU. */
#define COLLECTOR_INTERVAL_MS 10

struct collector {
    /* The caller sets these after collector_init(). */
    struct assembler *assembler;
    uint64_t unsampled_programs; /* they are added to the unsampled threads */
    uint64_t before_library_ns;
    bool awaits_program; /* for so long that it will hardly load the library */
    bool was_delayed;    /* so a process was not sampled for all of its time */
    /* Optional. Receives QUEUE_EXEC_BEGINS and QUEUE_EXEC_ENDED. */
    void (*on_exec)(struct collector *self, const struct queue_record *record, const char *name);

    struct channel *channel;
    size_t event_count;
    struct copier copier;
    uint64_t damaged;
    struct {
        uint32_t read_bytes;
        uint32_t writer, held_drains; /* who was seen writing, and for how long */
    } lanes[QUEUE_LANES];
    VEC(const struct queue_record *) batch;
    bool file_was_emitted[QUEUE_MAX_MODULES];
};

/* Call it before the program can have touched the channel. */
void collector_init(struct collector *collector, struct channel *channel, size_t event_count);

/* Does not wait. */
struct error *collector_drain(struct collector *collector) MUST_USE;

/* Safe on a zeroed one. */
void collector_deinit(struct collector *collector);

#endif
