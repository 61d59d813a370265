/* A child process that reads DWARF, and what it says to the session.
 *
 * Each message is its size and then its bytes. Every worker gets the same questions, as an array of
 * struct worker_question, and answers those whose unit it has claimed. */
#ifndef SYMBOLIZER_DWARF_WORKER_H
#define SYMBOLIZER_DWARF_WORKER_H

#include <stdatomic.h>

#include "base/buffer.h"
#include "symbolizer/dwarf/sections.h"
#include "symbolizer/dwarf/session.h"

#define WORKER_CLAIM_SLOTS (1 << 16)

/* It has no padding, so every byte that is sent has a value. */
struct worker_question {
    uint64_t address, in_function;
};

/* In memory that the workers and the session share. */
struct worker_board {
    atomic_size_t answered;
    atomic_uchar claims[WORKER_CLAIM_SLOTS]; /* a worker's number, by that of a unit; or 0 */
};

/* A reply is a run of items, each a LEB128 kind and LEB128 fields. A text is its number plus one,
 * in the order in which this worker defined them; or 0. */
enum reply_item {
    REPLY_TEXT,        /* its length, then its bytes: defines the next number */
    REPLY_ANSWER,      /* a question's place, a count, and for each frame two texts and a line */
    REPLY_DAMAGED,     /* no fields */
    REPLY_MISSING_DWO, /* a text */
};

struct worker_job {
    const struct dwarf_source *source;
    struct dwarf_sections main, supplement;
    struct worker_board *board;
};

/* Call it right after fork(). `number` counts from 1. It ends the process when `socket` closes. */
_Noreturn void worker_run(const struct worker_job *job, unsigned number, int socket);

/* False if the other end is gone. */
bool worker_receive(int socket, struct buffer *message);

#endif
