/* Takes the stack of a sleeping thread, and proves that the thread did not run meanwhile. */
#ifndef SAMPLER_WALL_SLEEPER_H
#define SAMPLER_WALL_SLEEPER_H

#include "sampler/assembler/wall_clock.h"
#include "sampler/wall/task_files.h"

/* What lasts from one thread to the next. Set the first two members of a zeroed one. */
struct sleeper_reader {
    struct assembler *assembler;
    /* Called when a walk has failed. Returns whether the task's mappings may be newer now. */
    bool (*refresh_mappings)(struct sleeper_reader *self, const struct source_task *task);

    bool lacks_kernel_stacks;
    VEC(uint8_t) copy;
    uint64_t lone_frame;
    struct task_kernel_stack kernel;
};

struct sleeper_place {
    enum task_place kind;
    struct unwind_registers registers;
};

struct sleeper {
    struct source_task task;
    int schedstat, syscall;
    struct sleeper_place place;    /* the wait that the look met */
    struct task_counters counters; /* from just before; they are brought up to date */
    uint64_t read_ns;              /* when they were read; likewise */
    size_t copy_bytes;             /* what its stack needed last time, or 0; likewise */
    bool was_refused;
    bool was_missed; /* it ran meanwhile, so the counters are no longer those of this wait */
};

/* Sets `place`, and opens `syscall`, which the caller closes. */
void sleeper_locate(struct sleeper *sleeper);

/* Then, unless it was awake: fills in the look's stacks, as far as they can be had. They are valid
 * until the next call. */
void sleeper_read(struct sleeper_reader *reader, struct sleeper *sleeper, struct source_look *look);

void sleeper_reader_deinit(struct sleeper_reader *reader);

#endif
