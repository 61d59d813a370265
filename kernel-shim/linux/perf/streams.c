/* The open events of a recording: each event, on each CPU, for each target. */
#include "kernel-shim/linux/perf/streams.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "kernel-shim/linux/events/open.h"

/* Where the events being opened go. */
struct place {
    struct perf_target target;
    uint32_t cpu_index;
    int cpu;
};

static struct error *explain(const struct perf_streams *streams, const struct perf_stream *stream,
                             const struct perf_event_attr *attr, int errnum)
{
    if (errnum == EMFILE)
        return error_hint(
            error_from_errno(errnum, "cannot open more than %zu events", streams->streams.count),
            "each thread needs one for each CPU: raise the hard limit of ulimit -n");
    uint32_t event = stream->event == PERF_TRACKING_EVENT ? 0 : stream->event;
    return event_explain_refusal(&streams->events->events.items[event], attr, stream->target,
                                 errnum, streams->source);
}

static struct error *open_stream(struct perf_streams *streams, const struct place *place,
                                 uint32_t event, struct perf_event_attr *attr, int leader_fd)
{
    struct perf_stream stream = {
        .target = place->target.id,
        .event = event,
        .cpu_index = place->cpu_index,
        .sample_type = attr->sample_type,
        .leads = leader_fd < 0,
        .may_have_twin = place->target.may_have_twin,
    };
    const struct perf_target *target = &place->target;
    attr->inherit = target->id != PERF_WHOLE_MACHINE &&
                    (target->sampled == PERF_SAMPLE_FAMILY || event == PERF_TRACKING_EVENT);
    stream.fd = target->is_cgroup
                    ? event_open_on_cgroup(attr, target->cgroup_fd, place->cpu, leader_fd)
                    : event_open(attr, target->id, place->cpu, leader_fd);
    if (stream.fd < 0)
        return explain(streams, &stream, attr, -stream.fd);
    VEC_PUSH(&streams->streams, stream);

    const struct perf_buffer *buffer =
        event == PERF_TRACKING_EVENT ? perf_buffer_for_tracking(streams->buffers, place->cpu_index)
                                     : &streams->buffers->buffers.items[place->cpu_index];
    uint64_t id;
    if (ioctl(stream.fd, PERF_EVENT_IOC_SET_OUTPUT, buffer->fd) != 0 ||
        ioctl(stream.fd, PERF_EVENT_IOC_ID, &id) != 0)
        return error_from_errno(errno, "cannot connect an event to its buffer");
    VEC_LAST(&streams->streams).id = id;
    map_insert(&streams->by_id, id)->value = streams->streams.count - 1;
    return NULL;
}

static struct error *enable(const struct perf_stream *stream)
{
    if (ioctl(stream->fd, PERF_EVENT_IOC_ENABLE, 0) != 0)
        return error_from_errno(errno, "cannot start sampling");
    return NULL;
}

static struct error *open_tracking(struct perf_streams *streams, const struct place *place)
{
    struct perf_event_attr attr = perf_attr_dummy();
    perf_attr_track(&attr, streams->track_data);
    attr.enable_on_exec = streams->tracking_at_exec;
    TRY(open_stream(streams, place, PERF_TRACKING_EVENT, &attr, -1));
    return streams->tracking_at_exec ? NULL : enable(&VEC_LAST(&streams->streams));
}

/* On a hybrid CPU, each kind of core has its own. */
static const struct event_encoding *encoding_for(const struct event *event, int cpu)
{
    VEC_FOREACH(encoding, &event->encodings) {
        if (event_encoding_covers_cpu(encoding, cpu))
            return encoding;
    }
    return NULL;
}

static struct error *open_events(struct perf_streams *streams, const struct place *place,
                                 bool with_tracking)
{
    size_t count = streams->events->events.count;
    AUTO_FREE int *fds = alloc_zeroed(count, sizeof *fds);
    for (uint32_t index = 0; index < count; index++) {
        const struct event *event = &streams->events->events.items[index];
        const struct event_encoding *encoding = encoding_for(event, place->cpu);
        fds[index] = -1;
        if (!encoding)
            continue;
        struct perf_event_attr attr = encoding->attr;
        perf_attr_sample(&attr, &streams->sampling[index]);
        if (with_tracking && index == 0)
            perf_attr_track(&attr, streams->track_data);
        /* The members of a group run whenever their leader does. */
        int leader_fd = fds[event->leader];
        attr.disabled = leader_fd < 0;
        attr.enable_on_exec = attr.disabled && streams->samples_at_exec;
        TRY(open_stream(streams, place, index, &attr, leader_fd));
        fds[index] = VEC_LAST(&streams->streams).fd;
    }
    return NULL;
}

static struct error *open_fast_clock(struct perf_streams *streams, const struct place *place)
{
    struct perf_event_attr attr =
        streams->events->events.items[streams->fast_event].encodings.items[0].attr;
    struct perf_sampling sampling = streams->sampling[streams->fast_event];
    sampling.period = streams->fast_period_ns;
    perf_attr_sample(&attr, &sampling);
    attr.enable_on_exec = streams->samples_at_exec;
    TRY(open_stream(streams, place, streams->fast_event, &attr, -1));
    VEC_LAST(&streams->streams).is_fast = true;
    return NULL;
}

