/* Real programs, stopped at random, against libunwind. */
#include "tests/support/shell.h"
#include "tests/unwind/support/tracee.h"
#include "unwind/hosted/libunwind.h"

#define SAMPLES 150

static void compare_with_libunwind(const char *const *arguments)
{
    static struct unwind_frame frames[TRACEE_MAX_DEPTH], their_frames[TRACEE_MAX_DEPTH];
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
        struct unwind_result theirs = unwind_walk_with_libunwind(
            &tracee.space, &copy.registers, &copy.stack, their_frames, COUNT_OF(their_frames));
        whole += ours.end == UNWIND_ROOT;
        if (theirs.end == UNWIND_ROOT && !theirs.used_frame_pointer) {
            cr_assert(ours.depth == theirs.depth &&
                      memcmp(frames, their_frames, ours.depth * sizeof(*frames)) == 0);
            equal++;

            /* A copy that is too short must not give a whole stack. */
            copy.stack.end = copy.stack.start + 8 * (uint64_t)sample;
            theirs = unwind_walk_with_libunwind(&tracee.space, &copy.registers, &copy.stack,
                                                their_frames, COUNT_OF(their_frames));
            cr_assert_eq(theirs.end, theirs.depth == ours.depth ? UNWIND_ROOT : UNWIND_STACK_ENDED);
        }
        free((void *)copy.stack.bytes);
    }
    cr_assert_geq(whole, SAMPLES - 1); /* a few stubs of the C runtime have no CFI */
    cr_assert_geq(equal, SAMPLES - 3);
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
