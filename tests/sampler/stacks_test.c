/* Stacks that CFI alone does not give are whole on every route, or the recording says why not. */
#include "tests/support/shell.h"

#define PROGRAMS "$SOURCE/tests/sampler/programs/"
#define SHARES   "$SOURCE/tests/programs/shares.c"

static void require_route(const char *route)
{
    require(HAS_X86_64);
    if (!strcmp(route, "bpf"))
        require_bpf_route();
    else if (!strcmp(route, "perf"))
        require(HAS_PERF_EVENTS);
}

static const char *record(const char *route, const char *command)
{
    return shell_ok("microshot record --via %s -e cpu-clock:u -- %s && microshot fold --no-inline",
                    route, command);
}

static double fact(const char *expression)
{
    return shell_number("microshot info --json | jq '%s'", expression);
}

static void assert_mostly(const char *folded, const char *path, double share)
{
    cr_assert_geq(folded_count(folded, path), share * folded_count(folded, ""), "%s in:\n%s", path,
                  folded);
    cr_assert_gt(folded_count(folded, path), 10, "%s", folded);
}

static void assert_whole(const char *folded, const char *path)
{
    assert_mostly(folded, path, 0.8);
    cr_assert_leq(folded_count(folded, "[truncated]"), 2, "%s", folded);
}

static void build_odd_stacks(const char *route)
{
    require_route(route);
    shell_ok("gcc -O2 -fno-stack-clash-protection " PROGRAMS "odd_stacks.c -o odd");
}

static void odd_code_is_whole(const char *route)
{
    build_odd_stacks(route);
    assert_whole(record(route, "./odd assembly"), ";main;repeat;assembly;assembly_leaf ");
    assert_contains(shell_ok("microshot info"), "instructions");
    assert_whole(record(route, "./odd fiber"), "odd;end_fiber;in_fiber;repeat;assembly;");
    assert_whole(record(route, "./odd moved"), ";main;repeat;moved;moved_leaf ");

    /* A sample that waits while the code is rewritten may be cut, but is never given a caller. */
    const char *folded = record(route, "./odd rewritten");
    assert_mostly(folded, ";main;repeat;", 0.55);
    assert_lacks(shell_ok("microshot fold | { grep -vE ';main;repeat|truncated' || true; }"),
                 "jit");
}

static void a_cut_is_explained(const char *route)
{
    build_odd_stacks(route);
    struct ran ran = shell("microshot record --via %s -e cpu-clock:u -- ./odd unstated", route);
    assert_contains(ran.err, "the instructions do not tell");
    assert_mostly(shell_ok("microshot fold"), "odd;[truncated];unstated ", 0.8);
    cr_assert_eq(fact(".truncated_by.no_rule"), fact(".truncated"));
    cr_assert_str_eq(shell_ok("microshot info --json | jq -j '.truncated_in[0].function'"),
                     "unstated");
    assert_contains(shell_ok("microshot info"), " in unstated\n");
}

#define ON_EVERY_ROUTE(name)                                                                       \
    Test(stacks, name##_on_the_perf_route)                                                         \
    {                                                                                              \
        name("perf");                                                                              \
    }                                                                                              \
    Test(stacks, name##_on_the_bpf_route)                                                          \
    {                                                                                              \
        name("bpf");                                                                               \
    }                                                                                              \
    Test(stacks, name##_on_the_signal_route)                                                       \
    {                                                                                              \
        name("signal");                                                                            \
    }

ON_EVERY_ROUTE(odd_code_is_whole)
ON_EVERY_ROUTE(a_cut_is_explained)

Test(stacks, the_red_zone_is_named_with_the_routes_that_read_it)
{
    build_odd_stacks("perf");
    assert_mostly(record("perf", "./odd red_zone"), "odd;[truncated];red_zone ", 0.8);
    cr_assert_eq(fact(".truncated_by.red_zone"), fact(".truncated"));
    assert_contains(shell_ok("microshot info"), "--via signal");
    assert_whole(record("signal", "./odd red_zone"), ";main;repeat;red_zone ");
}

Test(stacks, untouched_pages_of_a_frame_do_not_keep_cutting_its_copies)
{
    build_odd_stacks("perf");
    assert_mostly(record("perf", "./odd hollow"), ";in_hollow_fiber;repeat;hollow;", 0.3);
}

Test(stacks, a_frame_that_no_copy_can_hold_is_named_with_the_routes_that_read_it)
{
    build_odd_stacks("perf");
    assert_mostly(record("perf", "./odd huge"), "odd;[truncated];huge;assembly;", 0.8);
    cr_assert_geq(fact(".truncated_by.stack_copy"), 0.9 * fact(".truncated"));
    assert_contains(shell_ok("microshot info"), "--via signal");
    assert_whole(record("signal", "./odd huge"), ";main;repeat;huge;assembly;");
}

Test(stacks, a_musl_program_is_whole)
{
    require_route("perf");
    require_program("musl-gcc");
    shell_ok("musl-gcc -O2 -static " SHARES " -o static && musl-gcc -O2 " SHARES " -o dynamic");
    assert_whole(record("perf", "./static 150"), ";main;path_");
    assert_whole(record("auto", "./dynamic 150"), ";main;path_");
}

Test(stacks, stripped_code_without_cfi_has_one_frame_for_each_function)
{
    require_route("perf");
    shell_ok("gcc -O2 -s -fno-asynchronous-unwind-tables " SHARES " -o stripped");
    record("perf", "./stripped 200");
    cr_assert_leq(fact(".truncated"), 2);
    assert_mostly(
        shell_ok("microshot fold | awk -F '[; ]' '{ n[$(NF - 1)] += $NF } END { for (f in n) "
                 "print (n[f] > 100 ? \"spin\" : f), n[f] }'"),
        "spin", 0.85);
}

Test(stacks, cfi_is_found_in_a_debug_file)
{
    require_route("perf");
    shell_ok("gcc -O2 -g -fno-asynchronous-unwind-tables " SHARES " -o split && "
             "objcopy --only-keep-debug split split.debug && strip split && "
             "objcopy --add-gnu-debuglink=split.debug split");
    assert_whole(record("perf", "./split 150"), ";main;path_");
    cr_assert_leq(fact(".by_instructions"), 2);
}

Test(stacks, a_32_bit_program_is_whole)
{
    require_route("perf");
    shell_ok("gcc -O2 -m32 -nostdlib -static " PROGRAMS "no_library.c -o narrow");
    require_that("./narrow", "the kernel runs no 32-bit programs");
    assert_whole(record("perf", "./narrow"), "narrow;_start;outer;leaf ");
    assert_whole(record("auto", "./narrow"), "narrow;_start;outer;leaf ");
}
