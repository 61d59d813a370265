/* Emits the kernel's records, which come in time order, as events. */
#include "kernel-shim/linux/perf/records.h"

#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "sampler/perf/source.h"

static struct error *emit(const struct perf_source *source, enum source_event_kind kind, pid_t pid,
                          pid_t tid, uint64_t kernel_ns, struct source_event event)
{
    event.kind = kind;
    event.time_ns = perf_source_time(source, kernel_ns);
    event.task = (struct source_task){.pid = pid, .tid = tid};
    return assembler_take(source->assembler, &event);
}

static struct error *take_sample(struct perf_source *source, const struct perf_event_header *record)
{
    const struct perf_sample_head *head = (const void *)record;
    const struct perf_stream *stream = perf_streams_find(&source->streams, head->id);
    struct perf_sample parsed;
    if (!stream || !perf_sample_parse(record, stream->sample_type, &parsed)) {
        source->losses.samples_otherwise++;
        return NULL;
    }
    if (perf_is_duplicate(source, stream, head->tid) ||
        !fast_clock_keeps(&source->fast_clock, stream->event, stream->is_fast, head->time_ns))
        return NULL;

    bool has_copy = parsed.user != PERF_USER_ABSENT && parsed.user != PERF_USER_MISSED;
    const struct stack_copy copy = {
        .registers = parsed.user == PERF_USER_WITHOUT_REGISTERS ? NULL : &parsed.registers,
        .memory = parsed.stack,
        .was_cut = parsed.stack_filled_copy,
        .is_32_bit = parsed.user == PERF_USER_32,
        .chain = parsed.user_chain,
        .chain_depth = parsed.user_depth,
    };
    const struct source_sample sample = {
        .event = stream->event,
        .cpu = (uint32_t)source->plan->buffers.buffers.items[stream->cpu_index].cpu,
        .weight = parsed.period,
        .pc = head->ip,
        .data_address = parsed.data_address,
        .stack = {.kernel_frames = parsed.kernel_chain,
                  .kernel_depth = parsed.kernel_depth,
                  .kernel_was_cut = parsed.kernel_depth >= source->max_kernel_depth,
                  .form = has_copy ? STACK_COPIED : STACK_ABSENT,
                  .copy = &copy,
                  .flags =
                      (parsed.in_kernel ? MSHOT_SAMPLE_KERNEL_MODE : 0) |
                      (parsed.user == PERF_USER_MISSED ? MSHOT_SAMPLE_CUT_BY(MSHOT_CUT_SWITCHING)
                                                       : 0)},
    };
    return emit(source, SOURCE_SAMPLE, head->pid, head->tid, head->time_ns,
                (struct source_event){.sample = &sample});
}

static struct error *take_mapping(struct perf_source *source, const struct perf_mmap_record *record,
                                  uint64_t kernel_ns)
{
    const struct mapping_report report = {
        .start = record->start,
        .end = record->start + record->size,
        .offset = record->offset,
        .device = makedev(record->major, record->minor),
        .inode = record->inode,
        .path = record->path,
        .executable = record->protection & PROT_EXEC,
        .generation = record->generation,
        .mapped_unix_ns = kernel_ns + (uint64_t)source->unix_offset_ns,
    };
    return emit(source, SOURCE_MAP, record->pid, record->tid, kernel_ns,
                (struct source_event){.mapping = &report});
}

static struct error *take_name(struct perf_source *source, const struct perf_comm_record *record,
                               uint64_t kernel_ns)
{
    /* A service is born outside its cgroup, and moved there before its exec. */
    if (route_request_samples_cgroup(source->plan->request) &&
        !descendants_has(&source->descendants, record->pid))
        descendants_add(&source->descendants, record->pid);
    return emit(source,
                record->header.misc & PERF_RECORD_MISC_COMM_EXEC ? SOURCE_EXEC : SOURCE_RENAME,
                record->pid, record->tid, kernel_ns, (struct source_event){.text = record->name});
}

static struct error *take_fork(struct perf_source *source, const struct perf_task_record *record,
                               uint64_t kernel_ns)
{
    if (record->pid != record->parent_pid && perf_watches_ends(source->plan->request))
        descendants_add(&source->descendants, record->pid);
    source->losses.living_threads++;
    const struct source_task parent = {.pid = record->parent_pid, .tid = record->parent_tid};
    return emit(source, SOURCE_FORK, record->pid, record->tid, kernel_ns,
                (struct source_event){.parent = &parent});
}

static struct error *take_exit(struct perf_source *source, const struct perf_task_record *record,
                               uint64_t kernel_ns)
{
    descendants_note_exit(&source->descendants, record->pid, record->tid,
                          assembler_process_name(source->assembler, record->pid),
                          perf_source_time(source, kernel_ns));
    perf_forget_duplicates(source, record->tid);
    source->losses.living_threads -= source->losses.living_threads > 0;
    source->losses.unfinished_periods += fast_clock_note_exit(&source->fast_clock, kernel_ns);
    return emit(source, SOURCE_EXIT, record->pid, record->tid, kernel_ns, (struct source_event){0});
}

static void take_loss(struct perf_source *source, const struct perf_buffer *buffer,
                      const struct perf_lost_record *record)
{
    struct perf_losses *losses = &source->losses;
    if (!buffer->has_tracking)
        losses->in_sample_buffers += record->count;
    else if (!buffer->has_samples)
        losses->in_tracking_buffers += record->count;
    else
        losses->in_shared_buffers += record->count;
    source->totals_stale = true;
}

static void take_throttle(struct perf_source *source, const struct perf_throttle_record *record)
{
    struct perf_losses *losses = &source->losses;
    struct map_entry *since = map_insert(&losses->throttled_since, record->stream_id);
    if (record->header.type == PERF_RECORD_THROTTLE) {
        losses->throttles++;
        since->value = record->time_ns;
    } else {
        if (since->value && since->value < record->time_ns)
            losses->throttled_ns += record->time_ns - since->value;
        map_remove(&losses->throttled_since, record->stream_id);
    }
    source->totals_stale = true;
}

struct error *perf_take_record(struct perf_record_sink *sink, const struct perf_buffer *buffer,
                               const struct perf_event_header *record, uint64_t kernel_ns)
{
    struct perf_source *source = CONTAINER_OF(sink, struct perf_source, sink);
    if (source->merged)
        TRY(source->merged->emit_until(source->merged, kernel_ns));
    source->had_records = true;
    const void *body = record;
    switch (record->type) {
    case PERF_RECORD_SAMPLE:
        return take_sample(source, record);
    case PERF_RECORD_MMAP2:
        return take_mapping(source, body, kernel_ns);
    case PERF_RECORD_COMM:
        return take_name(source, body, kernel_ns);
    case PERF_RECORD_FORK:
        return take_fork(source, body, kernel_ns);
    case PERF_RECORD_EXIT:
        return take_exit(source, body, kernel_ns);
    case PERF_RECORD_LOST:
        take_loss(source, buffer, body);
        fast_clock_note_loss(&source->fast_clock, kernel_ns);
        break;
    case PERF_RECORD_LOST_SAMPLES:
        source->losses.samples_otherwise += ((const struct perf_lost_samples_record *)body)->count;
        source->totals_stale = true;
        break;
    case PERF_RECORD_THROTTLE:
    case PERF_RECORD_UNTHROTTLE:
        take_throttle(source, body);
        break;
    default:
        break;
    }
    return NULL;
}
