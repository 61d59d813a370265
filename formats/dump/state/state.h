/* A stopped processor's registers and memory, from a dump that has no ring. */
#ifndef FORMATS_DUMP_STATE_STATE_H
#define FORMATS_DUMP_STATE_STATE_H

#include "formats/dump/search.h"
#include "formats/firmware/register_sets.h"
#include "formats/ring/description.h"

/* A zeroed one needs only its `set`. */
struct machine_state {
    const struct register_set *set;
    uint64_t pc, registers[32];
    uint32_t known;           /* bit N: register N */
    struct build_id build_id; /* if the dump tells it */
    const char *cause;        /* or NULL, if there is an `exception` */
    unsigned exception;       /* of a Cortex-M, whose handler was running; or 0 */
    const char *warning;      /* or NULL */

    struct buffer memory_fields;
};

static inline void machine_state_set(struct machine_state *state, unsigned number, uint64_t value)
{
    state->registers[number] = value;
    state->known |= 1u << number;
}

/* Once the registers are set. `range` is where the bytes from `offset` in `file` were. Of much
 * memory, only the stack is kept. */
void machine_state_add_memory(struct machine_state *state, struct dump_range range,
                              struct dump_memory *file, uint64_t offset);

/* Appends the ring that firmware would have left, had it stored this as a crash. It releases the
 * state. */
void machine_state_finish(struct machine_state *state, dump_rings *rings);

#endif
