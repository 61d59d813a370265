/* Opens the events on the command, on running processes or on the whole machine. */
#include <errno.h>

#include "base/hash.h"
#include "sampler/live/cgroups.h"
#include "sampler/perf/source.h"

enum {
    /* A thread inherits the events of one that has them, so each round leaves uncovered only the
     * children of threads that were born and bore them within the round before. */
    MAX_ATTACH_ROUNDS = 8,
    SPARE_DESCRIPTORS = 64,
    /* With more, a fast clock would make the attach, and each switch, take too long. */
    MAX_DESCRIPTORS_WITH_FAST_CLOCK = 4096,
};

static bool has_ended(const struct error *error)
{
    return error && error->errnum == ESRCH;
}

/* Opens the events of the threads that `attached` lacks, and counts them in `added`. */
static struct error *attach_new_threads(struct perf_source *source, pid_t pid, struct map *attached,
                                        size_t *added)
{
    const pid_list *chosen = &source->plan->request->tids;
    bool is_first_round = !attached->count;
    AUTO_VEC pid_list tids = {0};
    TRY(procfs_list_threads(pid, &tids));
    VEC_FOREACH(tid, &tids) {
        if (map_insert(attached, (uint64_t)*tid)->value++)
            continue;
        ++*added;
        struct perf_target target = {*tid, .may_have_twin = !is_first_round};
        /* Any thread may map code that a chosen one runs. */
        if (chosen->count)
            target.sampled = pid_list_has(chosen, *tid) ? PERF_SAMPLE_ALONE : PERF_SAMPLE_NONE;
        struct error *error = perf_streams_add_target(&source->streams, target);
        if (error && !has_ended(error))
            return error;
        error_free(error);
    }
    return NULL;
}

static struct error *attach(struct perf_source *source, pid_t pid)
{
    CLEANUP(map_deinit) struct map attached = {0};
    size_t added = 1;
    for (int round = 0; added && round < MAX_ATTACH_ROUNDS; round++) {
        added = 0;
        TRY(attach_new_threads(source, pid, &attached, &added));
    }
    return NULL;
}

static struct error *count_descriptors(const struct perf_source *source, uint64_t *count)
{
    AUTO_VEC pid_list tids = {0};
    VEC_FOREACH(pid, &source->plan->request->pids)
        TRY(procfs_list_threads(*pid, &tids));
    *count = (tids.count + source->plan->request->threads_to_adopt) *
             source->plan->buffers.cpu_count * (source->plan->event_count + 1);
    return NULL;
}

static struct error *open_processes(struct perf_source *source, uint64_t open_file_limit)
{
    const struct route_request *request = source->plan->request;
    uint64_t needed = 0;
    TRY(count_descriptors(source, &needed));
    source->streams.save_descriptors = needed + SPARE_DESCRIPTORS > open_file_limit;
    if (!request->tids.count &&
        2 * needed + SPARE_DESCRIPTORS <= MIN_OF(open_file_limit, MAX_DESCRIPTORS_WITH_FAST_CLOCK))
        fast_clock_init(&source->fast_clock, &source->streams, source->plan);
    if (source->streams.save_descriptors) {
        VEC_FOREACH(buffer, &source->plan->buffers.buffers)
            buffer->has_tracking = true;
    }
    VEC_FOREACH(pid, &request->pids)
        TRY(attach(source, *pid));
    return NULL;
}

