/* Puts in a host's lane the records that samples refer to, each once in a block. */
#ifndef FORMATS_RING_DEFINITIONS_H
#define FORMATS_RING_DEFINITIONS_H

#include "base/vec.h"
#include "formats/ring/freestanding/lane.h"
#include "formats/ring/writer.h"

/* Times in a host's recording are in units of 10 µs. */
enum {
    HOST_CLOCK_HZ = 100000,
    HOST_TICK_NS = 10000
};

struct definitions {
    struct mshot_lane *lane;
    uint64_t block;        /* differs for every block of this process, in whichever writer */
    VEC(uint64_t) origins; /* of each module and symbol so far */
    uint32_t thread_count;
    size_t longest_text; /* of a command line or a cgroup, so that a small lane has room for more */
};

void definitions_begin_block(struct definitions *definitions, struct mshot_lane *lane);
void definitions_deinit(struct definitions *definitions);

void definitions_put_run(struct mshot_lane *lane, const struct run_description *run);
void definitions_put_event(struct mshot_lane *lane, size_t index,
                           const struct event_description *event);

/* With a PID of 0, it is of the whole run. */
void definitions_put_balance(struct mshot_lane *lane, const struct process_balance *process);

/* Each puts in the lane the definitions that the block still lacks, and returns the number by which
 * a row refers to the frame or the thread. */
uint64_t definitions_frame(struct definitions *definitions, const struct ring_frame *frame);
uint32_t definitions_thread(struct definitions *definitions, struct ring_thread *thread);

void definitions_put_late_symbol(struct definitions *definitions, struct ring_module *module,
                                 const struct ring_symbol *symbol);

#endif
