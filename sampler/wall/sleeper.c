/* Copies a sleeping thread's stack between two readings of its number of turns on a CPU. */
#include "sampler/wall/sleeper.h"

#include <errno.h>

#include "base/units.h"
#include "formats/profile/cuts.h"
#include "kernel-shim/linux/perf/registers.h"
#include "unwind/freestanding/architecture.h"

enum {
    FIRST_COPY_BYTES = 2 << 10,
    MAX_COPY_BYTES = 8 << 20,
    COPY_GROWTH = 4,
    MAX_TRIES = 16,
};

static uint64_t sp_of(const struct sleeper_place *place)
{
    return place->registers.value[unwind_architecture_of(perf_registers.machine)->sp];
}

static bool stayed_asleep(struct sleeper *sleeper)
{
    uint64_t turns = sleeper->counters.turns;
    sleeper->read_ns = units_now_ns();
    return task_read_counters(sleeper->schedstat, &sleeper->counters) &&
           sleeper->counters.turns == turns;
}

static bool is_refusal(int errnum)
{
    return errnum == EACCES || errnum == EPERM || errnum == ENOSYS;
}

static void read_place(struct sleeper *sleeper, struct sleeper_place *place)
{
    place->kind = task_read_registers(sleeper->syscall, &place->registers);
    sleeper->was_refused = place->kind == TASK_REFUSED && is_refusal(errno);
}

void sleeper_locate(struct sleeper *sleeper)
{
    sleeper->syscall = task_open(sleeper->task.pid, sleeper->task.tid, "syscall");
    read_place(sleeper, &sleeper->place);
}

/* A wait of a few microseconds may be over before its stack is copied. Such waits come again, so we
 * try for the next one in the same place. Returns the size of the copy, or -1. */
static ssize_t copy_stack(struct sleeper_reader *reader, struct sleeper *sleeper)
{
    VEC_RESERVE(&reader->copy, sleeper->copy_bytes);
    struct sleeper_place *met = &sleeper->place, place = *met;
    for (int tries = 0; tries < MAX_TRIES; tries++) {
        if (tries)
            read_place(sleeper, &place);
        if (place.kind == TASK_REFUSED)
            return -1;
        bool is_there = place.kind == TASK_IN_PROGRAM && place.registers.pc == met->registers.pc &&
                        sp_of(&place) == sp_of(met);
        ssize_t size = is_there ? task_read_stack(sleeper->task.tid, sp_of(met), reader->copy.items,
                                                  sleeper->copy_bytes)
                                : 0;
        if (size < 0 && is_refusal(errno)) {
            sleeper->was_refused = true;
            return -1;
        }
        if (stayed_asleep(sleeper) && is_there) {
            *met = place;
            return MAX_OF(size, 0);
        }
    }
    sleeper->was_missed = true;
    return -1;
}

static struct source_stack walk(struct sleeper_reader *reader, const struct sleeper *sleeper,
                                const struct sleeper_place *place, size_t size)
{
    const struct stack_copy copy = {
        .registers = &place->registers,
        .memory = {sp_of(place), sp_of(place) + size, reader->copy.items},
        .was_cut = size == sleeper->copy_bytes,
        .is_32_bit = (sp_of(place) | place->registers.pc) <= UINT32_MAX,
    };
    struct source_stack stack =
        assembler_walk_copy(reader->assembler, &sleeper->task, &copy, units_now_ns());
    if (stack.flags & MSHOT_SAMPLE_TRUNCATED && cut_of(stack.flags) != MSHOT_CUT_COPY &&
        reader->refresh_mappings(reader, &sleeper->task))
        return assembler_walk_copy(reader->assembler, &sleeper->task, &copy, units_now_ns());
    return stack;
}

static struct source_stack read_user_stack(struct sleeper_reader *reader, struct sleeper *sleeper)
{
    const struct sleeper_place *met = &sleeper->place;
    if (met->kind == TASK_IN_KERNEL_ONLY)
        return (struct source_stack){0};
    sleeper->copy_bytes = MAX_OF(sleeper->copy_bytes, FIRST_COPY_BYTES);
    for (ssize_t size; (size = copy_stack(reader, sleeper)) >= 0;
         sleeper->copy_bytes *= COPY_GROWTH) {
        struct source_stack stack = walk(reader, sleeper, met, (size_t)size);
        if (cut_of(stack.flags) != MSHOT_CUT_COPY || sleeper->copy_bytes >= MAX_COPY_BYTES)
            return stack;
    }
    reader->lone_frame = met->registers.pc;
    return (struct source_stack){
        .form = STACK_WALKED,
        .frames = &reader->lone_frame,
        .depth = met->kind == TASK_IN_PROGRAM,
        .flags = MSHOT_SAMPLE_CUT_BY(sleeper->was_refused ? MSHOT_CUT_REFUSED : MSHOT_CUT_WOKE)};
}

void sleeper_read(struct sleeper_reader *reader, struct sleeper *sleeper, struct source_look *look)
{
    look->stack = read_user_stack(reader, sleeper);
    if (reader->lacks_kernel_stacks || sleeper->was_missed || sleeper->was_refused)
        return;
    if (!task_read_kernel_stack(sleeper->task.pid, sleeper->task.tid, &reader->kernel))
        return;
    sleeper->was_missed = !stayed_asleep(sleeper);
    look->kernel_functions = reader->kernel.functions;
    look->kernel_depth = sleeper->was_missed ? 0 : reader->kernel.depth;
}

void sleeper_reader_deinit(struct sleeper_reader *reader)
{
    VEC_FREE(&reader->copy);
}
