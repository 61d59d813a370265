/* Puts a sample in a lane as a row: only what differs from the sample before. May be called from
 * an interrupt or a signal handler. */
#ifndef FORMATS_RING_ROW_H
#define FORMATS_RING_ROW_H

#include "formats/ring/freestanding/lane.h"

/* A frame is an address inside the instruction that ran: the PC of the innermost frame and of one
 * that was interrupted, else the return address minus one. */
struct mshot_row {
    uintptr_t time; /* may wrap; a block's first row counts from MSHOT_TOTALS_BASE_TIME */
    uintptr_t thread, event, weight, flags;
    const uintptr_t *frames; /* innermost first */
    size_t depth;
    const uintptr_t *extras; /* pairs: enum mshot_extra, value */
    size_t extra_count;
};

/* The previous row of a block. */
struct mshot_row_state {
    uintptr_t time, time_step, thread, event, weight, flags;
    size_t depth;
    uintptr_t *frames; /* the caller's, with room for the deepest stack; outermost first */
};

/* For each new block. `base_time` is what its totals say, cut to a word. */
void mshot_row_state_reset(struct mshot_row_state *state, uintptr_t base_time);

/* If the commit that follows fails, `state` no longer fits the block: begin another. */
void mshot_row_put(struct mshot_lane *lane, struct mshot_row_state *state,
                   const struct mshot_row *row);

#endif
