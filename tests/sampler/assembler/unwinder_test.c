/* Samples that only a PMU could make, put together from this test's own registers and stack. */
#include "sampler/assembler/unwinder.h"

#include <pthread.h>
#include <ucontext.h>
#include <unistd.h>

#include "kernel-shim/linux/perf/registers.h"
#include "sampler/assembler/module_code.h"
#include "sampler/live/target.h"
#include "tests/support/shell.h"

static struct live_target live;
static struct module_table modules = {.target = &live.target};
static struct address_space space = {.modules = &modules};
static struct unwinder *unwinder;
static struct unwind_registers registers;
static struct unwind_frame frames[256];

static void load(void)
{
    live_target_init(&live, NULL);
    cr_assert_null(address_space_load(&space, getpid(), false));
    unwinder = unwinder_new(UNWINDER_RULES);
}

static void release(void)
{
    unwinder_free(unwinder);
    address_space_clear(&space);
    module_table_deinit(&modules);
}

/* The stack is the live one, so it is good until the function that uses this returns. */
static void sample_from(const ucontext_t *context, struct stack_copy *sample)
{
    registers.interrupted = true;
    *sample = (struct stack_copy){.registers = &registers};
#ifdef __aarch64__
    uint64_t sp = context->uc_mcontext.sp;
    registers.pc = context->uc_mcontext.pc;
    unwind_register_set(&registers, UNWIND_AARCH64_FP, context->uc_mcontext.regs[29]);
#else
    uint64_t sp = (uint64_t)context->uc_mcontext.gregs[REG_RSP];
    registers.pc = (uint64_t)context->uc_mcontext.gregs[REG_RIP];
    unwind_register_set(&registers, UNWIND_X86_64_FP,
                        (uint64_t)context->uc_mcontext.gregs[REG_RBP]);
#endif
    unwind_register_set(&registers, perf_registers.stack_pointer, sp);

    pthread_attr_t attributes;
    void *low;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);
    sample->memory = (struct unwind_stack){sp, (uintptr_t)low + size, (const void *)sp};
}

TestSuite(unwinder, .init = load, .fini = release);

Test(unwinder, either_unwinder_takes_a_copy_to_its_root)
{
    static ucontext_t context;
    struct stack_copy sample;
    getcontext(&context);
    sample_from(&context, &sample);
    struct unwinder *other = unwinder_new(UNWINDER_LIBUNWIND);
    struct unwind_result ours = unwinder->walk(unwinder, &space, &sample, frames, COUNT_OF(frames));
    struct unwind_result theirs = other->walk(other, &space, &sample, frames, COUNT_OF(frames));
    cr_assert(ours.end == UNWIND_ROOT && theirs.end == UNWIND_ROOT);
    cr_assert_eq(ours.depth, theirs.depth);
    unwinder_free(other);
}

Test(unwinder, a_32_bit_process_gives_its_pc_and_is_not_passed_off_as_whole)
{
    registers.pc = 0x8048000;
    struct stack_copy sample = {&registers, .is_32_bit = true};
    struct unwind_result result =
        unwinder->walk(unwinder, &space, &sample, frames, COUNT_OF(frames));
    cr_assert_eq(result.depth, 1);
    cr_assert_neq(result.end, UNWIND_ROOT);
}

Test(unwinder, a_file_that_is_cut_while_it_is_mapped_reads_as_zeros)
{
    shell_ok("cp /bin/sh copy");
    struct elf_file *file;
    cr_assert_null(elf_file_open("copy", ELF_COPY, &file));
    struct module module = {.file = file};
    const struct unwind_module *code = module_code(&module, &(struct target){0});
    cr_assert(code && code->eh_frame.size);
    shell_ok(": >copy");
    cr_assert_eq(*(const volatile uint8_t *)code->eh_frame.data, 0);
    module.release_code(module.code);
    elf_file_close(file);
}
