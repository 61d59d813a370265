/* The kernel's perf buffers as a source. It opens a plan's events on the target, and gives their
 * records to the assembler as events. */
#ifndef SAMPLER_PERF_SOURCE_H
#define SAMPLER_PERF_SOURCE_H

#include "sampler/perf/descendants.h"
#include "sampler/perf/fast_clock.h"

/* What went wrong, as the records tell it. */
struct perf_losses {
    uint64_t in_sample_buffers, in_tracking_buffers, in_shared_buffers;
    uint64_t samples_otherwise;
    uint64_t throttles, throttled_ns;
    uint64_t late_ns;           /* CPU time of processes before they were found */
    uint64_t living_threads;    /* of those that began in the recording */
    double unfinished_periods;  /* at most, of the threads that have ended */
    struct map throttled_since; /* by stream */
};

/* Another source, whose events must be merged with these in time order. Embed it to keep state. */
struct merged_source {
    /* Emits those of its events that are not later than `kernel_ns`. */
    struct error *(*emit_until)(struct merged_source *self, uint64_t kernel_ns);
    /* Streams were opened, from this index on, and are about to be enabled. */
    void (*streams_added)(struct merged_source *self, size_t first);
};

/* A service manager removes a service's cgroup when it stops, and makes a new one at that path. */
struct followed_cgroup {
    bool is_watched;
    int watch_fd;   /* readable when something is made beside it */
    uint64_t inode; /* of the one that has the events; 0 if there is none */
};

/* A zeroed one may be given to perf_source_deinit(). */
struct perf_source {
    struct perf_plan *plan;
    struct assembler *assembler;
    struct merged_source *merged; /* or NULL */

    struct perf_streams streams;
    struct perf_record_sink sink;
    struct map chosen_streams; /* when attached: by thread, CPU and event, the one that is heard */
    struct descendants descendants;
    struct followed_cgroup cgroup;
    struct fast_clock fast_clock;
    uint64_t max_kernel_depth;
    int64_t namespace_offset_ns, unix_offset_ns; /* from the kernel's clock to ours; to the date */

    struct perf_losses losses;
    uint64_t totals_ns; /* when they were last worked out */
    bool totals_stale;
    bool is_enabled;
    bool told_of_silence;
    bool had_records; /* of either source, since perf_source_pace() */
};

/* These serve the members of struct route_class that have their names. */
struct error *perf_source_start(struct perf_source *source, struct perf_plan *plan,
                                const struct route_start *start) MUST_USE;
struct error *perf_source_enable(struct perf_source *source) MUST_USE;
struct error *perf_source_adopt(struct perf_source *source, pid_t pid, uint64_t missed_ns) MUST_USE;
struct error *perf_source_drain(struct perf_source *source) MUST_USE;
struct error *perf_source_stop(struct perf_source *source) MUST_USE;
void perf_source_deinit(struct perf_source *source);

/* After a drain: tells the route when the next one is due. */
void perf_source_pace(struct perf_source *source, struct route *route);

/* A time of the kernel's clock, on ours. */
static inline uint64_t perf_source_time(const struct perf_source *source, uint64_t kernel_ns)
{
    return kernel_ns + (uint64_t)source->namespace_offset_ns;
}

/* targets.c: opens the events on the command, on running processes or on the machine. */
struct error *perf_open_targets(struct perf_source *source, pid_t child) MUST_USE;

/* Has the assembler read what running targets mapped before they were tracked. */
struct error *perf_load_targets(struct perf_source *source) MUST_USE;

/* Puts to work the streams from `first` on, which were opened while the others ran. */
struct error *perf_start_added_streams(struct perf_source *source, size_t first) MUST_USE;

/* Whether we find out how the processes that we see end. */
static inline bool perf_watches_ends(const struct route_request *request)
{
    return request->whole_machine ? request->cgroup || request->watches_all_ends
                                  : !request->tids.count;
}

/* cgroup.c: opens the events on the request's cgroup; and, after a drain, on its successor. */
struct error *perf_open_cgroup(struct perf_source *source) MUST_USE;
struct error *perf_follow_cgroup(struct perf_source *source) MUST_USE;

/* A thread that was born during the attach may have inherited events and been given its own. Only
 * the first of them to report is heard. */
bool perf_is_duplicate(struct perf_source *source, const struct perf_stream *stream, pid_t tid);
void perf_forget_duplicates(struct perf_source *source, pid_t tid);

/* records.c: emits one record. */
struct error *perf_take_record(struct perf_record_sink *sink, const struct perf_buffer *buffer,
                               const struct perf_event_header *record, uint64_t kernel_ns) MUST_USE;

/* totals.c: emits the counts and the losses. */
struct error *perf_emit_totals(struct perf_source *source, uint64_t time_ns) MUST_USE;

/* silence.c: for each event that has no sample, says why, unless the run was just too short. */
struct error *perf_tell_silences(struct perf_source *source) MUST_USE;

/* That cause and the way out, for the caller to free; or NULL. */
char *perf_explain_silence(const struct event_description *event, enum event_kind kind,
                           struct perf_reading reading, uint64_t threads);

/* caveats.c: says what the samples do not show, and why they may have been lost. */
void perf_tell_caveats(const struct perf_source *source);
const char *perf_explain_lost_samples(const struct perf_plan *plan);

/* Whether most truncated stacks were deeper than their copy. */
bool perf_copies_were_too_short(const struct perf_source *source);

#endif
