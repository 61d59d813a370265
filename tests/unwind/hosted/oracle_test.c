/* Real programs, stopped at random, against libunwind. */
#include "tests/support/shell.h"
#include "tests/unwind/support/tracee.h"

#define SAMPLES 150

static void compare_with_libunwind(const char *const *arguments)
{
    static struct unwind_frame frames[TRACEE_MAX_DEPTH];
    static uint64_t pcs[TRACEE_MAX_DEPTH];
    struct tracee tracee;
    require_program(arguments[0]);
    require(HAS_PTRACE);
    cr_assert(tracee_start(&tracee, arguments));

    size_t whole = 0, equal = 0;
    for (int sample = 0; sample < SAMPLES; sample++) {
        cr_assert(tracee_run_for(&tracee, 1000));
        struct stack_copy copy = tracee_copy_stack(&tracee, 1 << 20);
        struct unwind_result ours =
            unwind_walk(&tracee.space, &copy.registers, &copy.stack, frames, COUNT_OF(frames));
        size_t depth = tracee_walk_with_libunwind(&tracee, &copy, pcs, COUNT_OF(pcs));

        /* libunwind stops early in an epilogue, whose popped registers are not in a copy. */
        for (size_t i = 0; i < MIN_OF(depth, ours.depth) && pcs[i]; i++)
            cr_assert_eq(frames[i].address, pcs[i] - (i > 0), "frame %zu differs", i);
        whole += ours.end == UNWIND_ROOT;
        equal += depth == ours.depth;
        free((void *)copy.stack.bytes);
    }
    cr_assert_geq(whole, SAMPLES - 1); /* a few stubs of the C runtime have no CFI */
    cr_assert_geq(equal, SAMPLES * 3 / 4);
    tracee_deinit(&tracee);
}

Test(oracle, perl_has_the_stacks_that_libunwind_finds)
{
    compare_with_libunwind((const char *[]){
        "/usr/bin/perl", "-e", "while (1) { %h = map { $_ => sprintf '%g', $_ } 1..99 }", NULL});
}

Test(oracle, sqlite_has_the_stacks_that_libunwind_finds)
{
    compare_with_libunwind(
        (const char *[]){"/usr/bin/sqlite3", ":memory:",
                         "with recursive n(i) as (select 1 union all select i + 1 from n) "
                         "select max(printf('%x', i) || hex(i)) from n",
                         NULL});
}
