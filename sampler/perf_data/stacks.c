/* The stack of a sample in a perf.data file, in the form that the assembler takes. */
#include "sampler/perf_data/stacks.h"

#include <elf.h>

enum {
    IS_PC = 0xfe,
    UNUSED = 0xff,
    AARCH64_PC = 32,
};

/* Returns how many addresses the chain has, and whether the last was the kernel's. */
static size_t split_chain(struct saved_stacks *stacks, const struct perf_data_sample *sample,
                          bool *ends_in_kernel)
{
    uint64_t context = sample->mode == PERF_RECORD_MISC_KERNEL ? (uint64_t)PERF_CONTEXT_KERNEL
                       : sample->mode == PERF_RECORD_MISC_USER ? (uint64_t)PERF_CONTEXT_USER
                                                               : 0;
    size_t depth = 0;
    for (struct cursor chain = sample->chain; cursor_has_more(&chain);) {
        uint64_t address = cursor_number(&chain, 8);
        if (address >= (uint64_t)PERF_CONTEXT_MAX) {
            context = address;
            continue;
        }
        depth++;
        *ends_in_kernel = context == (uint64_t)PERF_CONTEXT_KERNEL;
        if (*ends_in_kernel)
            VEC_PUSH(&stacks->kernel, address);
        else if (context == (uint64_t)PERF_CONTEXT_USER && address)
            VEC_PUSH(&stacks->user, address - (stacks->user.count > 0));
    }
    return depth;
}

/* DWARF's number for the register that is this bit of perf's mask. */
static unsigned register_number(uint16_t machine, unsigned bit)
{
    static const uint8_t x86[] = {0,     3,      2,      1,      4,      5,      6,      7,
                                  IS_PC, UNUSED, UNUSED, UNUSED, UNUSED, UNUSED, UNUSED, UNUSED,
                                  8,     9,      10,     11,     12,     13,     14,     15};
    if (machine == EM_AARCH64)
        return bit < AARCH64_PC ? bit : bit == AARCH64_PC ? IS_PC : UNUSED;
    return bit < COUNT_OF(x86) ? x86[bit] : UNUSED;
}

static bool take_copy(struct saved_stacks *stacks, const struct perf_data_sample *sample)
{
    uint16_t machine = stacks->machine;
    if (sample->stack.big_endian ||
        (machine != EM_X86_64 && machine != EM_386 && machine != EM_AARCH64)) {
        stacks->met_foreign_copy = true;
        return false;
    }
    struct unwind_registers *registers = &stacks->registers;
    *registers = (struct unwind_registers){.interrupted = true};
    struct cursor values = sample->registers;
    for (uint64_t mask = sample->event->user_registers; mask; mask &= mask - 1) {
        unsigned number = register_number(machine, (unsigned)__builtin_ctzll(mask));
        uint64_t value = cursor_number(&values, 8);
        if (number == IS_PC)
            registers->pc = value;
        /* An NMI in the kernel gives all ones for those that it cannot be sure of. */
        else if (number != UNUSED && (value != UINT64_MAX || sample->mode == PERF_RECORD_MISC_USER))
            unwind_register_set(registers, number, value);
    }
    unsigned stack_pointer = machine == EM_AARCH64 ? UNWIND_AARCH64_SP : UNWIND_X86_64_SP;
    uint64_t start = registers->value[stack_pointer], end = start + cursor_left(&sample->stack);
    stacks->copy = (struct stack_copy){
        .registers = registers,
        .memory = {start, end, sample->stack.at},
        .was_cut = sample->stack_was_cut,
        .is_32_bit = sample->register_abi == PERF_SAMPLE_REGS_ABI_32,
    };
    return registers->pc && unwind_register_known(registers, stack_pointer) && start <= end;
}

/* Each branch is a call that has not returned, the newest first. Returns the sample's flags. */
static uint32_t take_calls(struct saved_stacks *stacks, struct cursor branches)
{
    size_t count = 0;
    for (stacks->user.count = MIN_OF(stacks->user.count, 1); cursor_has_more(&branches); count++) {
        uint64_t from = cursor_number(&branches, 8), to = cursor_number(&branches, 8);
        cursor_skip(&branches, 8);
        if (!stacks->user.count)
            VEC_PUSH(&stacks->user, to);
        VEC_PUSH(&stacks->user, from);
    }
    bool is_full = stacks->branch_records && count >= stacks->branch_records;
    return is_full ? MSHOT_SAMPLE_CUT_BY(MSHOT_CUT_DEPTH) : 0;
}

struct source_stack saved_stacks_take(struct saved_stacks *stacks,
                                      const struct perf_data_sample *sample)
{
    stacks->kernel.count = stacks->user.count = 0;
    bool in_kernel = sample->mode == PERF_RECORD_MISC_KERNEL, ends_in_kernel = false;
    bool is_full = split_chain(stacks, sample, &ends_in_kernel) >= sample->event->max_depth;
    if (in_kernel && !stacks->kernel.count)
        VEC_PUSH(&stacks->kernel, sample->ip);
    if (sample->mode == PERF_RECORD_MISC_USER && !stacks->user.count)
        VEC_PUSH(&stacks->user, sample->ip);

    struct source_stack stack = {.kernel_frames = stacks->kernel.items,
                                 .kernel_depth = stacks->kernel.count,
                                 .kernel_was_cut = is_full && ends_in_kernel,
                                 .flags = in_kernel ? MSHOT_SAMPLE_KERNEL_MODE : 0};
    bool has_copy = sample->event->sample_type & PERF_SAMPLE_STACK_USER && sample->register_abi;
    if (has_copy && take_copy(stacks, sample)) {
        stack.form = STACK_COPIED;
        stack.copy = &stacks->copy;
        return stack;
    }
    if (branches_are_calls(sample->event))
        stack.flags |= take_calls(stacks, sample->branches);
    else if (stacks->user.count > 1)
        stack.flags |=
            MSHOT_SAMPLE_FRAME_POINTER | (is_full ? MSHOT_SAMPLE_CUT_BY(MSHOT_CUT_DEPTH) : 0);
    else if (has_copy)
        stack.flags |= MSHOT_SAMPLE_CUT_BY(MSHOT_CUT_NO_RULE);
    stack.form = STACK_WALKED;
    stack.frames = stacks->user.items;
    stack.depth = stacks->user.count;
    return stack;
}

void saved_stacks_deinit(struct saved_stacks *stacks)
{
    VEC_FREE(&stacks->kernel);
    VEC_FREE(&stacks->user);
}
