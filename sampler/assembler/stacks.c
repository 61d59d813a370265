/* Makes a stack, in whichever form its source gives it, into frames of the ring. */
#include "formats/profile/cuts.h"
#include "formats/ring/freestanding/layout.h"
#include "sampler/assembler/freestanding/walk_flags.h"
#include "sampler/assembler/state.h"
#include "sampler/assembler/unwinder.h"

#define FLAGS_OF_WALK                                                                              \
    (MSHOT_SAMPLE_TRUNCATED | MSHOT_SAMPLE_CUT | MSHOT_SAMPLE_FRAME_POINTER |                      \
     MSHOT_SAMPLE_BY_INSTRUCTIONS)

/* The user's part of a stack. */
struct walked {
    size_t depth;
    uint32_t flags; /* among FLAGS_OF_WALK */
};

enum {
    RED_ZONE_BYTES = 128,
    PAGE_BYTES = 4096,
    LARGEST_COPY_BYTES = 64 << 10,
    LARGE_STACK_BYTES = 8 << 20,
};

static struct walked as_walked_by_source(const struct source_stack *stack)
{
    return (struct walked){stack->depth, stack->flags & FLAGS_OF_WALK};
}

/* `missed` is an address that the walk needed and the copy lacks, or 0 if that is not known. */
static enum mshot_cut why_not_in_copy(const struct stack_copy *copy, uint64_t missed)
{
    if (missed < copy->memory.start && copy->memory.start - missed <= RED_ZONE_BYTES)
        return MSHOT_CUT_RED_ZONE;
    if (missed && missed - copy->memory.start > LARGE_STACK_BYTES)
        return MSHOT_CUT_OTHER_STACK;
    bool too_far = missed && missed - copy->memory.start > LARGEST_COPY_BYTES;
    return copy->was_cut || too_far ? MSHOT_CUT_COPY : MSHOT_CUT_UNREADABLE;
}

/* An interrupt cannot fault, so its copy ends at the first page that a large frame has left
 * untouched. A read maps the kernel's shared page of zeros there, and later copies pass it. */
static void fill_holes(struct target *target, pid_t pid, uint64_t from, uint64_t to)
{
    uint8_t byte;
    if (!target->read_memory || to - from > LARGEST_COPY_BYTES)
        return;
    while (from <= to && target->read_memory(pid, from, &byte, sizeof byte))
        from += PAGE_BYTES;
}

static struct walked unwind_copy(struct assembler *assembler, const struct process *process,
                                 const struct stack_copy *copy)
{
    struct unwinder *unwinder = assembler->options.unwinder;
    VEC_RESERVE(&assembler->user_frames, MSHOT_MAX_DEPTH);
    struct unwind_result walk = unwinder->walk(unwinder, &process->space, copy,
                                               assembler->user_frames.items, MSHOT_MAX_DEPTH);
    uint32_t flags = walk_flags(&walk);
    if (walk.end != UNWIND_STACK_ENDED)
        return (struct walked){walk.depth, flags};
    enum mshot_cut cause = why_not_in_copy(copy, walk.missed);
    if (cause == MSHOT_CUT_UNREADABLE && copy->memory.start != copy->memory.end)
        fill_holes(assembler->options.target, process->pid, copy->memory.end, walk.missed);
    return (struct walked){walk.depth, (flags & ~MSHOT_SAMPLE_CUT) | MSHOT_SAMPLE_CUT_BY(cause)};
}

static struct walked find_mappings(struct assembler *assembler, const struct process *process,
                                   const struct source_stack *stack)
{
    VEC_RESERVE(&assembler->user_frames, stack->depth);
    struct unwind_frame *frames = assembler->user_frames.items;
    const struct unwind_mapping *mapping = NULL;
    for (size_t i = 0; i < stack->depth; i++) {
        uint64_t address = stack->frames[i];
        if (!mapping || !unwind_mapping_holds(mapping, address))
            mapping = address_space_find_code(&process->space, address);
        frames[i] = (struct unwind_frame){address, mapping};
    }
    if (stack->evidence &&
        !assembler->processes.observer->walk_holds(stack->evidence, frames, stack->depth))
        return (struct walked){MIN_OF(stack->depth, 1), MSHOT_SAMPLE_CUT_BY(MSHOT_CUT_MAPPINGS)};
    return as_walked_by_source(stack);
}

