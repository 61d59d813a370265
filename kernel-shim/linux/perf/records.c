/* Takes a sample record apart. */
#include "kernel-shim/linux/perf/records.h"

#include "kernel-shim/linux/perf/registers.h"

struct cursor {
    const uint64_t *next, *end;
    bool overran;
};

/* NULL if there are not that many. */
static const uint64_t *take_words(struct cursor *cursor, uint64_t count)
{
    if (cursor->overran || count > (uint64_t)(cursor->end - cursor->next)) {
        cursor->overran = true;
        return NULL;
    }
    cursor->next += count;
    return cursor->next - count;
}

static uint64_t take_word(struct cursor *cursor)
{
    const uint64_t *word = take_words(cursor, 1);
    return word ? *word : 0;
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
        else if (context == (uint64_t)PERF_CONTEXT_USER && !sample->interrupt_pc)
            sample->interrupt_pc = chain[i];
    }
}

static void parse_registers(struct cursor *cursor, struct perf_sample *sample)
{
    sample->abi = take_word(cursor);
    if (sample->abi == PERF_SAMPLE_REGS_ABI_NONE)
        return;
    const uint64_t *values = take_words(cursor, perf_registers.count);
    sample->registers.interrupted = true;
    for (unsigned i = 0; values && i < perf_registers.count; i++) {
        if (perf_registers.numbers[i] == PERF_REGISTER_IS_PC)
            sample->registers.pc = values[i];
        else
            unwind_register_set(&sample->registers, perf_registers.numbers[i], values[i]);
    }
}

static void parse_stack(struct cursor *cursor, struct perf_sample *sample)
{
    uint64_t reserved = take_word(cursor);
    if (!reserved)
        return;
    const uint64_t *bytes = take_words(cursor, reserved / sizeof(uint64_t));
    uint64_t copied = take_word(cursor);
    uint64_t start = sample->registers.value[perf_registers.stack_pointer];
    cursor->overran |= copied > reserved;
    sample->stack = (struct unwind_stack){start, start + copied, bytes};
    sample->stack_filled_copy = copied == reserved;
}

bool perf_sample_parse(const struct perf_event_header *record, uint64_t sample_type,
                       struct perf_sample *sample)
{
    const uint64_t *words = (const uint64_t *)record;
    struct cursor cursor = {words, words + record->size / sizeof *words, false};
    *sample = (struct perf_sample){
        .head = (const void *)take_words(&cursor, sizeof *sample->head / sizeof *words),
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
    return !cursor.overran;
}
