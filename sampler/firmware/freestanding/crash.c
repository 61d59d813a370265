/* Stores a crash: its cause, its registers, and the frames and the top of every task's stack. */
#include "sampler/firmware/freestanding/ring.h"
#include "sampler/firmware/freestanding/walk.h"

#if MSHOT_RING_IS_SMALL
static uint8_t fault_stack[MSHOT_FAULT_STACK_BYTES] __attribute__((aligned(16)));
__attribute__((used)) uint8_t *const mshot_fault_stack_end = fault_stack + sizeof fault_stack;
#else
__attribute__((used)) uint8_t *const mshot_fault_stack_end = (uint8_t *)(&mshot_ring + 1);
#endif

#define NO_ROOM_NOTE    "more tasks did not fit"
#define UNREADABLE_NAME ((const char *)UINTPTR_MAX)

enum {
    MAX_CAUSE_BYTES = MSHOT_RING_IS_SMALL ? 64 : 160,
    NOTE_BYTES = sizeof NO_ROOM_NOTE + 4,
    TASK_KEY = 1,
    /* Of the room that is left, the share for a copy of the stack. */
    CRASH_STACK_DIVISOR = MSHOT_RING_IS_SMALL ? 4 : 2,
    TASK_STACK_DIVISOR = 8,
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

static struct mshot_cpu *this_cpu(void)
{
    return &mshot_run.cpus[MSHOT_CURRENT_CPU() % MSHOT_CPUS];
}

static void begin_moment(struct mshot_cpu *cpu, uint8_t type, const char *task_name, uintptr_t pc)
{
    mshot_put_task(&cpu->lane, TASK_KEY, task_name);
    mshot_lane_put_byte(&cpu->lane, type);
    mshot_lane_put_number(&cpu->lane, MSHOT_MOMENT_TIME, cpu->time);
    mshot_lane_put_number(&cpu->lane, MSHOT_MOMENT_THREAD, TASK_KEY);
    mshot_lane_put_number(&cpu->lane, MSHOT_MOMENT_PC, pc);
}

/* Stores both the walked frames and a copy of the top of the stack. The frames reach the root
 * however large they are, and the copy lets the host go on where the firmware has no rule. Sampling
 * is over, so the sampler's array of frames is reused. */
static void put_stack(struct mshot_cpu *cpu, const struct mshot_task *task,
                      const struct mshot_context *context, size_t divisor)
{
    struct mshot_lane *lane = &cpu->lane;
    struct mshot_stack stack = {.frames = cpu->frames};
    mshot_lane_put_number(lane, MSHOT_MOMENT_FLAGS, mshot_walk(context, task, &stack));
    put_varints(lane, MSHOT_MOMENT_FRAMES, stack.frames, stack.depth);

    size_t size = mshot_stack_end(context->sp, task) - context->sp;
    size_t share = (size_t)(lane->end - lane->next) / divisor & ~(sizeof(uintptr_t) - 1);
    if (share < 4 * sizeof(uintptr_t))
        return;
    mshot_lane_put_number(lane, MSHOT_MOMENT_STACK_ADDRESS, context->sp);
    mshot_lane_put_bytes(lane, MSHOT_MOMENT_STACK_BYTES, (const void *)context->sp,
                         size < share ? size : share);
}

static bool end_moment(struct mshot_lane *lane)
{
    mshot_lane_end_record(lane);
    return mshot_lane_commit(lane);
}

bool mshot_store_task(const struct mshot_task *task, const struct mshot_context *saved)
{
    struct mshot_cpu *cpu = this_cpu();
    struct mshot_lane *lane = &cpu->lane;
    if (mshot_run.crashing != MSHOT_YES || !lane->header)
        return false;

    begin_moment(cpu, MSHOT_RECORD_TASK, task->name, saved->pc);
    put_register(lane, MSHOT_PORT_SP, saved->sp);
    put_register(lane, MSHOT_PORT_FP, saved->fp);
    put_register(lane, MSHOT_PORT_LINK, saved->link);
    put_stack(cpu, task, saved, TASK_STACK_DIVISOR);
    if (end_moment(lane))
        return true;

    lane->end += NOTE_BYTES;
    mshot_lane_put_byte(lane, MSHOT_RECORD_NOTE);
    mshot_lane_put_text(lane, MSHOT_MOMENT_TEXT, NO_ROOM_NOTE);
    end_moment(lane);
    lane->header = NULL;
    return false;
}

__attribute__((weak)) void mshot_hook_list_tasks(void)
{
}

/* A later crash goes among its run's samples, without registers, and is overwritten as they are. */
static bool put_crash(const struct mshot_fault *fault, const struct mshot_task *task, bool is_first)
{
    struct mshot_cpu *cpu = this_cpu();
    unsigned number = (unsigned)(cpu - mshot_run.cpus);
    if (is_first)
        mshot_open_crash_lane(number);
    else
        mshot_open_next_lane(number);
    struct mshot_lane *lane = &cpu->lane;
    lane->end -= NOTE_BYTES;

    const uintptr_t *registers = fault->registers;
    begin_moment(cpu, MSHOT_RECORD_CRASH, task->name, fault->pc);
    if (fault->pc == ((uintptr_t)mshot_crash & ~(uintptr_t)1)) {
        mshot_put_text(lane, MSHOT_MOMENT_TEXT, (const char *)registers[MSHOT_PORT_ARGUMENT],
                       MAX_CAUSE_BYTES);
    }
    put_varints(lane, MSHOT_MOMENT_FAULT_STATUS, fault->status, MSHOT_FAULT_MAX_VALUES);
    for (unsigned i = 0; is_first && i < MSHOT_PORT_REGISTERS; i++) {
        if (!(fault->unknown_registers >> i & 1))
            put_register(lane, i, registers[i]);
    }
    if (!fault->unknown_registers) {
        struct mshot_context context = {fault->pc, registers[MSHOT_PORT_SP],
                                        registers[MSHOT_PORT_FP], registers[MSHOT_PORT_LINK]};
        put_stack(cpu, task, &context, CRASH_STACK_DIVISOR);
    }
    return end_moment(lane);
}

void mshot_store_crash(const struct mshot_fault *fault)
{
    /* A hook has faulted. What was committed before it stays. */
    if (mshot_run.crashing == MSHOT_YES)
        mshot_hook_after_crash();
    mshot_prepare_for_crash();

    /* What caused the crash may have ruined the scheduler's data too, so the crash is stored once
     * before any hook runs, and again with its task. */
    struct mshot_task task;
    task.name = UNREADABLE_NAME;
    task.stack_start = task.stack_end = 0;
    bool is_first = !mshot_has_crash();
    if (is_first)
        put_crash(fault, &task, true);
    task.name = NULL;
    mshot_hook_current_task(&task);
    if (put_crash(fault, &task, is_first))
        mshot_hook_list_tasks();
    mshot_hook_after_crash();
}
