/* Stores a crash: its cause, its registers, and the frames and the top of every task's stack. */
#include "sampler/firmware/freestanding/ring.h"
#include "sampler/firmware/freestanding/walk.h"

#if MSHOT_RING_IS_SMALL
static uint8_t fault_stack[MSHOT_FAULT_STACK_BYTES] __attribute__((aligned(16)));
__attribute__((used)) uint8_t *const mshot_fault_stack_end = fault_stack + sizeof fault_stack;
#else
__attribute__((used)) uint8_t *const mshot_fault_stack_end = (uint8_t *)(&mshot_ring + 1);
#endif

/* Defaults, since a weak reference needs a GOT on AArch64. They are away from ring.c, which reads
 * them, so that the compiler assumes nothing of their size. */
__attribute__((weak)) const char mshot_firmware_version[1];
__attribute__((weak)) char mshot_device_id[1];

#define NO_ROOM_NOTE    "more tasks did not fit: raise MSHOT_CRASH_BYTES"
#define UNREADABLE_NAME ((const char *)UINTPTR_MAX)

enum {
    MAX_CAUSE_BYTES = MSHOT_RING_IS_SMALL ? 64 : 160,
    NOTE_BYTES = sizeof NO_ROOM_NOTE + 4,
    TASK_KEY = 1,
    /* Of the room that is left, the share for a copy of the stack. */
    CRASH_STACK_DIVISOR = MSHOT_RING_IS_SMALL ? 4 : 2,
    TASK_STACK_DIVISOR = 8,
    SMALL_CRASH_STACK_DIVISOR = 16,
};

/* This estimate assumes addresses and values of the usual sizes. */
_Static_assert(MSHOT_CRASH_BYTES >= 256 + MAX_CAUSE_BYTES + 2 * MSHOT_MAX_DEPTH_KEPT +
                                        MSHOT_PORT_REGISTERS * 2 * sizeof(uintptr_t),
               "the crash must fit: raise MSHOT_CRASH_BYTES or MSHOT_RING_BYTES");

static size_t varint_bytes(uintptr_t value)
{
    size_t size = 1;
    while (value >>= 7)
        size++;
    return size;
}

static void put_varints(struct mshot_lane *lane, unsigned field, const uintptr_t *values,
                        size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += varint_bytes(values[i]);
    mshot_lane_put_varint(lane, field << 1 | 1);
    mshot_lane_put_varint(lane, size);
    for (size_t i = 0; i < count; i++)
        mshot_lane_put_varint(lane, values[i]);
}

/* Each register gets a field of its own, and readers join them into one list. */
static void put_register(struct mshot_lane *lane, unsigned number, uintptr_t value)
{
    const uintptr_t pair[] = {number, value};
    put_varints(lane, MSHOT_MOMENT_REGISTERS, pair, 2);
}

static void begin_moment(struct mshot_lane *lane, uint8_t type, const struct mshot_task *task)
{
    mshot_put_task(lane, TASK_KEY, task->name);
    mshot_lane_put_byte(lane, type);
    mshot_lane_put_number(lane, MSHOT_MOMENT_THREAD, TASK_KEY);
}

/* The frames reach the root however large they are. */
static void put_frames(struct mshot_cpu *writer, const struct mshot_task *task,
                       const struct mshot_context *context)
{
    struct mshot_stack stack = {.frames = writer->frames};
    mshot_lane_put_number(&writer->lane, MSHOT_MOMENT_FLAGS, mshot_walk(context, task, &stack));
    put_varints(&writer->lane, MSHOT_MOMENT_FRAMES, stack.frames, stack.depth);
}

/* A copy of the top of the stack lets the host go on where the firmware has no rule. */
static void put_copy(struct mshot_lane *lane, const struct mshot_task *task, uintptr_t sp,
                     size_t divisor)
{
    size_t size = mshot_stack_end(sp, task) - sp;
    size_t share = (size_t)(lane->end - lane->next) / divisor & ~(sizeof(uintptr_t) - 1);
    if (share < 4 * sizeof(uintptr_t))
        return;
    mshot_lane_put_number(lane, MSHOT_MOMENT_STACK_ADDRESS, sp);
    mshot_lane_put_bytes(lane, MSHOT_MOMENT_STACK_BYTES, (const void *)sp,
                         size < share ? size : share);
}

static bool end_moment(struct mshot_lane *lane)
{
    mshot_lane_end_record(lane);
    return mshot_lane_commit(lane);
}

bool mshot_store_task_state(const struct mshot_task *task, const struct mshot_context *saved,
                            enum mshot_task_state state, size_t unused_bytes)
{
    struct mshot_cpu *writer = mshot_run.crash_writer;
    if (!writer)
        return false;