static struct walked find_user_frames(struct assembler *assembler, const struct process *process,
                                      const struct source_stack *stack, uint64_t time_ns)
{
    if (stack->form == STACK_COPIED) {
        struct stack_copy copy = *stack->copy;
        copy.time_ns = time_ns;
        return unwind_copy(assembler, process, &copy);
    }
    if (stack->form == STACK_WALKED)
        return find_mappings(assembler, process, stack);
    return as_walked_by_source(stack);
}

/* Most frames are in the file of the one before, and differ from it only in their address. */
static void put_mapped_frames(struct ring_frame *out, struct process *process,
                              const struct unwind_frame *frames, size_t depth, uint64_t time_ns)
{
    for (size_t i = 0; i < depth; i++) {
        const struct unwind_mapping *range = frames[i].mapping;
        const struct mapping *mapping = range ? CONTAINER_OF(range, struct mapping, range) : NULL;
        if (i > 0 && mapping && range == frames[i - 1].mapping && mapping->module->file)
            out[i] = (struct ring_frame){.module = &mapping->module->ring,
                                         .address = frames[i].address - range->bias};
        else
            out[i] = process_code_frame(process, mapping, frames[i].address, time_ns);
    }
}

static void put_numbered_frames(struct ring_frame *out, const struct numbered_files *files,
                                struct process *process, const uint64_t *frames, size_t depth,
                                uint64_t time_ns)
{
    for (size_t i = 0; i < depth; i++) {
        uint64_t frame = frames[i];
        size_t number = frame >> SOURCE_ADDRESS_BITS;
        uint64_t address = frame & SOURCE_ADDRESS_MASK;
        if (number == SOURCE_GENERATED_CODE)
            out[i] = process_generated_frame(process, address, time_ns);
        else
            out[i] = (struct ring_frame){numbered_files_find(files, number), NULL, address};
    }
}

/* From the moment that exec has replaced the memory until it returns, the user's registers are
 * still those of the old program. The new one has no stack yet, so none is missing. */
static bool is_between_images(struct process *process, const struct source_stack *stack,
                              struct walked walk)
{
    if (!(stack->flags & MSHOT_SAMPLE_KERNEL_MODE) || !(walk.flags & MSHOT_SAMPLE_TRUNCATED))
        process->in_exec = false;
    return process->in_exec &&
           (stack->form != STACK_COPIED || stack->copy->memory.start == stack->copy->memory.end);
}

uint32_t assemble_stack(struct assembler *assembler, struct process *process,
                        const struct source_stack *stack, uint64_t time_ns)
{
    if (stack->form == STACK_COPIED) {
        assembler->options.unwinder->jit = process->jit;
        assembler->options.unwinder->time_ns = time_ns;
    }
    size_t depth = assembler->kernel_names ? MIN_OF(stack->kernel_depth, MSHOT_MAX_DEPTH) : 0;
    struct walked walk = find_user_frames(assembler, process, stack, time_ns);
    if (is_between_images(process, stack, walk) && depth)
        walk = (struct walked){0};
    /* A kernel stack that was cut has a gap below it, so the user's frames are not its callers. */
    if (depth && stack->kernel_was_cut)
        walk = (struct walked){0, MSHOT_SAMPLE_CUT_BY(MSHOT_CUT_DEPTH)};
    if (depth + walk.depth > MSHOT_MAX_DEPTH)
        walk = (struct walked){MSHOT_MAX_DEPTH - depth, MSHOT_SAMPLE_CUT_BY(MSHOT_CUT_DEPTH)};

    VEC_RESERVE(&assembler->frames, depth + walk.depth + 1);
    struct ring_frame *frames = assembler->frames.items;
    for (size_t i = 0; i < depth; i++)
        frames[i] = kernel_names_frame(assembler->kernel_names, stack->kernel_frames[i] - (i > 0));
    if (stack->form == STACK_IN_FILES)
        put_numbered_frames(frames + depth, &assembler->numbered_files, process, stack->frames,
                            walk.depth, time_ns);
    else
        put_mapped_frames(frames + depth, process, assembler->user_frames.items, walk.depth,
                          time_ns);
    assembler->frames.count = depth + walk.depth;

    return (stack->flags & ~(uint32_t)FLAGS_OF_WALK) | walk.flags;
}

