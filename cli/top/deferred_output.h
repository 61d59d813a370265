/* What would be written over the screen, held back until we have left it: the command's output,
 * and our own notices. Only the end of it is kept. */
#ifndef CLI_TOP_DEFERRED_OUTPUT_H
#define CLI_TOP_DEFERRED_OUTPUT_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/notifier.h"
#include "base/vec.h"

struct deferred_output {
    int streams[3];           /* for the command: ours, with stand-ins for the terminal */
    struct notifier notifier; /* for any thread */

    bool started;
    int pipe[2], nothing;
    pthread_t reader;
    pthread_mutex_t lock;
    atomic_bool stop;
    struct buffer output;
    bool output_was_cut;
    VEC(char *) notices;
};

struct error *deferred_output_init(struct deferred_output *deferred) MUST_USE;

/* Appends the first line of the latest notice, made printable. */
void deferred_output_last_notice(struct deferred_output *deferred, struct buffer *out);

/* Prints all that was held. Safe on a zeroed one. */
void deferred_output_release(struct deferred_output *deferred);

#endif