    struct mshot_lane *lane = &writer->lane;
    begin_moment(lane, MSHOT_RECORD_TASK, task);
    mshot_lane_put_number(lane, MSHOT_MOMENT_CODE, state);
    if (unused_bytes != SIZE_MAX) {
        mshot_lane_put_number(lane, MSHOT_MOMENT_STACK_SIZE, task->stack_end - task->stack_start);
        mshot_lane_put_number(lane, MSHOT_MOMENT_STACK_UNUSED, unused_bytes);
    }
    put_frames(writer, task, saved);
    if (!writer->saves_room) {
        mshot_lane_put_number(lane, MSHOT_MOMENT_PC, saved->pc);
        put_register(lane, MSHOT_PORT_SP, saved->sp);
        put_register(lane, MSHOT_PORT_FP, saved->fp);
        put_register(lane, MSHOT_PORT_LINK, saved->link);
        put_copy(lane, task, saved->sp, TASK_STACK_DIVISOR);
    }
    if (!end_moment(lane))
        mshot_run.crash_writer = NULL;
    return mshot_run.crash_writer;
}

bool mshot_store_task(const struct mshot_task *task, const struct mshot_context *saved)
{
    return mshot_store_task_state(task, saved, MSHOT_TASK_UNKNOWN, SIZE_MAX);
}

__attribute__((weak)) void mshot_hook_list_tasks(void)
{
}

/* False if some did not fit, which a note then says. */
static bool put_tasks(struct mshot_cpu *writer)
{
    struct mshot_lane *lane = &writer->lane;
    uint8_t *end = lane->end;
    lane->end = end - lane->next > NOTE_BYTES ? end - NOTE_BYTES : lane->next;
    mshot_put_marks(lane);
    mshot_run.crash_writer = writer;
    mshot_hook_list_tasks();
    if (mshot_run.crash_writer) {
        mshot_run.crash_writer = NULL;
        return true;
    }
    lane->end = end;
    mshot_lane_put_byte(lane, MSHOT_RECORD_NOTE);
    mshot_lane_put_text(lane, MSHOT_MOMENT_TEXT, NO_ROOM_NOTE);
    end_moment(lane);
    return false;
}

/* A later crash goes among its run's samples, without registers, and is overwritten as they are. */
static void put_fault(struct mshot_cpu *writer, const struct mshot_fault *fault,
                      const struct mshot_task *task, bool is_first)
{
    if (is_first)
        mshot_open_crash_lane(writer);
    else
        mshot_open_next_lane(mshot_cpu_number());
    struct mshot_lane *lane = &writer->lane;

    const uintptr_t *registers = fault->registers;
    begin_moment(lane, MSHOT_RECORD_CRASH, task);
    mshot_lane_put_number(lane, MSHOT_MOMENT_TIME, writer->time);
    mshot_lane_put_number(lane, MSHOT_MOMENT_PC, fault->pc);
    mshot_put_text(lane, MSHOT_MOMENT_TEXT, fault->cause, MAX_CAUSE_BYTES);
    put_varints(lane, MSHOT_MOMENT_FAULT_STATUS, fault->status, MSHOT_PORT_FAULT_VALUES);
    for (unsigned i = 0; is_first && i < MSHOT_PORT_REGISTERS; i++) {
        if (!(fault->unknown_registers >> i & 1))
            put_register(lane, i, registers[i]);
    }
    size_t divisor = CRASH_STACK_DIVISOR << writer->saves_room;
    if (fault->stack == MSHOT_STACK_IS_KNOWN) {
        struct mshot_context context = {fault->pc, registers[MSHOT_PORT_SP],
                                        registers[MSHOT_PORT_FP], registers[MSHOT_PORT_LINK]};
        put_frames(writer, task, &context);
        divisor = writer->saves_room ? SMALL_CRASH_STACK_DIVISOR : divisor;
    }
    if (fault->stack != MSHOT_STACK_IS_LOST)
        put_copy(lane, task, registers[MSHOT_PORT_SP], divisor);
    end_moment(lane);
}

void mshot_put_crash(struct mshot_cpu *writer, const struct mshot_fault *fault)
{
    /* What caused the crash may have ruined the scheduler's data too, so the crash is stored once
     * before any hook runs, and again with its task. */
    struct mshot_task task;
    task.name = UNREADABLE_NAME;
    task.stack_start = task.stack_end = 0;
    bool is_first = !mshot_has_crash();
    writer->saves_room = !is_first;
    if (is_first)
        put_fault(writer, fault, &task, true);
    task.name = NULL;
    mshot_hook_current_task(&task);
    task.stack_start = 0; /* the walk must follow a task that has overflowed */
    for (;; writer->saves_room = true) {
        put_fault(writer, fault, &task, is_first);
        if (put_tasks(writer) || writer->saves_room)
            return;
    }
}

/* Sampling is over, so the sampler's lane and array of frames are reused. */
void mshot_store_crash(struct mshot_fault *fault)
{
    bool is_assert = fault->pc == ((uintptr_t)mshot_crash & ~(uintptr_t)1);
    fault->cause = is_assert ? (const char *)fault->registers[MSHOT_PORT_ARGUMENT] : NULL;
    /* Otherwise a hook has faulted. What was committed before it stays. */
    if (mshot_run.crashing != MSHOT_YES) {
        mshot_prepare_for_crash();
        mshot_put_crash(&mshot_run.cpus[mshot_cpu_number()], fault);
    }
    mshot_hook_after_crash();
}
