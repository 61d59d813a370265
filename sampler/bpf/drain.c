/* Takes the BPF program's records in time order with perf's. */
#include <sys/mman.h>

#include "base/units.h"
#include "sampler/bpf/recorder.h"
#include "unwind/freestanding/rules/compile.h"

/* Two builds of one plugin, loaded in turn at one address, often have the same rules. */
static bool had_the_true_rules(const struct walk_record *record, const struct unwind_frame *frames)
{
    uint64_t hash = 0;
    for (const struct unwind_frame *frame = frames; frame < frames + record->user_depth; frame++) {
        const struct unwind_mapping *mapping = frame->mapping;
        if (!mapping)
            return false;
        struct unwind_rule rule = {.kind = UNWIND_RULE_NO_CFI};
        if (mapping->module)
            rule = unwind_compile(mapping->module, frame->address - mapping->bias);
        hash = walk_hash_rule(hash, &rule);
    }
    return hash == record->rule_hash;
}

/* The kernel's rules lag behind the process by the time that news takes to reach us. Here the
 * mappings are those of the sample's own moment, so a walk by the rules of a library that had been
 * replaced shows in the tags. Unless they were the same, only its first frame can be trusted. */
static struct unwind_result check_walk(const struct walk_record *record,
                                       const struct address_space *space,
                                       struct unwind_frame *frames)
{
    const uint64_t *addresses = walk_record_frames(record) + record->kernel_depth;
    const struct unwind_mapping *mapping = NULL;
    uint32_t tag = 0, tag_sum = 0;
    for (size_t i = 0; i < record->user_depth; i++) {
        if (!mapping || addresses[i] < mapping->start || addresses[i] >= mapping->end) {
            mapping = unwinder_find_code(space, addresses[i]);
            tag = mapping ? rule_publisher_tag(mapping) : 0;
        }
        frames[i] = (struct unwind_frame){addresses[i], mapping};
        tag_sum += tag;
    }
    if (tag_sum != record->tag_sum && !had_the_true_rules(record, frames))
        return (struct unwind_result){.depth = 1, .end = UNWIND_BAD_CFI};
    return (struct unwind_result){
        .depth = record->user_depth,
        .end = record->flags & WALK_RECORD_TRUNCATED ? UNWIND_TOO_DEEP : UNWIND_ROOT,
        .used_frame_pointer = record->flags & WALK_RECORD_FRAME_POINTER,
    };
}

/* Linux 6.1 shows the program an uninitialised word for an event that has none. */
static bool has_data_address(const struct perf_recorder *perf, uint32_t index)
{
    const struct event *event = &perf->events.events.items[index];
    return perf->sampling[index].data_addresses && !event->counts_time &&
           (event->kind != EVENT_HARDWARE || perf->descriptions[index].precision);
}

static struct error *take_sample(struct bpf_recorder *recorder, const struct walk_record *record,
                                 struct thread *thread)
{
    struct perf_recorder *perf = recorder->perf;
    const struct perf_stream *stream =
        map_pointer(&recorder->streams, bpf_stream_key(record->event, record->cpu));
    if (!stream) {
        perf->losses.samples_otherwise++;
        return NULL;
    }
    if (perf_is_duplicate(perf, stream, (pid_t)record->tid))
        return NULL;

    const struct perf_sample_head head = {
        .ip = record->pc,
        .pid = (int32_t)record->pid,
        .tid = (int32_t)record->tid,
        .time_ns = record->time_ns,
    };
    /* Where the kernel had the chain ready for its own sample, it begins with perf's marker. */
    const uint64_t *chain = walk_record_frames(record);
    size_t markers = record->kernel_depth && chain[0] == PERF_CONTEXT_KERNEL;
    const struct perf_sampling *sampling = &perf->sampling[record->event];
    const struct perf_sample sample = {
        .head = &head,
        .data_address = has_data_address(perf, record->event) ? record->data_address : 0,
        .period = sampling->period ? 0 : record->period,
        .in_kernel = record->kernel_depth > 0,
        .kernel_chain = chain + markers,
        .kernel_depth = record->kernel_depth - markers,
    };
    recorder->stacks_past_limit += record->kernel_depth + record->user_depth == WALK_MAX_FRAMES;
    struct unwind_frame *frames = perf->unwinder.frames;
    struct unwind_result walk = check_walk(record, &thread->process->space, frames);
    return perf_store_sample(perf, stream, &sample, thread, frames, walk,
                             MSHOT_SAMPLE_WALKED_IN_KERNEL);
}

static struct error *take_records(struct bpf_recorder *recorder, uint64_t end, uint64_t until_ns)
{
    struct walk_records *records = &recorder->walker.records;
    for (const struct walk_record *record;
         (record = walk_records_peek(records, end)) && record->time_ns <= until_ns;) {
        struct thread *thread = process_table_thread(&recorder->perf->processes, (pid_t)record->pid,
                                                     (pid_t)record->tid);
        struct error *error = NULL;
        if (record->flags & WALK_RECORD_MISS)
            rule_publisher_serve(&recorder->publisher, thread->process, record->data_address);
        else
            error = take_sample(recorder, record, thread);
        walk_records_release(records);
        TRY(error);
    }
    return NULL;
}

static struct error *take_perf_record(struct perf_record_sink *sink,
                                      const struct perf_buffer *buffer,
                                      const struct perf_event_header *record, uint64_t time_ns)
{
    struct bpf_recorder *recorder = CONTAINER_OF(sink, struct bpf_recorder, sink);
    TRY(take_records(recorder, walk_records_end(&recorder->walker.records), time_ns));
    if (record->type == PERF_RECORD_MMAP2) {
        const struct perf_mmap_record *mapped = (const void *)record;
        if (mapped->protection & PROT_EXEC)
            map_insert(&recorder->changed, (uint64_t)mapped->pid);
    } else if (record->type == PERF_RECORD_FORK) {
        map_insert(&recorder->changed, (uint64_t)((const struct perf_task_record *)record)->pid);
    }
    return perf_take_record(&recorder->perf->sink, buffer, record, time_ns);
}

static void publish_changes(struct bpf_recorder *recorder)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&recorder->changed, entry));) {
        const struct process *process =
            map_pointer(&recorder->perf->processes.processes, entry->key);
        if (process)
            rule_publisher_publish(&recorder->publisher, process);
    }
    map_clear(&recorder->changed);
}

struct error *bpf_drain(struct perf_recorder *perf)
{
    struct bpf_recorder *recorder = bpf_recorder_of(perf);
    recorder->sink.take = take_perf_record;
    rule_publisher_collect(&recorder->publisher, units_now_ns());

    /* The news that led to these records was written before them, so perf's buffers have it now.
     * That is not true of any that come later. */
    uint64_t end = walk_records_end(&recorder->walker.records);
    TRY(perf_buffers_drain(perf->buffers.buffers.items, perf->buffers.buffers.count,
                           &recorder->sink));
    TRY(take_records(recorder, end, UINT64_MAX));
    publish_changes(recorder);
    return NULL;
}
