/* Puts what a board gave into a host's ring. */
#include "sampler/gdb/store.h"

#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "formats/firmware/freestanding/frames.h"

struct stored_image {
    const struct firmware_image *image;
    struct ring_module module;
};

void board_store_init(struct board_store *store, const struct firmware_image *image)
{
    *store = (struct board_store){
        .image = image,
        .sides = {{FIRMWARE_NAME_SECURE, MSHOT_FRAME_SECURE, .size = 1},
                  {FIRMWARE_NAME_NON_SECURE, MSHOT_FRAME_NON_SECURE, .size = 1}},
    };
    const struct firmware_image *each = image;
    do {
        const struct elf_file *elf = each->elf;
        char *absolute = realpath(elf->path, NULL);
        struct module_description description =
            elf_file_describe(elf, absolute ? absolute : alloc_string(elf->path));
        description.kind = each == image ? MSHOT_MODULE_PROGRAM : MSHOT_MODULE_LIBRARY;
        VEC_PUSH(&store->images, (struct stored_image){each, {.description = description}});
    } while ((each = each->next) && each != image);
}

void board_store_deinit(struct board_store *store)
{
    VEC_FOREACH(stored, &store->images)
        free((char *)stored->module.description.path);
    VEC_FOREACH(task, &store->tasks) {
        free((char *)(*task)->name);
        free(*task);
    }
    VEC_FREE(&store->images);
    VEC_FREE(&store->tasks);
    VEC_FREE(&store->frames);
}

static struct ring_thread *task_named(struct board_store *store, const char *name)
{
    VEC_FOREACH(task, &store->tasks)
        if (strcmp((*task)->name, name) == 0)
            return *task;
    struct ring_thread *task = ALLOC(struct ring_thread);
    task->name = alloc_string(name);
    VEC_PUSH(&store->tasks, task);
    return task;
}

static void add_frame(struct board_store *store, uint64_t address)
{
    struct ring_frame frame = {.address = address};
    const struct firmware_image *image = firmware_image_of(store->image, address);
    for (size_t i = 0; i < COUNT_OF(store->sides); i++)
        frame.symbol = address == store->sides[i].start ? &store->sides[i] : frame.symbol;
    VEC_FOREACH(stored, &store->images)
        if (stored->image == image && (frame.symbol || firmware_is_code(image, address)))
            frame.module = &stored->module;
    VEC_PUSH(&store->frames, frame);
}

static struct error *add_sample(struct board_store *store, struct ring_sample sample)
{
    sample.frames = store->frames.items;
    sample.depth = store->frames.count;
    store->last_ns = MAX_OF(store->last_ns, sample.time_ns);
    return ring_writer_add_sample(store->ring, &sample);
}

struct error *board_store_stack(struct board_store *store, const struct firmware_stack *stack,
                                uint64_t time_ns, uint64_t weight)
{
    store->frames.count = 0;
    VEC_FOREACH(frame, &stack->frames)
        add_frame(store, *frame);
    return add_sample(store, (struct ring_sample){
                                 .time_ns = time_ns,
                                 .thread = task_named(store, "board"),
                                 .flags = stack->truncated ? MSHOT_SAMPLE_TRUNCATED : 0,
                                 .weight = weight,
                             });
}

struct error *board_store_note(struct board_store *store, const char *text)
{
    return ring_writer_add_moment(
        store->ring, &(struct ring_moment){MSHOT_RECORD_NOTE, store->last_ns, .text = text});
}

static void take_frames(struct board_store *store, const struct profile *profile, uint32_t node)
{
    store->frames.count = 0;
    for (; node; node = profile->stacks.items[node].parent)
        add_frame(store, profile->locations.items[profile->stacks.items[node].location].address);
}

static struct ring_thread *task_of(struct board_store *store, const struct profile *profile,
                                   uint32_t thread)
{
    return thread == PROFILE_NO_THREAD
               ? NULL
               : task_named(store, profile->threads.items[thread].process_name);
}

/* Another CPU's oldest sample may lie before the one that the timeline begins with. */
static uint64_t on_timeline(const struct board_store *store, uint64_t time_ns)
{
    return (uint64_t)MAX_OF((int64_t)(time_ns + store->shift_ns), 0);
}

static struct error *copy_moment(struct board_store *store, const struct profile *profile,
                                 const struct profile_moment *moment)
{
    AUTO_VEC VEC(struct ring_register) registers = {0};
    VEC_FOREACH(saved, &moment->registers)
        VEC_PUSH(&registers, (struct ring_register){saved->number, saved->value});
    take_frames(store, profile, moment->stack);
    uint64_t time_ns = on_timeline(store, moment->time_ns);
    return ring_writer_add_moment(store->ring,
                                  &(struct ring_moment){
                                      .type = moment->type,
                                      .time_ns = moment->type == MSHOT_RECORD_MARK
                                                     ? time_ns
                                                     : MAX_OF(time_ns, store->last_ns),
                                      .thread = task_of(store, profile, moment->thread),
                                      .text = moment->text,
                                      .code = moment->code,
                                      .has_fault_address = moment->has_fault_address,
                                      .fault_address = moment->fault_address,
                                      .pc = moment->pc,
                                      .registers = registers.items,
                                      .register_count = registers.count,
                                      .frames = store->frames.items,
                                      .depth = store->frames.count,
                                      .flags = moment->flags,
                                      .stack_size = moment->stack_size,
                                      .stack_unused = moment->stack_unused,
                                  });
}

static struct error *begin_run(struct board_store *store, const struct profile *profile,
                               uint64_t run)
{
    const char *reason = profile->sources.items->run.reset_reason;
    AUTO_FREE char *note = alloc_format("the board was reset (%s)", reason ? reason : "unknown");
    if (store->has_run)
        TRY(board_store_note(store, note));
    store->has_run = true;
    store->run = run;
    store->shift_ns =
        store->last_ns - (profile->samples.count ? profile->samples.items->time_ns : 0);
    return NULL;
}

struct error *board_store_profile(struct board_store *store, const struct profile *profile,
                                  uint32_t power_losses)
{
    uint64_t run = (uint64_t)power_losses << 32 | profile->sources.items->run_number;
    if (!store->has_run || run > store->run)
        TRY(begin_run(store, profile, run));
    VEC_FOREACH(sample, &profile->samples) {
        take_frames(store, profile, sample->stack);
        TRY(add_sample(store, (struct ring_sample){
                                  .time_ns = on_timeline(store, sample->time_ns),
                                  .thread = task_of(store, profile, sample->thread),
                                  .flags = sample->flags,
                                  .weight = sample->weight,
                              }));
    }
    VEC_FOREACH(moment, &profile->moments)
        TRY(copy_moment(store, profile, moment));
    return NULL;
}