static struct ring_frame precise_frame(struct assembler *assembler, struct process *process,
                                       uint64_t pc, uint64_t time_ns)
{
    bool in_kernel = pc >> 63;
    if (in_kernel && assembler->kernel_names)
        return kernel_names_frame(assembler->kernel_names, pc);
    return process_code_frame(process, address_space_find(&process->space, pc), pc, time_ns);
}

struct error *assemble_sample(struct assembler *assembler, const struct source_sample *sample,
                              struct thread *thread, uint64_t time_ns)
{
    const struct event_description *event = &assembler->options.ring.events[sample->event];
    struct process *process = thread->process;
    identity_review(process, time_ns);
    process->last_sample_ns = time_ns;
    uint32_t flags = assemble_stack(assembler, process, &sample->stack, time_ns);
    /* A sample has no stack at all if it fell in a guest or a hypervisor, for example. */
    if (!assembler->frames.count) {
        VEC_PUSH(&assembler->frames, (struct ring_frame){.address = sample->pc});
        flags |= MSHOT_SAMPLE_TRUNCATED;
    }

    struct ring_sample stored = {
        .time_ns = assembler_ring_time(assembler, time_ns),
        .thread = &thread->ring,
        .event = sample->event,
        .flags = flags,
        .weight = sample->weight,
        .frames = assembler->frames.items,
        .depth = assembler->frames.count,
        .has_cpu = assembler->options.cpu_numbers,
        .cpu = sample->cpu,
    };
    struct ring_frame precise, data, allocation;
    if (event->precision && sample->pc) {
        precise = precise_frame(assembler, process, sample->pc, time_ns);
        if (precise.module != stored.frames->module || precise.address != stored.frames->address)
            stored.precise_pc = &precise;
    }
    const struct numbered_files *files = &assembler->numbered_files;
    if (sample->data_address) {
        if (sample->stack.form == STACK_IN_FILES)
            put_numbered_frames(&data, files, process, &sample->data_address, 1, time_ns);
        else
            data = address_space_frame(&process->space, sample->data_address);
        stored.data_address = &data;
    }
    if (sample->allocation) {
        put_numbered_frames(&allocation, files, process, &sample->allocation, 1, time_ns);
        stored.allocation = &allocation;
    }
    if (assembler->options.census)
        runtime_census_count(assembler->options.census, &process->runtime, stored.frames,
                             stored.depth);
    uint64_t weight = sample->weight ? sample->weight : event->period;
    process->sampled += ledger_enter_sample(&assembler->ledger, sample->event, weight);
    return assembler->wall_clock ? wall_clock_take_sample(assembler->wall_clock, &stored)
                                 : assemble_row(assembler, &stored);
}

struct error *assemble_row(struct assembler *assembler, const struct ring_sample *sample)
{
    struct books *books = &assembler->books;
    const struct event_description *event = &assembler->options.ring.events[sample->event];
    bool is_truncated = sample->flags & MSHOT_SAMPLE_TRUNCATED;
    books->samples++;
    books->was_sampled[sample->event] = true;
    books->truncated += is_truncated;
    books->cuts[cut_of(sample->flags)] += is_truncated;
    books->weight += sample->weight ? sample->weight : event->period;
    return ring_writer_add_sample(assembler->writer, sample);
}
