/* All that sampled processes share with their collector: how to sample, the queue, and a way to
 * ask that everything be stored now. Under `record` it is a System V segment, which any descendant
 * finds by its number whatever descriptors were closed and whatever is mounted. For the library
 * alone it is private memory. */
#ifndef SAMPLER_SIGNAL_CHANNEL_H
#define SAMPLER_SIGNAL_CHANNEL_H

#include <pthread.h>

#include "base/error.h"
#include "kernel-shim/linux/signal/trigger.h"
#include "sampler/signal/freestanding/queue.h"

/* Its value leads a process to the recorder's channel. */
#define CHANNEL_VARIABLE "MICROSHOT_CHANNEL"

/* Which records must wake the collector. */
enum channel_wakeup {
    CHANNEL_WAKE_NEVER,     /* it looks often enough */
    CHANNEL_WAKE_IF_URGENT, /* those about a process or a file that may soon be gone */
    CHANNEL_WAKE_ALWAYS,    /* it sleeps */
};

struct channel {
    uint64_t token; /* tells it from a later segment that got the same number */
    struct trigger_plan plan;
    bool is_shared, cpu_numbers;
    int segment;
    uint32_t pid_namespace; /* the collector's */
    uint32_t serials;       /* given to processes of other namespaces */
    bool paused;
    pthread_mutex_t collector; /* held while there is one; the kernel notes its holder's death */

    uint32_t wakeup; /* enum channel_wakeup */
    uint32_t requests, answers;
    /* The longest wait that has been in vain while `answers` had this value. */
    uint32_t overdue_answers;
    uint64_t overdue_ns;
    bool wants_copy;
    uint64_t copy; /* a segment's number plus one, or an address; or 0 */

    struct queue queue;
};

/* A closed recording of what the ring held, in memory that a core file includes. */
struct ring_copy {
    uint64_t mapped_bytes, size;
    char bytes[];
};

/* For the collector. `address` receives the value of CHANNEL_VARIABLE, for the caller to free; if
 * it is NULL, the channel is private. A shared one vanishes with its last process. */
struct error *channel_create(struct channel **channel, char **address) MUST_USE;
void channel_unmap(struct channel *channel);

/* The same, as the first member of a structure of `size` bytes, which the caller unmaps. */
struct error *channel_create_larger(struct channel **channel, size_t size, char **address) MUST_USE;

/* Both on the collector's own thread. */
void channel_open(struct channel *channel);
void channel_close(struct channel *channel);

/* Room for `size` bytes, or NULL. `handle` is for channel.copy. */
struct ring_copy *channel_new_copy(bool is_shared, size_t size, uint64_t *handle);

/* For a sampled process. NULL if the channel is gone, or is another user's or another version's. */
struct channel *channel_join(const char *address);

/* These may be called from a signal handler. */
bool channel_is_open(const struct channel *channel);

/* Follows queue_publish(). */
void channel_announce(struct channel *channel, bool is_urgent);

/* The inode of the caller's PID namespace, or 0 if /proc is out of reach. */
uint32_t channel_own_namespace(void);

/* How the collector is to know the calling process. Each call in another namespace than the
 * collector's gives a new serial number. */
struct queue_process channel_identify(struct channel *channel);

/* Waits until all that was published is in the ring's file. False if that takes too long, and
 * at once if the collector is dead or stopped, or has not answered since it last took as long. */
bool channel_flush(struct channel *channel, uint64_t limit_ns);

/* Flushes, and returns a copy for the caller to release; or NULL. */
struct ring_copy *channel_fetch_copy(struct channel *channel, uint64_t limit_ns);
void channel_release_copy(struct ring_copy *copy);

#endif
