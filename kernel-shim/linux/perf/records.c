/* Takes a sample record apart. */
#include "kernel-shim/linux/perf/records.h"

#include "base/cursor.h"
#include "kernel-shim/linux/perf/registers.h"

/* NULL if there are not that many. A record is aligned, and so are all its fields. */
static const uint64_t *take_words(struct cursor *cursor, uint64_t count)
{
    const void *words = cursor->at;
    cursor->failed |= count > UINT16_MAX; /* no record is that long, and the product could wrap */
    return cursor_skip(cursor, count * sizeof(uint64_t)) ? words : NULL;
}

static uint64_t take_word(struct cursor *cursor)
{
    return cursor_number(cursor, sizeof(uint64_t));
}

static void parse_call_chain(struct cursor *cursor, struct perf_sample *sample)
{
    uint64_t count = take_word(cursor), context = 0;
    const uint64_t *chain = take_words(cursor, count);
    for (size_t i = 0; chain && i < count; i++) {
        if (chain[i] >= (uint64_t)PERF_CONTEXT_MAX)
            context = chain[i];
        else if (context == (uint64_t)PERF_CONTEXT_KERNEL && !sample->kernel_depth++)
            sample->kernel_chain = &chain[i];
        else if (context == (uint64_t)PERF_CONTEXT_USER && !sample->user_depth++)
            sample->user_chain = &chain[i];
    }
}

static void parse_registers(struct cursor *cursor, struct perf_sample *sample)
{
    uint64_t abi = take_word(cursor);
    if (abi == PERF_SAMPLE_REGS_ABI_NONE)
        return;
    sample->user = abi == PERF_SAMPLE_REGS_ABI_32 ? PERF_USER_32 : PERF_USER_64;
    const uint64_t *values = take_words(cursor, perf_registers.count);
    sample->registers.interrupted = true;
    for (unsigned i = 0; values && i < perf_registers.count; i++) {
        if (perf_registers.numbers[i] == PERF_REGISTER_IS_PC)
            sample->registers.pc = values[i];
        /* An NMI in the kernel gives all ones for those that it cannot be sure of. */
        else if (values[i] != UINT64_MAX || !sample->in_kernel)
            unwind_register_set(&sample->registers, perf_registers.numbers[i], values[i]);
    }
    /* A precise event has put its own PC among them. */
    if (sample->user_depth)
        sample->registers.pc = sample->user_chain[0];
}

static void parse_stack(struct cursor *cursor, struct perf_sample *sample)
{
    uint64_t reserved = take_word(cursor);
    if (!reserved)
        return;
    const uint64_t *bytes = take_words(cursor, reserved / sizeof(uint64_t));
    uint64_t copied = take_word(cursor);
    uint64_t start = sample->registers.value[perf_registers.stack_pointer];
    cursor->failed |= copied > reserved;
    sample->stack = (struct unwind_stack){start, start + copied, bytes};
    sample->stack_filled_copy = copied == reserved;
}

/* The kernel says the same of a thread with no user's side and of one whose registers it could not
 * get. But the second has only just entered the kernel, or has all but left it. */
static bool is_crossing(const struct perf_sample *sample)
{
    enum {
        MOST_FRAMES_OF_ENTRY = 2
    };
    return sample->head->pid && sample->kernel_depth <= MOST_FRAMES_OF_ENTRY;
}

bool perf_sample_parse(const struct perf_event_header *record, uint64_t sample_type,
                       struct perf_sample *sample)
{
    struct cursor cursor = cursor_over(record, record->size);
    *sample = (struct perf_sample){
        .head = (const void *)take_words(&cursor, sizeof *sample->head / sizeof(uint64_t)),
        .in_kernel = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL,
    };
    if (sample_type & PERF_SAMPLE_ADDR)
        sample->data_address = take_word(&cursor);
    if (sample_type & PERF_SAMPLE_PERIOD)
        sample->period = take_word(&cursor);
    if (sample_type & PERF_SAMPLE_CALLCHAIN)
        parse_call_chain(&cursor, sample);
    if (sample_type & PERF_SAMPLE_REGS_USER)
        parse_registers(&cursor, sample);
    if (sample_type & PERF_SAMPLE_STACK_USER)
        parse_stack(&cursor, sample);
    if (cursor.failed)
        return false;
    if (!(sample_type & PERF_SAMPLE_REGS_USER) && sample->user_depth)
        sample->user = PERF_USER_WITHOUT_REGISTERS;
    /* Without a copy, the user's chain may begin at the PC of an earlier entry. */
    bool has_nothing =
        sample->user == PERF_USER_ABSENT ||
        (sample->user == PERF_USER_WITHOUT_REGISTERS && sample->in_kernel && !sample->stack.end);
    if (has_nothing && is_crossing(sample))
        sample->user = PERF_USER_MISSED;
    return true;
}
