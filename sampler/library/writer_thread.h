/* The thread that writes the ring when there is no recorder. It blocks every signal, and has a
 * table of file descriptors to itself, so the program can neither see nor close the file. There is
 * at most one, and one caller at a time. */
#ifndef SAMPLER_LIBRARY_WRITER_THREAD_H
#define SAMPLER_LIBRARY_WRITER_THREAD_H

#include "sampler/signal/channel.h"
#include "sampler/signal/plan.h"

struct writer_thread_job {
    struct channel *channel;
    const struct signal_plan *plan; /* outlives the writer thread */
    const char *path;               /* absolute; copied */
    uint64_t ring_bytes;
    /* The file is made only when there is something for it, or at the end: most children of a fork
     * run another program at once. */
    bool lazily;
};

/* Returns when the channel is open, or with the reason why the file could not be made. */
struct error *writer_thread_start(const struct writer_thread_job *job) MUST_USE;

/* Closes the file, and reports a write that failed at any time. */
struct error *writer_thread_stop(void) MUST_USE;

/* Stores all that there is. A file with nothing in it is removed, so that a mere wrapper such as
 * env costs no earlier recording. May be called from a signal handler. */
void writer_thread_flush_before_exec(void);

/* Closes the file with a bounded wait. May be called from a signal handler. */
void writer_thread_stop_without_locks(void);

/* After that, a write that failed. */
struct error *writer_thread_take_error(void) MUST_USE;

#endif
