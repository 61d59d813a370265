/* Applies the kernel's records, which come in time order: news to the processes, and samples to
 * the ring. */
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "sampler/perf/recorder.h"

static struct error *take_sample(struct perf_recorder *recorder,
                                 const struct perf_event_header *record)
{
    const struct perf_sample_head *head = (const void *)record;
    const struct perf_stream *stream = perf_streams_find(&recorder->streams, head->id);
    struct perf_sample sample;
    if (!stream || !perf_sample_parse(record, stream->sample_type, &sample)) {
        recorder->losses.samples_otherwise++;
        return NULL;
    }
    if (perf_is_duplicate(recorder, stream, head->tid))
        return NULL;

    struct thread *thread = process_table_thread(&recorder->processes, head->pid, head->tid);
    struct unwind_result walk =
        unwinder_walk(&recorder->unwinder, &thread->process->space, &sample);
    if (walk.end == UNWIND_STACK_ENDED && sample.stack_filled_copy)
        recorder->losses.stacks_past_copy++;
    return perf_store_sample(recorder, stream, &sample, thread, recorder->unwinder.frames, walk, 0);
}

static void take_mapping(struct perf_recorder *recorder, const struct perf_mmap_record *record,
                         uint64_t time_ns)
{
    struct mapping_report report = {
        .start = record->start,
        .end = record->start + record->size,
        .offset = record->offset,
        .device = makedev(record->major, record->minor),
        .inode = record->inode,
        .path = record->path,
        .executable = record->protection & PROT_EXEC,
        .mapped_unix_ns = time_ns + (uint64_t)recorder->unix_offset_ns,
    };
    process_table_map(&recorder->processes, record->pid, &report);
}

static void take_name(struct perf_recorder *recorder, const struct perf_comm_record *record)
{
    if (record->header.misc & PERF_RECORD_MISC_COMM_EXEC)
        process_table_exec(&recorder->processes, record->pid, record->name);
    else
        process_table_rename(&recorder->processes, record->pid, record->tid, record->name);
}

static void take_fork(struct perf_recorder *recorder, const struct perf_task_record *record)
{
    process_table_fork(&recorder->processes, record->pid, record->tid, record->parent_pid,
                       record->parent_tid);
    if (record->pid != record->parent_pid && !recorder->request->whole_machine)
        offspring_watch(&recorder->offspring, record->pid);
}

static void take_exit(struct perf_recorder *recorder, const struct perf_task_record *record,
                      uint64_t time_ns)
{
    const struct process *process =
        map_pointer(&recorder->processes.processes, (uint64_t)record->pid);
    if (process && record->tid == record->pid)
        offspring_leave(&recorder->offspring, record->pid, process->name,
                        perf_ring_time(recorder, time_ns));
    else
        offspring_outlive(&recorder->offspring, record->pid, perf_ring_time(recorder, time_ns));
    process_table_exit(&recorder->processes, record->pid, record->tid, time_ns);
    perf_forget_duplicates(recorder, record->tid);
    recorder->losses.exits++;
}

static void take_loss(struct perf_recorder *recorder, const struct perf_buffer *buffer,
                      const struct perf_lost_record *record)
{
    struct perf_losses *losses = &recorder->losses;
    if (!buffer->has_tracking)
        losses->in_sample_buffers += record->count;
    else if (!buffer->has_samples)
        losses->in_tracking_buffers += record->count;
    else
        losses->in_shared_buffers += record->count;
    recorder->totals_stale = true;
}

static void take_throttle(struct perf_recorder *recorder, const struct perf_throttle_record *record)
{
    struct perf_losses *losses = &recorder->losses;
    struct map_entry *since = map_insert(&losses->throttled_since, record->stream_id);
    if (record->header.type == PERF_RECORD_THROTTLE) {
        losses->throttles++;
        since->value = record->time_ns;
    } else {
        if (since->value && since->value < record->time_ns)
            losses->throttled_ns += record->time_ns - since->value;
        map_remove(&losses->throttled_since, record->stream_id);
    }
    recorder->totals_stale = true;
}

struct error *perf_take_record(struct perf_record_sink *sink, const struct perf_buffer *buffer,
                               const struct perf_event_header *record, uint64_t time_ns)
{
    struct perf_recorder *recorder = CONTAINER_OF(sink, struct perf_recorder, sink);
    const void *body = record;
    switch (record->type) {
    case PERF_RECORD_SAMPLE:
        return take_sample(recorder, record);
    case PERF_RECORD_MMAP2:
        take_mapping(recorder, body, time_ns);
        break;
    case PERF_RECORD_COMM:
        take_name(recorder, body);
        break;
    case PERF_RECORD_FORK:
        take_fork(recorder, body);
        break;
    case PERF_RECORD_EXIT:
        take_exit(recorder, body, time_ns);
        break;
    case PERF_RECORD_LOST:
        take_loss(recorder, buffer, body);
        break;
    case PERF_RECORD_LOST_SAMPLES:
        recorder->losses.samples_otherwise +=
            ((const struct perf_lost_samples_record *)body)->count;
        recorder->totals_stale = true;
        break;
    case PERF_RECORD_THROTTLE:
    case PERF_RECORD_UNTHROTTLE:
        take_throttle(recorder, body);
        break;
    default:
        break;
    }
    return NULL;
}
