/* Turns the frames of the queue into those of the ring. One thread at a time. */
#ifndef SAMPLER_SIGNAL_RESOLVER_H
#define SAMPLER_SIGNAL_RESOLVER_H

#include "base/map.h"
#include "base/vec.h"
#include "formats/ring/writer.h"
#include "sampler/signal/freestanding/queue.h"

/* Set the first members of a zeroed one. */
struct resolver {
    const struct queue *queue;
    /* Optional. Called once for each module that a frame lies in, with a process that ran it. */
    void (*on_module)(struct resolver *self, const struct module_description *module, pid_t pid);

    VEC(struct ring_module *) modules; /* by number */
    struct map jit_maps;               /* by process */
};

/* Valid until a call with another `time_ns`. */
struct ring_frame resolver_frame(struct resolver *resolver, uint64_t frame, pid_t pid,
                                 uint64_t time_ns);

/* Stores the late names of generated code, for processes that have ended or else for `all`. */
struct error *resolver_finish_processes(struct resolver *resolver, struct ring_writer *writer,
                                        bool all) MUST_USE;
void resolver_deinit(struct resolver *resolver);

#endif
