/* What the library knows of the process that it is in, and how a record gets to the queue.
 * Everything here may be called from a signal handler. */
#ifndef SAMPLER_LIBRARY_HANDLER_PROCESS_H
#define SAMPLER_LIBRARY_HANDLER_PROCESS_H

#include "sampler/signal/channel.h"

struct sampled_process {
    /* NULL until the first recording. It is never unmapped, so a handler needs no lock on it. */
    struct channel *channel;
    struct trigger_plan plan;
    pid_t pid; /* differs from getpid() in a child made by vfork or by a bare system call */
    struct queue_process identity; /* of that process */
    bool recording, paused, captures_crashes;
    char name[QUEUE_NAME_BYTES];
};

extern struct sampled_process this_process;

static inline bool process_is_recording(void)
{
    return __atomic_load_n(&this_process.recording, __ATOMIC_ACQUIRE);
}

/* Recording, and not in a child that was made behind our back. */
static inline bool process_is_ours(void)
{
    return process_is_recording() && this_process.pid == getpid();
}

/* Recording under `record`, and not by the library alone. */
static inline bool process_has_recorder(void)
{
    return process_is_recording() && this_process.channel->is_shared;
}

static inline struct queue *process_queue(void)
{
    return &this_process.channel->queue;
}

/* How the collector knows the process `pid`, which is the caller's. */
struct queue_process process_identity(pid_t pid);

/* A record of the calling thread, at this moment. */
struct queue_record process_record(enum queue_record_kind kind, pid_t pid, pid_t tid);

/* Publishes a record with a text, which may be NULL. One that finds no room counts as lost. */
void process_send_text(const struct queue_record *record, const char *text);

/* The same, for the calling thread and this moment. */
void process_tell(enum queue_record_kind kind, const char *text);

/* The same on each side of an exec, with the thread's CPU time as the weight.
 * `obstacle` is an enum executable_obstacle. */
void process_tell_exec(enum queue_record_kind kind, const char *name, uint16_t obstacle);

/* Tells the recorder how much CPU time the process has used in all. */
void process_tell_end(void);

#endif
