/* Stores waits, and keeps those that go on in the ring's open block. */
#include "sampler/assembler/waits.h"

#include <string.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "sampler/assembler/state.h"

/* Far below the kernel's own addresses. */
#define NAME_ADDRESS_MASK ((UINT64_C(1) << 47) - 1)

/* The kernel gives a sleeper's functions by name only, so each gets an address made of its name. */
static struct ring_symbol *kernel_function(struct wait_store *store, const char *name)
{
    uint64_t address = hash_bytes(name, strlen(name)) & NAME_ADDRESS_MASK;
    struct map_entry *entry = map_insert(&store->kernel_functions, address);
    if (!entry->pointer) {
        struct ring_symbol *symbol = entry->pointer = ALLOC(struct ring_symbol);
        *symbol = (struct ring_symbol){.name = alloc_string(name), .start = address, .size = 1};
    }
    store->kernel.description =
        (struct module_description){.path = "[kernel]", .kind = MSHOT_MODULE_KERNEL};
    return entry->pointer;
}

static uint64_t image_of(const struct process *process, const struct wait *wait)
{
    const struct mapping *mapping =
        wait->frames.count ? address_space_find(&process->space, wait->frames.items[0]) : NULL;
    return mapping ? mapping->module->key + mapping->range.bias : 0;
}

static struct thread *thread_of(struct wait_store *store, const struct wait *wait)
{
    return process_table_thread(&store->assembler->processes, wait->pid, wait->tid);
}

void wait_set_stack(struct wait_store *store, struct wait *wait, const struct source_look *look)
{
    wait->flags = look->stack.flags | look->state;
    wait->frames.count = wait->kernel_functions.count = 0;
    for (size_t i = 0; i < look->stack.depth; i++)
        VEC_PUSH(&wait->frames, look->stack.frames[i]);
    for (size_t i = 0; i < look->kernel_depth; i++)
        VEC_PUSH(&wait->kernel_functions, kernel_function(store, look->kernel_functions[i]));
    wait->image = image_of(thread_of(store, wait)->process, wait);
}

/* Leaves them in the assembler's `frames`, and returns the flags. */
static uint32_t assemble_frames(struct wait_store *store, const struct wait *wait,
                                struct process *process, bool with_kernel, uint64_t time_ns)
{
    struct assembler *assembler = store->assembler;
    const struct source_stack stack = {.form = STACK_WALKED,
                                       .frames = wait->frames.items,
                                       .depth = wait->frames.count,
                                       .flags = wait->flags & ~MSHOT_SAMPLE_STATE};
    uint32_t flags = assemble_stack(assembler, process, &stack, time_ns);
    size_t user = assembler->frames.count, kernel = with_kernel ? wait->kernel_functions.count : 0;
    VEC_RESERVE(&assembler->frames, kernel + user);
    struct ring_frame *frames = assembler->frames.items;
    memmove(frames + kernel, frames, user * sizeof *frames);
    for (size_t i = 0; i < kernel; i++) {
        struct ring_symbol *function = wait->kernel_functions.items[i];
        frames[i] = (struct ring_frame){&store->kernel, function, function->start};
    }
    assembler->frames.count += kernel;
    return flags;
}

static struct error *store_row(struct wait_store *store, const struct wait *wait, uint32_t flags,
                               bool with_stack, int64_t first, int64_t count)
{
    struct assembler *assembler = store->assembler;
    struct thread *thread = thread_of(store, wait);
    uint64_t time_ns = (uint64_t)MAX_OF(first, 0) * store->period_ns;
    assembler->frames.count = 0;
    if (with_stack && image_of(thread->process, wait) == wait->image)
        flags |= assemble_frames(store, wait, thread->process,
                                 (flags & MSHOT_SAMPLE_STATE) != MSHOT_STATE_RUNNABLE,
                                 assembler->options.zero_ns + time_ns);
    return assemble_row(assembler, &(struct ring_sample){
                                       .time_ns = time_ns,
                                       .thread = &thread->ring,
                                       .event = store->event,
                                       .flags = flags,
                                       .weight = (uint64_t)count * store->period_ns,
                                       .frames = assembler->frames.items,
                                       .depth = assembler->frames.count,
                                   });
}

struct error *wait_store_periods(struct wait_store *store, struct wait *wait,
                                 enum mshot_state state, bool with_stack, int64_t end,
                                 int64_t count)
{
    return count > 0 ? store_row(store, wait, state, with_stack, end - count, count) : NULL;
}

/* Once its block is sealed, a row is as long as it had become by then. */
static void notice_sealing(struct wait_store *store, struct wait *wait)
{
    if (!wait->has_row || ring_writer_can_prolong(store->assembler->writer, wait->row))
        return;
    wait->has_row = false;
    wait->unstored = wait->row_end;
}

struct error *wait_keep_stored(struct wait_store *store, struct wait *wait, int64_t end)
{
    notice_sealing(store, wait);
    if (!wait->goes_on || wait->has_row || end <= wait->unstored)
        return NULL;
    TRY(store_row(store, wait, (wait->flags & MSHOT_SAMPLE_STATE) | MSHOT_SAMPLE_GOES_ON, true,
                  wait->unstored, end - wait->unstored));
    wait->has_row = true;
    wait->row = ring_writer_last_sample(store->assembler->writer);
    wait->row_end = end;
    return NULL;
}

static void set_row_end(struct wait_store *store, struct wait *wait, int64_t end)
{
    ring_writer_count_growth(store->assembler->writer, end - wait->row_end,
                             wait->flags & MSHOT_SAMPLE_TRUNCATED);
    wait->row_end = end;
}

void wait_note_prolonged(struct wait_store *store, struct wait *wait, int64_t end)
{
    notice_sealing(store, wait);
    if (wait->has_row && end > wait->row_end)
        set_row_end(store, wait, end);
}

/* The middle of the last period, since the ring keeps times only roughly. */
struct error *wait_store_prolong(struct wait_store *store, int64_t end)
{
    return ring_writer_prolong_waits(store->assembler->writer,
                                     (uint64_t)end * store->period_ns - store->period_ns / 2);
}

struct error *wait_end(struct wait_store *store, struct wait *wait, int64_t end)
{
    wait->goes_on = false;
    notice_sealing(store, wait);
    if (wait->has_row) {
        end = MAX_OF(end, wait->unstored + 1);
        TRY(ring_writer_end_wait(store->assembler->writer, wait->row,
                                 (uint64_t)(end - wait->unstored)));
        notice_sealing(store, wait);
    }
    int64_t rest = wait->has_row ? 0 : end - wait->unstored;
    if (wait->has_row)
        set_row_end(store, wait, end);
    wait->has_row = false;
    wait->unstored = MAX_OF(wait->unstored, end);
    return wait_store_periods(store, wait, wait->flags & MSHOT_SAMPLE_STATE, true, end, rest);
}

void wait_deinit(struct wait *wait)
{
    VEC_FREE(&wait->frames);
    VEC_FREE(&wait->kernel_functions);
}

void wait_store_deinit(struct wait_store *store)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&store->kernel_functions, entry));) {
        free((char *)((struct ring_symbol *)entry->pointer)->name);
        free(entry->pointer);
    }
    map_deinit(&store->kernel_functions);
}
