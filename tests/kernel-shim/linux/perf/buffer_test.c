/* The reading of perf buffers, against buffers that the test fills as the kernel would. */
#include "kernel-shim/linux/perf/buffer.h"

#include "kernel-shim/linux/perf/attributes.h"
#include "kernel-shim/linux/perf/records.h"
#include "kernel-shim/linux/perf/registers.h"
#include "tests/support/random.h"
#include "tests/support/shell.h"

enum {
    CPUS = 3,
    WORDS = 128,
    HEAD_WORDS = sizeof(struct perf_sample_head) / sizeof(uint64_t),
};

static struct perf_event_mmap_page controls[CPUS];
static uint64_t memory[CPUS][WORDS];
static uint64_t last_time;

static uint64_t header_word(size_t words)
{
    struct perf_event_header header = {PERF_RECORD_SAMPLE, 0, (uint16_t)(words * sizeof(uint64_t))};
    uint64_t word;
    memcpy(&word, &header, sizeof word);
    return word;
}

/* Every word after the header is the time. */
static bool put(int cpu, size_t words, uint64_t time)
{
    struct perf_event_mmap_page *control = &controls[cpu];
    if (control->data_head - control->data_tail + words * sizeof time > sizeof memory[cpu])
        return false;
    for (size_t i = 0; i < words; i++, control->data_head += sizeof time)
        memory[cpu][control->data_head / sizeof time % WORDS] = i ? time : header_word(words);
    return true;
}

static struct error *check(struct perf_record_sink *sink, const struct perf_buffer *buffer,
                           const struct perf_event_header *record, uint64_t time)
{
    (void)sink, (void)buffer;
    const uint64_t *words = (const uint64_t *)record;
    if (time != ++last_time || words[record->size / sizeof *words - 1] != time)
        return error_new("record %lu is out of order or torn", time);
    return NULL;
}

Test(perf_buffer, records_of_all_cpus_come_whole_and_in_time_order_across_wraps)
{
    struct perf_buffer buffers[CPUS];
    for (int cpu = 0; cpu < CPUS; cpu++)
        buffers[cpu] = (struct perf_buffer){
            .control = &controls[cpu], .data = (uint8_t *)memory[cpu], .size = sizeof memory[cpu]};
    uint64_t seed = 1, time = 0;
    for (int round = 0; round < 300; round++) {
        while (put((int)random_below(&seed, CPUS), HEAD_WORDS + random_below(&seed, 30), time + 1))
            time++;
        struct error *error = perf_buffers_drain(buffers, CPUS, &(struct perf_record_sink){check});
        cr_assert_null(error, "%s", error->message);
        cr_assert_eq(last_time, time);
    }
}

Test(perf_records, a_sample_parses_at_its_whole_length_and_no_shorter)
{
    uint64_t type = PERF_COMMON_SAMPLE_TYPE | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD |
                    PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    uint64_t words[WORDS] = {[HEAD_WORDS] = 0xda7a, 1000, 6,    PERF_CONTEXT_KERNEL,    0xa1, 0xa2,
                             PERF_CONTEXT_USER,     0xb1, 0xb2, PERF_SAMPLE_REGS_ABI_64};
    size_t count = HEAD_WORDS + 10;
    for (unsigned i = 0; i < perf_registers.count; i++)
        words[count++] = 0x1000 + perf_registers.numbers[i];
    words[count] = 16;
    words[count + 3] = 8;
    count += 4;

    struct perf_sample sample;
    for (size_t length = 1; length <= count; length++) {
        words[0] = header_word(length);
        cr_assert_eq(perf_sample_parse((const void *)words, type, &sample), length == count);
    }
    cr_assert(sample.data_address == 0xda7a && sample.period == 1000);
    cr_assert(sample.kernel_depth == 2 && sample.kernel_chain[1] == 0xa2);
    cr_assert_eq(sample.user_chain[0], 0xb1);
    cr_assert_eq(sample.registers.pc, 0xb1);
    cr_assert_eq(sample.stack.start, 0x1000 + perf_registers.stack_pointer);
    cr_assert_eq(sample.stack.end - sample.stack.start, 8);
    cr_assert_not(sample.stack_filled_copy);
}

Test(perf_records, there_is_a_number_for_each_register_of_the_mask)
{
    cr_assert_eq((unsigned)__builtin_popcountll(perf_registers.mask), perf_registers.count);
}
