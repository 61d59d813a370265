/* The way from signal handlers, in any number of threads and processes, to the one collector that
 * writes the ring. It is plain memory with no pointers, and a zeroed one is empty.
 *
 * Nobody waits. A writer takes the first lane that is free and has room, for as long as one copy
 * takes; so a thread owns nothing that its death could leak, and what it has published outlives it.
 * Everything here may be called from a signal handler. */
#ifndef SAMPLER_SIGNAL_FREESTANDING_QUEUE_H
#define SAMPLER_SIGNAL_FREESTANDING_QUEUE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "formats/ring/description.h"
#include "unwind/freestanding/walk.h"

#define QUEUE_LANES 96
#define QUEUE_CRASH_LANES                                                                          \
    4 /* of those; a crash finds room although samples have filled the rest                        \
       */
#define QUEUE_LANE_BYTES  (32u << 10)
#define QUEUE_MAX_DEPTH   2048
#define QUEUE_MAX_TEXT    1024
#define QUEUE_MAX_MODULES 16384
#define QUEUE_PATH_BYTES  (2u << 20) /* of all modules together */
#define QUEUE_NAME_BYTES  16

enum queue_record_kind {
    QUEUE_SAMPLE,   /* frames follow */
    QUEUE_ACCESS,   /* a sample: a struct queue_access follows, then frames */
    QUEUE_CRASH,    /* a struct queue_crash follows, then frames */
    QUEUE_RECOVERY, /* the thread survived its last crash */
    QUEUE_MARK,     /* the label follows */
    QUEUE_LOADING,  /* the process is about to load the library whose path follows */
    QUEUE_PROCESS_ENDS,
    QUEUE_EXEC_BEGINS, /* the process is about to run the program whose name follows */
    QUEUE_EXEC_ENDED,  /* it has, and is sampled; or the exec failed */
};

struct queue_process {
    uint32_t pid;
    uint32_t pid_namespace, serial; /* as in struct source_task */
};

/* Each tells all about its thread, so that the collector need not follow forks, execs and exits. */
struct queue_record {
    uint16_t bytes; /* with what follows; a multiple of 8 */
    uint8_t kind, event;
    uint16_t flags; /* enum mshot_sample_flag; before an exec, enum executable_obstacle */
    uint16_t cpu;
    struct queue_process process;
    uint32_t tid;
    uint64_t time_ns; /* CLOCK_MONOTONIC */
    uint64_t weight; /* or CPU nanoseconds: at an exec the thread's or 0, at an end the process's */
    char name[QUEUE_NAME_BYTES], process_name[QUEUE_NAME_BYTES];
};

/* The memory that a sampled instruction accessed. Both are frames. */
struct queue_access {
    uint64_t data;
    uint64_t allocation; /* the call that allocated it, or 0 */
};

struct queue_crash {
    int32_t signal, code;
    uint64_t address;
    struct unwind_registers registers;
};

/* A frame is a module's number above the ELF's own address, or one of these two numbers above the
 * running address. */
#define QUEUE_NO_MODULE      0
#define QUEUE_GENERATED_CODE 0xffff
#define QUEUE_ADDRESS_BITS   48
#define QUEUE_ADDRESS_MASK   (((uint64_t)1 << QUEUE_ADDRESS_BITS) - 1)

static inline uint64_t queue_frame(uint64_t module_number, uint64_t address)
{
    return module_number << QUEUE_ADDRESS_BITS | (address & QUEUE_ADDRESS_MASK);
}

/* Modules are numbered from 1, once for all processes, and are never forgotten. So a sample can be
 * understood whenever it is read, even after a dlclose or the end of its process. */
struct queue_module {
    uint64_t key; /* differs whenever the path or the file does */
    struct build_id build_id;
    uint8_t kind;      /* enum mshot_module_kind */
    uint8_t flags;     /* enum mshot_module_flag */
    bool path_guessed; /* the loader had it relative to a working directory that may have changed */
    uint32_t path_offset;
    uint64_t file_bytes, file_mtime_ns;
    struct queue_process first_user;
    uint64_t code_address; /* where that had its code */
};

/* What the handlers know of the time of the recording's first clock that has no samples. */
struct queue_gaps {
    uint64_t paused_ns, skipped_ns;
    uint64_t armed_threads;
};

struct queue {
    /* A lane's state: the thread that is writing, or 0, above the number of bytes published. */
    uint64_t states[QUEUE_LANES];

    uint64_t lost, throttlings, unsampled_threads, lost_modules;
    struct queue_gaps gaps;
    int32_t arming_failure; /* the errno that last left a thread unsampled */

    uint32_t module_count, path_bytes;
    uint16_t module_index[2 * QUEUE_MAX_MODULES];
    struct queue_module modules[QUEUE_MAX_MODULES];
    char paths[QUEUE_PATH_BYTES];

    uint64_t lanes[QUEUE_LANES][QUEUE_LANE_BYTES / sizeof(uint64_t)];
};

static inline void queue_count(uint64_t *total, uint64_t more)
{
    if (more)
        __atomic_fetch_add(total, more, __ATOMIC_RELAXED);
}

/* Copies `record` and returns room for `payload_bytes` after it, which the caller fills and then
 * publishes without delay. NULL if the queue is full. */
void *queue_begin(struct queue *queue, const struct queue_record *record, size_t payload_bytes);
void queue_publish(struct queue *queue, void *payload);

/* Each returns the module's number: 0 if it is not there, or if there is no room. */
uint16_t queue_find_module(const struct queue *queue, uint64_t key);
uint16_t queue_add_module(struct queue *queue, const struct queue_module *module, const char *path,
                          size_t path_length);

/* Does both, and sets the module's key. One for which there is no room is counted as lost. */
uint16_t queue_number_module(struct queue *queue, struct queue_module *module, const char *path,
                             size_t path_length);

/* For the collector: how much of a lane can be read, and who is writing to it. */
uint32_t queue_published_bytes(const struct queue *queue, unsigned lane);
uint32_t queue_writer(const struct queue *queue, unsigned lane);

/* Empties the lane if it holds just `read_bytes` and `writer` (0 or a dead thread) is writing. */
bool queue_recycle(struct queue *queue, unsigned lane, uint32_t read_bytes, uint32_t writer);

#endif