struct error *perf_open_targets(struct perf_source *source, pid_t child)
{
    const struct route_request *request = source->plan->request;
    uint64_t open_file_limit = raise_open_file_limit();
    bool follows_command = route_request_follows_command(request);
    source->streams = (struct perf_streams){
        .events = &source->plan->events,
        .sampling = source->plan->sampling,
        .source = request->event_source,
        .buffers = &source->plan->buffers,
        .sampled_cpus = request->cpus,
        .track_data = request->data_addresses,
        .tracking_at_exec = follows_command,
        .samples_at_exec = follows_command && !request->delayed,
    };
    size_t needed = source->plan->buffers.cpu_count * (source->plan->event_count + 2) +
                    source->plan->buffers.buffers.count;
    /* The whole machine's clocks belong to its CPUs, and know nothing of a thread's start. */
    if (follows_command && needed + SPARE_DESCRIPTORS <= open_file_limit)
        fast_clock_init(&source->fast_clock, &source->streams, source->plan);
    if (route_request_attaches(request))
        TRY(open_processes(source, open_file_limit));
    else if (request->cgroup)
        TRY(perf_open_cgroup(source));
    else
        TRY(perf_streams_add_target(
            &source->streams,
            (struct perf_target){.id = follows_command ? child : PERF_WHOLE_MACHINE}));
    /* The other half is for the files of modules. */
    source->descendants.max_watched =
        (open_file_limit - MIN_OF(open_file_limit, source->streams.streams.count)) / 2;
    return NULL;
}

struct error *perf_start_added_streams(struct perf_source *source, size_t first)
{
    if (source->merged)
        source->merged->streams_added(source->merged, first);
    if (source->fast_clock.runs)
        perf_streams_switch_fast(&source->streams, first, true);
    return source->is_enabled ? perf_streams_enable(&source->streams, first) : NULL;
}

static struct error *unless_ended(struct error *error)
{
    if (!has_ended(error))
        return error;
    error_free(error);
    return NULL;
}

struct error *perf_source_adopt(struct perf_source *source, pid_t pid, uint64_t missed_ns)
{
    if (descendants_has(&source->descendants, pid) ||
        pid_list_has(&source->plan->request->pids, pid))
        return NULL;
    size_t first = source->streams.streams.count;
    struct error *error = unless_ended(attach(source, pid));
    source->losses.late_ns += missed_ns;
    if (source->streams.streams.count == first)
        return error;
    descendants_add(&source->descendants, pid);
    error_keep_first(&error, perf_start_added_streams(source, first));
    error_keep_first(&error, unless_ended(assembler_load_process(source->assembler, pid)));
    return error;
}

struct error *perf_load_targets(struct perf_source *source)
{
    const struct route_request *request = source->plan->request;
    VEC_FOREACH(pid, &request->pids) {
        TRY(unless_ended(assembler_load_process(source->assembler, *pid)));
        /* The session watches the first thread, and so the process, only if that was chosen. */
        if (request->tids.count && !pid_list_has(&request->tids, *pid))
            descendants_add(&source->descendants, *pid);
    }
    if (!request->whole_machine)
        return NULL;

    AUTO_VEC pid_list pids = {0};
    size_t hidden = 0;
    if (request->cgroup)
        cgroups_list_processes(request->cgroup, &pids);
    else
        TRY(procfs_list_processes(&pids));
    VEC_FOREACH(pid, &pids) {
        if (perf_watches_ends(request))
            descendants_add(&source->descendants, *pid);
        struct error *error = assembler_load_process(source->assembler, *pid);
        hidden += error && !has_ended(error);
        error_free(error);
    }
    if (hidden)
        notify(request->notifier,
               "the mappings of %zu processes cannot be read, so their code is [unknown]\n"
               "  record as root to see it",
               hidden);
    return NULL;
}

static uint64_t choice_key(pid_t tid, uint32_t cpu_index, uint32_t event)
{
    return hash_u64((uint64_t)tid << 32 | cpu_index) + event;
}

bool perf_is_duplicate(struct perf_source *source, const struct perf_stream *stream, pid_t tid)
{
    if (!route_request_attaches(source->plan->request))
        return false;
    struct map_entry *chosen =
        map_insert(&source->chosen_streams, choice_key(tid, stream->cpu_index, stream->event));
    uint64_t origin = stream->has_program ? UINT64_MAX : (uint64_t)stream->target;
    if (!chosen->value)
        chosen->value = origin;
    return chosen->value != origin;
}

void perf_forget_duplicates(struct perf_source *source, pid_t tid)
{
    for (uint32_t cpu = 0; source->chosen_streams.count && cpu < source->plan->buffers.cpu_count;
         cpu++)
        for (uint32_t event = 0; event < source->plan->event_count; event++)
            map_remove(&source->chosen_streams, choice_key(tid, cpu, event));
}
