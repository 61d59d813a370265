/* A board behind a gdb server: its memory, its registers, and how long we have held it. */
#ifndef SAMPLER_GDB_BOARD_H
#define SAMPLER_GDB_BOARD_H

#include <signal.h>

#include "sampler/gdb/connection.h"
#include "unwind/firmware/stack.h"

/* A zeroed one may be given to board_close(). */
struct board {
    struct gdb_connection connection;
    const struct firmware_image *image;
    size_t most_read_bytes;
    long process_stack_register; /* the server's number for a Cortex-M's PSP, or -1 */

    /* From asking for a halt until the server has taken the request to go on, so at most. */
    uint64_t holds, held_ns, longest_hold_ns, last_hold_ns;
    uint64_t halted_at_ns, resumed_at_ns;
    sigset_t earlier_mask;
};

/* Fails unless it has the code of `image`. It is running afterwards. */
struct error *board_open(struct board *board, const char *address,
                         const struct firmware_image *image) MUST_USE;
void board_close(struct board *board);

struct error *board_halt(struct board *board) MUST_USE;
struct error *board_resume(struct board *board) MUST_USE;

/* These two need it halted. Memory that the server cannot read is no error. */
struct error *board_read(struct board *board, uint64_t address, void *bytes, size_t size,
                         bool *was_read) MUST_USE;
struct error *board_walk(struct board *board, struct firmware_stack *stack) MUST_USE;

#endif
