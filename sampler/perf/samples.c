/* Joins a sample's kernel and user stacks, and stores it. */
#include "formats/ring/freestanding/layout.h"
#include "sampler/perf/recorder.h"

static bool is_kernel_address(uint64_t address)
{
    return address >> 63;
}

static size_t put_kernel_frames(struct perf_recorder *recorder, const struct perf_sample *sample)
{
    size_t depth = recorder->kernel_names ? MIN_OF(sample->kernel_depth, MSHOT_MAX_DEPTH) : 0;
    for (size_t i = 0; i < depth; i++)
        recorder->frames[i] =
            kernel_names_frame(recorder->kernel_names, sample->kernel_chain[i] - (i > 0));
    return depth;
}

/* Most frames are in the file of the one before, and differ from it only in their address. */
static void put_user_frames(struct ring_frame *out, struct process *process,
                            const struct unwind_frame *frames, size_t depth, uint64_t time_ns)
{
    for (size_t i = 0; i < depth; i++) {
        const struct unwind_mapping *range = frames[i].mapping;
        const struct mapping *mapping = range ? CONTAINER_OF(range, struct mapping, range) : NULL;
        if (i > 0 && mapping && range == frames[i - 1].mapping && mapping->module->file)
            out[i] = (struct ring_frame){.module = &mapping->module->ring,
                                         .address = frames[i].address - range->bias};
        else
            out[i] = process_mapping_frame(process, mapping, frames[i].address, time_ns);
    }
}

/* From the moment that exec has replaced the memory until it returns, the user's registers are
 * still those of the old program. The new one has no stack yet, so none is missing. */
static bool is_between_images(struct process *process, const struct perf_sample *sample,
                              struct unwind_result walk)
{
    if (!sample->in_kernel || walk.end == UNWIND_ROOT)
        process->in_exec = false;
    return process->in_exec && sample->stack.start == sample->stack.end;
}

static struct ring_frame precise_frame(struct perf_recorder *recorder, struct process *process,
                                       const struct perf_sample_head *head)
{
    if (is_kernel_address(head->ip) && recorder->kernel_names)
        return kernel_names_frame(recorder->kernel_names, head->ip);
    return process_code_frame(process, head->ip, head->time_ns);
}

struct error *perf_store_sample(struct perf_recorder *recorder, const struct perf_stream *stream,
                                const struct perf_sample *sample, struct thread *thread,
                                const struct unwind_frame *frames, struct unwind_result walk,
                                uint32_t flags)
{
    const struct event_description *event = &recorder->descriptions[stream->event];
    const struct perf_sample_head *head = sample->head;
    struct process *process = thread->process;

    size_t depth = put_kernel_frames(recorder, sample);
    if (is_between_images(process, sample, walk) && depth)
        walk = (struct unwind_result){.end = UNWIND_ROOT};
    /* A kernel stack that was cut has a gap below it, so the user's frames are not its callers. */
    if (depth >= recorder->max_kernel_depth)
        walk = (struct unwind_result){.end = UNWIND_TOO_DEEP};
    if (depth + walk.depth > MSHOT_MAX_DEPTH)
        walk = (struct unwind_result){.depth = MSHOT_MAX_DEPTH - depth, .end = UNWIND_TOO_DEEP};

    put_user_frames(recorder->frames + depth, process, frames, walk.depth, head->time_ns);
    depth += walk.depth;
    /* In a guest or a hypervisor, for one. */
    if (!depth) {
        recorder->frames[depth++] = (struct ring_frame){.address = head->ip};
        walk.end = UNWIND_NOT_CODE;
    }

    struct ring_sample stored = {
        .time_ns = perf_ring_time(recorder, head->time_ns),
        .thread = &thread->ring,
        .event = stream->event,
        .flags = flags | (walk.end != UNWIND_ROOT ? MSHOT_SAMPLE_TRUNCATED : 0) |
                 (walk.used_frame_pointer ? MSHOT_SAMPLE_FRAME_POINTER : 0) |
                 (sample->in_kernel ? MSHOT_SAMPLE_KERNEL_MODE : 0),
        .weight = sample->period == event->period ? 0 : sample->period,
        .frames = recorder->frames,
        .depth = depth,
        .has_cpu = recorder->request->cpu_numbers,
        .cpu = (uint32_t)recorder->buffers.buffers.items[stream->cpu_index].cpu,
    };
    struct ring_frame precise, data;
    if (event->precision) {
        precise = precise_frame(recorder, process, head);
        if (precise.module != stored.frames->module || precise.address != stored.frames->address)
            stored.precise_pc = &precise;
    }
    if (sample->data_address) {
        data = address_space_frame(&process->space, sample->data_address);
        stored.data_address = &data;
    }
    return ring_writer_add_sample(recorder->writer, &stored);
}
