/* The sampling interrupt's work: walk the stack, and append it as a row.
 *
 * This writes the rows of formats/ring/freestanding/row.h in a third of the instructions, by
 * checking for room once and leaving out the parts that firmware never has. */
#include "sampler/firmware/freestanding/ring.h"
#include "sampler/firmware/freestanding/walk.h"

_Static_assert(MSHOT_MAX_DEPTH_KEPT < 128 && MSHOT_TASKS < 128, "these are stored in a byte");
_Static_assert(MSHOT_LANE_BYTES > MSHOT_LEAST_LANE_BYTES,
               "the deepest stack must fit in a lane: raise MSHOT_RING_BYTES, or lower "
               "MSHOT_MAX_DEPTH_KEPT or MSHOT_LANES");

__attribute__((weak)) void mshot_hook_current_task(struct mshot_task *task)
{
    (void)task;
}

static inline __attribute__((always_inline)) uint8_t *put_varint(uint8_t *to, uintptr_t value)
{
    for (; value >= 0x80; value >>= 7)
        *to++ = (uint8_t)(value | 0x80);
    *to++ = (uint8_t)value;
    return to;
}

static inline __attribute__((always_inline)) uintptr_t zigzag(intptr_t value)
{
    return (uintptr_t)value << 1 ^ (uintptr_t)(value >> (sizeof value * 8 - 1));
}

/* A step only goes forwards, and may be nearly a whole turn of the clock, as the first is when a
 * reset leaves the clock running. Its zigzag then has 33 bits. */
static inline __attribute__((always_inline)) uint8_t *put_time_step(uint8_t *to, uint32_t step)
{
    bool goes_on = step >> 6;
    *to++ = (uint8_t)(step << 1 | goes_on << 7);
    return goes_on ? put_varint(to, step >> 6) : to;
}

typedef uint32_t __attribute__((may_alias)) name_word;

/* A task is known by the address of its name and by the text there, since a scheduler gives the
 * control block of a deleted task to the next. Whole words are read, for speed. */
static inline __attribute__((always_inline)) uint32_t task_tag(const struct mshot_cpu *cpu,
                                                               const char *name)
{
    uint32_t tag = (uint32_t)(uintptr_t)name;
    const name_word *words = (const name_word *)((uintptr_t)name & ~(uintptr_t)3);
    unsigned left = cpu->name_words;
    if (left) {
        do
            tag = tag * MSHOT_CHECKSUM_PRIME + words[--left];
        while (left);
    }
    return tag;
}

/* Defines the task if this lane has not. With too many, the last key is defined again. */
static unsigned task_key(struct mshot_cpu *cpu, const char *name)
{
    /* The zero that ends the name counts too, so that a longer one is noticed. */
    size_t size = mshot_text_bytes(name, MSHOT_TASK_NAME_BYTES);
    size += name && mshot_readable_bytes((uintptr_t)name + size);
    cpu->name_words = (uint8_t)(size ? ((uintptr_t)name % 4 + size + 3) / 4 : 0);
    cpu->task = name;
    uint32_t tag = cpu->task_tag = task_tag(cpu, name);
    for (unsigned i = 0; i < cpu->task_count; i++) {
        if (cpu->tasks[i] == tag)
            return i + 1;
    }
    if (cpu->task_count < MSHOT_TASKS)
        cpu->task_count++;
    cpu->tasks[cpu->task_count - 1] = tag;
    mshot_put_task(&cpu->lane, cpu->task_count, cpu->task);
    return cpu->task_count;
}

struct sample {
    struct mshot_task task;
    struct mshot_stack stack;
    uint32_t time_step, weight;
    unsigned flags;
};

/* False if the lane has no room, and then it must not be used again. */
static bool append(struct mshot_cpu *cpu, const struct sample *sample)
{
    unsigned key = 0; /* unless the task may have changed */
    const char *name = sample->task.name;
    if (!cpu->key || name != cpu->task || task_tag(cpu, name) != cpu->task_tag)
        key = task_key(cpu, name);

    const uintptr_t *innermost = sample->stack.frames, *frame = innermost + sample->stack.depth;
    uintptr_t *kept = cpu->frames, *kept_end = kept + cpu->depth, outer = 0;
    for (; frame != innermost && kept != kept_end && frame[-1] == *kept; frame--)
        outer = *kept++;
    size_t added = (size_t)(frame - innermost);
    uint8_t *row = cpu->lane.next, *to = row + 1;
    if ((size_t)(cpu->lane.end - row) <= MSHOT_ROW_BYTES_BESIDES_FRAMES + added * MSHOT_FRAME_BYTES)
        return false;

    unsigned type = MSHOT_RECORD_ROW;
    if (sample->time_step != cpu->time_step) {
        type |= MSHOT_ROW_TIME_STEP;
        to = put_time_step(to, cpu->time_step = sample->time_step);
    }
    if (key && key != cpu->key) {
        type |= MSHOT_ROW_THREAD;
        *to++ = cpu->key = (uint8_t)key;
    }
    if (MSHOT_HAS_COUNTER && sample->weight != cpu->weight) {
        type |= MSHOT_ROW_WEIGHT;
        to = put_varint(to, cpu->weight = sample->weight);
    }
    if (sample->flags != cpu->flags) {
        type |= MSHOT_ROW_FLAGS;
        *to++ = (uint8_t)(cpu->flags = sample->flags);
    }
    *row = (uint8_t)type;
    *to++ = (uint8_t)(kept_end - kept);
    *to++ = (uint8_t)added;
    while (frame != innermost) {
        uintptr_t inner = *--frame;
        to = put_varint(to, zigzag((intptr_t)(inner - outer)));
        *kept++ = outer = inner;
    }
    cpu->depth = (uint8_t)sample->stack.depth;

    uint32_t checksum = cpu->lane.checksum;
    do
        checksum = mshot_checksum_byte(checksum, *row++);
    while (row != to);
    cpu->lane.checksum = checksum;
    cpu->lane.next = to;
    mshot_lane_publish(&cpu->lane);
    return true;
}

void mshot_sample_counter(const struct mshot_context *interrupted, uint32_t weight,
                          uint32_t throttled)
{
    unsigned number = MSHOT_CURRENT_CPU();
    if (number >= MSHOT_CPUS)
        return;
    struct mshot_cpu *cpu = &mshot_run.cpus[number];
#ifdef MSHOT_CLOCK
    uint32_t now = MSHOT_CLOCK();
#else
    uint32_t now = ++cpu->ticks;
#endif
    if (mshot_run.sampling != MSHOT_YES)
        return;

    uintptr_t frames[MSHOT_MAX_DEPTH_KEPT];
    struct sample sample;
    sample.task.name = NULL;
    sample.task.stack_start = sample.task.stack_end = 0;
    sample.stack.frames = frames;
    sample.time_step = now - (uint32_t)cpu->time;
    sample.weight = MSHOT_HAS_COUNTER && weight != MSHOT_PERIOD ? weight : 0;
    mshot_hook_current_task(&sample.task);
    mshot_port_flush_windows();
    sample.flags = mshot_walk(interrupted, &sample.task, &sample.stack);

    if (MSHOT_HAS_COUNTER && throttled != cpu->throttled) {
        cpu->throttled = throttled;
        mshot_lane_put_byte(&cpu->lane, MSHOT_RECORD_TOTALS);
        mshot_lane_put_number(&cpu->lane, MSHOT_TOTALS_THROTTLED, throttled);
        mshot_lane_end_record(&cpu->lane);
    }
    while (!append(cpu, &sample))
        mshot_open_next_lane(number);
    cpu->time += sample.time_step;
    cpu->samples++;
}
