/* Samples that only an NMI or a precise event would give. */
#include "kernel-shim/linux/perf/records.h"

#include "kernel-shim/linux/perf/attributes.h"
#include "kernel-shim/linux/perf/registers.h"
#include "tests/support/shell.h"

#define KERNEL_PC 0xffffffff81000000

static struct {
    struct perf_sample_head head;
    uint64_t words[64];
} record;
static size_t used;

static void put(uint64_t word)
{
    record.words[used++] = word;
}

static void put_chain(size_t kernel_depth, uint64_t user_pc)
{
    used = 0;
    put((kernel_depth ? 1 + kernel_depth : 0) + (user_pc ? 2 : 0));
    for (size_t i = 0; kernel_depth && i <= kernel_depth; i++)
        put(i ? KERNEL_PC + i : (uint64_t)PERF_CONTEXT_KERNEL);
    if (user_pc) {
        put((uint64_t)PERF_CONTEXT_USER);
        put(user_pc);
    }
    record.head.header.misc = kernel_depth ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
}

static void put_registers(uint64_t value)
{
    put(PERF_SAMPLE_REGS_ABI_64);
    for (unsigned i = 0; i < perf_registers.count; i++)
        put(value);
}

static struct perf_sample parse(pid_t pid, uint64_t more_types)
{
    struct perf_sample sample;
    record.head.pid = pid;
    record.head.header.size = sizeof record.head + used * sizeof *record.words;
    cr_assert(perf_sample_parse(&record.head.header,
                                PERF_COMMON_SAMPLE_TYPE | PERF_SAMPLE_CALLCHAIN | more_types,
                                &sample));
    return sample;
}

Test(perf_records, a_thread_caught_entering_the_kernel_is_not_taken_for_a_kernel_thread)
{
    put_chain(1, 0);
    put(PERF_SAMPLE_REGS_ABI_NONE);
    cr_assert_eq(parse(77, PERF_SAMPLE_REGS_USER).user, PERF_USER_MISSED);
    cr_assert_eq(parse(0, PERF_SAMPLE_REGS_USER).user, PERF_USER_ABSENT);
    put_chain(5, 0);
    put(PERF_SAMPLE_REGS_ABI_NONE);
    cr_assert_eq(parse(77, PERF_SAMPLE_REGS_USER).user, PERF_USER_ABSENT);

    put_chain(1, 0x401000);
    put(0);
    cr_assert_eq(parse(77, PERF_SAMPLE_STACK_USER).user, PERF_USER_MISSED);
}

Test(perf_records, registers_that_an_nmi_could_not_read_are_unknown)
{
    put_chain(5, 0);
    put_registers(UINT64_MAX);
    cr_assert_eq(parse(77, PERF_SAMPLE_REGS_USER).registers.known, 0);
}

Test(perf_records, the_interrupts_pc_takes_the_place_of_a_precise_one_among_the_registers)
{
    put_chain(0, 0x401000);
    put_registers(0x402000);
    cr_assert_eq(parse(77, PERF_SAMPLE_REGS_USER).registers.pc, 0x401000);
}
