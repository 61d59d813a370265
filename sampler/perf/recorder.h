/* The state of the perf route, and the calls between its files. */
#ifndef SAMPLER_PERF_RECORDER_H
#define SAMPLER_PERF_RECORDER_H

#include <errno.h>

#include "kernel-shim/linux/perf/records.h"
#include "kernel-shim/linux/perf/streams.h"
#include "sampler/assembler/kernel_names.h"
#include "sampler/assembler/process.h"
#include "sampler/assembler/unwinder.h"
#include "sampler/perf/descendants.h"
#include "sampler/route/route.h"

/* What went wrong, as the records tell it. */
struct perf_losses {
    uint64_t in_sample_buffers, in_tracking_buffers, in_shared_buffers;
    uint64_t samples_otherwise;
    uint64_t news; /* the best figure, when it was last worked out */
    uint64_t throttles, throttled_ns;
    struct map throttled_since; /* by stream */
    uint64_t stacks_past_copy;
    uint64_t exits;
};

struct perf_recorder;

/* For a route that is built on this one. Embed it to keep state. */
struct perf_extension {
    /* Reads the buffers in our place, and passes their records to `sink`. */
    struct error *(*drain)(struct perf_recorder *recorder);
};

struct perf_recorder {
    struct route route;
    const struct route_request *request;

    /* Chosen by the probe. The two arrays have an item for each event. */
    struct event_list events;
    struct perf_sampling *sampling;
    struct event_description *descriptions;
    bool default_fell_back;
    size_t wanted_buffer_bytes;
    struct perf_buffer_set buffers;

    struct ring_writer *writer;
    uint64_t zero_ns;                            /* on the kernel's clock */
    int64_t namespace_offset_ns, unix_offset_ns; /* from it to ours, and to the calendar */
    struct perf_streams streams;
    struct perf_record_sink sink;
    struct perf_extension *extension; /* or NULL */

    struct module_table modules;
    struct process_table processes;
    struct offspring offspring;
    struct unwinder unwinder;
    struct kernel_names *kernel_names; /* NULL if no event counts the kernel */
    uint64_t max_kernel_depth;
    struct ring_frame *frames; /* room for MSHOT_MAX_DEPTH */

    /* When attached: by thread, CPU and event, the stream whose samples count. */
    struct map chosen_streams;

    struct perf_losses losses;
    uint64_t drained_ns; /* all records from before this have been applied */
    uint64_t totals_ns;  /* when they were last worked out */
    bool totals_stale;
};

static inline uint64_t perf_ring_time(const struct perf_recorder *recorder, uint64_t time_ns)
{
    return time_ns > recorder->zero_ns ? time_ns - recorder->zero_ns : 0;
}

static inline bool perf_thread_has_ended(const struct error *error)
{
    return error && error->errnum == ESRCH;
}

/* plan.c: chooses the events, the buffers and the size of a stack's copy, and explains them. */
struct error *perf_plan(struct perf_recorder *recorder) MUST_USE;
void perf_plan_announce(const struct perf_recorder *recorder);

/* targets.c: opens the events on the command, on running processes or on the machine. */
struct error *perf_open_targets(struct perf_recorder *recorder, pid_t child) MUST_USE;

/* Reads what running targets mapped before their news began. */
struct error *perf_load_targets(struct perf_recorder *recorder) MUST_USE;

/* A thread that was born during the attach may have inherited events and been given its own. Only
 * the first of them to report is heard. */
bool perf_is_duplicate(struct perf_recorder *recorder, const struct perf_stream *stream, pid_t tid);
void perf_forget_duplicates(struct perf_recorder *recorder, pid_t tid);

/* dispatch.c: applies one record. */
struct error *perf_take_record(struct perf_record_sink *sink, const struct perf_buffer *buffer,
                               const struct perf_event_header *record, uint64_t time_ns) MUST_USE;

/* samples.c: stores a sample whose user stack was walked. `frames` are those of `walk`. */
struct error *perf_store_sample(struct perf_recorder *recorder, const struct perf_stream *stream,
                                const struct perf_sample *sample, struct thread *thread,
                                const struct unwind_frame *frames, struct unwind_result walk,
                                uint32_t flags) MUST_USE;

/* totals.c: gives the writer the counts and the losses. */
void perf_update_totals(struct perf_recorder *recorder);

/* caveats.c: says what the samples do not show. */
struct error *perf_tell_caveats(struct perf_recorder *recorder) MUST_USE;

#endif
