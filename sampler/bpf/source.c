/* Emits the BPF program's records, in time order with perf's. */
#include "sampler/bpf/source.h"

static uint64_t stream_key(uint32_t event, uint32_t cpu)
{
    return (uint64_t)event << 32 | cpu;
}

void bpf_source_add_stream(struct bpf_source *source, struct perf_stream *stream)
{
    uint32_t cpu = (uint32_t)source->perf->plan->buffers.buffers.items[stream->cpu_index].cpu;
    stream->has_program = true;
    map_insert(&source->streams, stream_key(stream->event, cpu))->value = stream->cpu_index;
}

static struct source_stack stack_of(const struct walk_record *record, uint64_t max_kernel_depth)
{
    /* Where the kernel had the chain ready for its own sample, it begins with perf's marker. */
    const uint64_t *chain = walk_record_frames(record);
    size_t markers = record->kernel_depth && chain[0] == PERF_CONTEXT_KERNEL;
    return (struct source_stack){
        .kernel_frames = chain + markers,
        .kernel_depth = record->kernel_depth - markers,
        .kernel_was_cut = record->kernel_depth - markers >= max_kernel_depth,
        .form = STACK_WALKED,
        .frames = chain + record->kernel_depth,
        .depth = record->user_depth,
        .evidence = record,
        .flags =
            MSHOT_SAMPLE_WALKED_IN_KERNEL | (record->kernel_depth ? MSHOT_SAMPLE_KERNEL_MODE : 0) |
            (record->flags & WALK_RECORD_TOO_DEEP ? MSHOT_SAMPLE_CUT_BY(MSHOT_CUT_DEPTH) : 0) |
            (record->flags & WALK_RECORD_SWITCHING ? MSHOT_SAMPLE_CUT_BY(MSHOT_CUT_SWITCHING) : 0) |
            (record->flags & WALK_RECORD_FRAME_POINTER ? MSHOT_SAMPLE_FRAME_POINTER : 0) |
            (record->flags & WALK_RECORD_BY_INSTRUCTIONS ? MSHOT_SAMPLE_BY_INSTRUCTIONS : 0),
    };
}

static struct error *emit_sample(struct bpf_source *source, const struct walk_record *record)
{
    struct perf_source *perf = source->perf;
    const struct map_entry *place =
        map_find(&source->streams, stream_key(record->event, record->cpu));
    if (!place) {
        perf->losses.samples_otherwise++;
        return NULL;
    }
    const struct perf_stream stream = {
        .event = record->event, .cpu_index = (uint32_t)place->value, .has_program = true};
    /* Both streams of a clock run the same program, so only the period tells them apart. */
    bool is_fast = fast_clock_has_period(&perf->fast_clock, record->event, record->period);
    if (perf_is_duplicate(perf, &stream, (pid_t)record->tid) ||
        !fast_clock_keeps(&perf->fast_clock, record->event, is_fast, record->time_ns))
        return NULL;

    const struct source_sample sample = {
        .event = record->event,
        .cpu = record->cpu,
        .weight = is_fast || perf->plan->sampling[record->event].period ? 0 : record->period,
        .pc = record->pc,
        /* Linux 6.1 shows the program an uninitialised word for an event that has none. */
        .data_address =
            perf->plan->sampling[record->event].data_addresses ? record->data_address : 0,
        .stack = stack_of(record, perf->max_kernel_depth),
    };
    return assembler_take(
        perf->assembler,
        &(struct source_event){SOURCE_SAMPLE, perf_source_time(perf, record->time_ns),
                               .task = {.pid = (pid_t)record->pid, .tid = (pid_t)record->tid},
                               .sample = &sample});
}

static struct error *emit_until(struct merged_source *merged, uint64_t kernel_ns)
{
    struct bpf_source *source = CONTAINER_OF(merged, struct bpf_source, merged);
    /* The perf records that led to ours were written before them. That the perf source has seen
     * them is certain for those before one of its own, and for those that were there before it
     * looked, but not for any that came later. */
    uint64_t end = kernel_ns == UINT64_MAX ? source->due_end : walk_records_end(source->records);
    for (const struct walk_record *record;
         (record = walk_records_peek(source->records, end)) && record->time_ns <= kernel_ns;) {
        struct error *error = NULL;
        if (record->flags & WALK_RECORD_MISS)
            rule_publisher_serve(source->publisher,
                                 assembler_process(source->perf->assembler, (pid_t)record->pid),
                                 record->data_address, record->flags & WALK_RECORD_MISSED_RETURN);
        else
            error = emit_sample(source, record);
        source->perf->had_records = true;
        walk_records_release(source->records);
        TRY(error);
    }
    return NULL;
}

void bpf_source_merge(struct bpf_source *source)
{
    source->merged.emit_until = emit_until;
    source->perf->merged = &source->merged;
    source->due_end = walk_records_end(source->records);
}

void bpf_source_deinit(struct bpf_source *source)
{
    map_deinit(&source->streams);
}
