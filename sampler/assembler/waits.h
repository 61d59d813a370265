/* Stores the rows of a wall-clock event. A wait that goes on is one row, which grows for as long as
 * its block is open. The next block gets a row for what follows, so that each block is whole by
 * itself. Times are numbers of periods since the recording's zero. */
#ifndef SAMPLER_ASSEMBLER_WAITS_H
#define SAMPLER_ASSEMBLER_WAITS_H

#include "base/map.h"
#include "sampler/assembler/assembler.h"

/* A thread's latest wait. Set `pid` and `tid` in a zeroed one. */
struct wait {
    pid_t pid, tid;
    bool goes_on;
    int64_t unstored; /* the first period that no finished row has */

    bool has_row; /* which begins at `unstored`, and may still grow */
    struct ring_slot row;
    int64_t row_end;

    uint32_t flags; /* enum mshot_sample_flag, with its state */
    VEC(uint64_t) frames;
    VEC(struct ring_symbol *) kernel_functions;
    uint64_t image; /* tells whether its frames still mean what they did */
};

/* Set the first three members of a zeroed one. */
struct wait_store {
    struct assembler *assembler;
    uint32_t event;
    uint64_t period_ns;

    struct ring_module kernel;
    struct map kernel_functions; /* by address */
};

/* Takes the stack of a look that found the thread asleep. */
void wait_set_stack(struct wait_store *store, struct wait *wait, const struct source_look *look);

/* Stores a finished row of `count` periods that ends before `end`, in that state. It has the wait's
 * stack, or none. */
struct error *wait_store_periods(struct wait_store *store, struct wait *wait,
                                 enum mshot_state state, bool with_stack, int64_t end,
                                 int64_t count) MUST_USE;

/* Gives a wait that goes on a row in the open block, if it has none, which reaches to `end`. */
struct error *wait_keep_stored(struct wait_store *store, struct wait *wait, int64_t end) MUST_USE;

/* Makes all rows of the open block that go on reach to `end`. Then tell each wait. */
struct error *wait_store_prolong(struct wait_store *store, int64_t end) MUST_USE;
void wait_note_prolonged(struct wait_store *store, struct wait *wait, int64_t end);

/* Ends it before `end`, or as soon after as what is stored allows: `unstored` then tells. */
struct error *wait_end(struct wait_store *store, struct wait *wait, int64_t end) MUST_USE;

void wait_deinit(struct wait *wait);
void wait_store_deinit(struct wait_store *store);

#endif
