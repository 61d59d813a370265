/* The open events of a recording: each event, on each CPU, for each target. */
#ifndef KERNEL_SHIM_LINUX_PERF_STREAMS_H
#define KERNEL_SHIM_LINUX_PERF_STREAMS_H

#include <sys/types.h>

#include "base/map.h"
#include "kernel-shim/linux/perf/attributes.h"
#include "kernel-shim/linux/perf/buffer_set.h"

#define PERF_WHOLE_MACHINE  (-1)
#define PERF_TRACKING_EVENT UINT32_MAX

/* One descriptor. The threads and processes that its target starts report under its ID too. */
struct perf_stream {
    int fd;
    uint64_t id;
    pid_t target;
    uint32_t event; /* an index into the list, or PERF_TRACKING_EVENT */
    uint32_t cpu_index;
    uint64_t sample_type;
    bool leads;         /* its group, or is alone */
    bool is_fast;       /* a second stream of its event, with a shorter period */
    bool has_program;   /* of BPF, whose records do not say which such stream they came from */
    bool may_have_twin; /* its thread was born during the attach, and may have inherited another */
    bool has_ended;     /* it will report nothing more */
};

struct perf_target {
    pid_t id;       /* a thread, or PERF_WHOLE_MACHINE */
    bool is_cgroup; /* of the whole machine, only what runs below the folder `cgroup_fd` */
    int cgroup_fd;
    enum {
        PERF_SAMPLE_FAMILY, /* it and all that it starts */
        PERF_SAMPLE_ALONE,
        PERF_SAMPLE_NONE, /* it is only tracked */
    } sampled;
    bool may_have_twin;
};

/* Set the members above `streams` in a zeroed one. What they point to stays the caller's. */
struct perf_streams {
    const struct event_list *events;
    const struct perf_sampling *sampling; /* for each event */
    const struct event_source *source;
    const struct perf_buffer_set *buffers;
    const char *sampled_cpus; /* NULL for all; all are tracked in any case */
    bool track_data;
    bool tracking_at_exec, samples_at_exec; /* else at once, and when enabled */
    bool save_descriptors;                  /* the first event does the tracking as well */
    uint32_t fast_event;                    /* a clock that also gets a fast stream, */
    uint64_t fast_period_ns;                /* unless this is 0 */

    VEC(struct perf_stream) streams; /* those of one target are together */
    struct map by_id;

    /* The last readings of the streams that were closed: tracking, then each event. */
    VEC(struct perf_reading) closed;
    uint64_t closed_fast_losses;
};

/* A thread that has ended is an error with errnum ESRCH. */
struct error *perf_streams_add_target(struct perf_streams *streams,
                                      struct perf_target target) MUST_USE;

/* Sets `has_ended` where a thread and all that it started are gone. It may take a buffer's wake-up,
 * so drain next. Closing them, once their records are drained, keeps their counts in the sums. */
void perf_streams_find_ended(struct perf_streams *streams);
void perf_streams_close_ended(struct perf_streams *streams);

/* NULL if the ID is not ours. */
const struct perf_stream *perf_streams_find(const struct perf_streams *streams, uint64_t id);

/* Those from the index `first` on. */
struct error *perf_streams_enable(const struct perf_streams *streams, size_t first) MUST_USE;
void perf_streams_disable(const struct perf_streams *streams);

/* The sums so far of one event, or of PERF_TRACKING_EVENT, whose running time is the CPU time of
 * the targets. */
struct perf_reading perf_streams_read(const struct perf_streams *streams, uint32_t event);

/* Fast streams begin with the others at an exec, but perf_streams_enable() leaves them alone, and
 * perf_streams_read() leaves them out. A thread that is being born may miss a switch. */
void perf_streams_switch_fast(const struct perf_streams *streams, size_t first, bool on);
uint64_t perf_streams_read_fast_losses(const struct perf_streams *streams);

void perf_streams_deinit(struct perf_streams *streams);

#endif