struct error *perf_streams_add_target(struct perf_streams *streams, struct perf_target target)
{
    for (uint32_t index = 0; index < streams->buffers->cpu_count; index++) {
        struct place place = {target, index, streams->buffers->buffers.items[index].cpu};
        bool sampled =
            target.sampled != PERF_SAMPLE_NONE &&
            (!streams->sampled_cpus || cpu_list_text_contains(streams->sampled_cpus, place.cpu));
        bool merged = streams->save_descriptors && sampled &&
                      target.sampled == PERF_SAMPLE_FAMILY &&
                      encoding_for(&streams->events->events.items[0], place.cpu);
        if (!merged)
            TRY(open_tracking(streams, &place));
        if (sampled)
            TRY(open_events(streams, &place, merged));
        if (sampled && streams->fast_period_ns)
            TRY(open_fast_clock(streams, &place));
    }
    return NULL;
}

const struct perf_stream *perf_streams_find(const struct perf_streams *streams, uint64_t id)
{
    const struct map_entry *entry = map_find(&streams->by_id, id);
    return entry ? &streams->streams.items[entry->value] : NULL;
}

struct error *perf_streams_enable(const struct perf_streams *streams, size_t first)
{
    for (size_t i = first; i < streams->streams.count; i++) {
        const struct perf_stream *stream = &streams->streams.items[i];
        if (stream->leads && stream->event != PERF_TRACKING_EVENT && !stream->is_fast)
            TRY(enable(stream));
    }
    return NULL;
}

void perf_streams_disable(const struct perf_streams *streams)
{
    VEC_FOREACH(stream, &streams->streams) {
        if (stream->leads && stream->event != PERF_TRACKING_EVENT)
            ioctl(stream->fd, PERF_EVENT_IOC_DISABLE, 0);
    }
}

static struct perf_reading add_readings(const struct perf_streams *streams, uint32_t event,
                                        bool only_ended)
{
    uint32_t index = event + 1; /* tracking comes to 0 */
    struct perf_reading sum =
        index < streams->closed.count ? streams->closed.items[index] : (struct perf_reading){0};
    pid_t target = 0;
    uint64_t target_enabled_ns = 0;
    VEC_FOREACH(stream, &streams->streams) {
        struct perf_reading one = {0};
        if (stream->event != event || stream->is_fast || (only_ended && !stream->has_ended) ||
            read(stream->fd, &one, sizeof one) <= 0)
            continue;
        sum.count += one.count;
        sum.running_ns += one.running_ns;
        sum.lost += one.lost;
        /* A thread's event is enabled on all CPUs at once, but runs on one at a time. */
        if (stream->target != target || target == PERF_WHOLE_MACHINE)
            target_enabled_ns = 0;
        target = stream->target;
        if (one.enabled_ns > target_enabled_ns) {
            sum.enabled_ns += one.enabled_ns - target_enabled_ns;
            target_enabled_ns = one.enabled_ns;
        }
    }
    sum.enabled_ns = MAX_OF(sum.enabled_ns, sum.running_ns);
    return sum;
}

struct perf_reading perf_streams_read(const struct perf_streams *streams, uint32_t event)
{
    return add_readings(streams, event, false);
}

void perf_streams_switch_fast(const struct perf_streams *streams, size_t first, bool on)
{
    for (size_t i = first; i < streams->streams.count; i++) {
        const struct perf_stream *stream = &streams->streams.items[i];
        if (stream->is_fast)
            ioctl(stream->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
    }
}

static uint64_t add_fast_losses(const struct perf_streams *streams, bool only_ended)
{
    uint64_t lost = streams->closed_fast_losses;
    VEC_FOREACH(stream, &streams->streams) {
        struct perf_reading one = {0};
        if (stream->is_fast && (!only_ended || stream->has_ended) &&
            read(stream->fd, &one, sizeof one) > 0)
            lost += one.lost;
    }
    return lost;
}

uint64_t perf_streams_read_fast_losses(const struct perf_streams *streams)
{
    return add_fast_losses(streams, false);
}

void perf_streams_find_ended(struct perf_streams *streams)
{
    AUTO_VEC VEC(struct pollfd) fds = {0};
    VEC_FOREACH(stream, &streams->streams)
        VEC_PUSH(&fds, (struct pollfd){.fd = stream->fd});
    if (poll(fds.items, fds.count, 0) > 0)
        for (size_t i = 0; i < fds.count; i++)
            streams->streams.items[i].has_ended = fds.items[i].revents & POLLHUP;
}

void perf_streams_close_ended(struct perf_streams *streams)
{
    while (streams->closed.count <= streams->events->events.count)
        VEC_PUSH(&streams->closed, (struct perf_reading){0});
    for (uint32_t index = 0; index < streams->closed.count; index++)
        streams->closed.items[index] = add_readings(streams, index - 1, true);
    streams->closed_fast_losses = add_fast_losses(streams, true);

    size_t kept = 0;
    VEC_FOREACH(stream, &streams->streams) {
        if (stream->has_ended) {
            close(stream->fd);
            map_remove(&streams->by_id, stream->id);
        } else {
            map_insert(&streams->by_id, stream->id)->value = kept;
            streams->streams.items[kept++] = *stream;
        }
    }
    streams->streams.count = kept;
}

void perf_streams_deinit(struct perf_streams *streams)
{
    VEC_FOREACH(stream, &streams->streams)
        close(stream->fd);
    VEC_FREE(&streams->streams);
    VEC_FREE(&streams->closed);
    map_deinit(&streams->by_id);
}
