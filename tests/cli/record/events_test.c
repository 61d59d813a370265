/* Periods, weights and losses are exact, on events that can be counted exactly. */
#include "tests/cli/record/stage.h"

/* Each CPU has a counter of its own. The small copies keep a loaded machine from losing any. */
#define PINNED "--stack-size 2K -- taskset -c $(taskset -cp $$ | grep -o '[0-9]*$') "

TestSuite(record_events, .init = stage_init);

Test(record_events, page_faults_give_their_number_divided_by_the_period)
{
    shell_ok(RECORD "-e page-faults -c 100 " PINNED "./scenes faults");
    cr_assert_float_eq(folded_count(folded(""), ";many_faults"), 480, 4);
    cr_assert_float_eq(folded_count(folded(""), ";few_faults"), 160, 1);
    cr_assert_float_eq(folded_count(folded("--weight events"), ";many_faults"), 48000, 480);
}

Test(record_events, under_a_frequency_the_weights_add_up_to_the_events)
{
    shell_ok(RECORD "-e page-faults -F 2000 " PINNED "./scenes faults");
    /* What is missing is the last period, which the kernel may have made long. */
    cr_assert_float_eq(folded_count(folded("--weight events"), ""), 56000, 16000);
    cr_assert_lt(fact(".samples"), 20000);
}

Test(record_events, a_breakpoint_gives_exactly_its_hits_divided_by_the_period)
{
    require(HAS_BREAKPOINTS);
    shell_ok(RECORD_HITS "-c 10 " PINNED "./scenes hits 3000");
    cr_assert_eq(folded_count(folded(""), ";main;scene_hits;hit"), 300);
}

Test(record_events, events_of_one_recording_stay_apart_in_a_group_or_not)
{
    static const char *const lists[] = {"-e page-faults/period=100/ -e cpu-clock",
                                        "-e '{cpu-clock,page-faults/period=100/}'"};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        shell_ok(RECORD "%s " PINNED "./scenes faults 30", lists[i]);
        const char *faults = folded("-e page-faults/period=100/");
        cr_assert_float_eq(folded_count(faults, ";many_faults"), 480, 4);
        cr_assert_lt(folded_count(faults, ";burn"), 2);
        assert_sampled(folded("-e cpu-clock"), ";work;burn");
    }
}

Test(record_events, faults_in_bss_are_traced_to_their_variable_in_each_linkers_layout)
{
    static const char *const flags[] = {"-no-pie", "-pie", "-fuse-ld=lld", "-fuse-ld=mold"};
    require_program("ld.lld");
    require_program("mold");
    shell_ok("gcc -O1 -fPIE -c \"$SOURCE/tests/cli/record/programs/scenes.c\"");
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        shell_ok("gcc %s -pthread scenes.o -o scenes", flags[i]);
        shell_ok(RECORD "-e page-faults -c 1 -d " PINNED "./scenes table");
        assert_contains(shell_ok("microshot report --by data | grep big_table"), " 64 ");
    }
}

Test(record_events, the_number_lost_is_exact)
{
    require(HAS_BREAKPOINTS);
    require(HAS_LOST_COUNTS);
    struct ran ran = shell("touch go; " RECORD_HITS "--buffer 256K -- sh -c "
                           "'kill -STOP $PPID; ./scenes crowd 200 20; kill -CONT $PPID'");
    assert_contains(ran.err, "samples were lost because they came faster than they were read");
    cr_assert_gt(fact(".lost"), 0);
    cr_assert_eq(fact(".samples + .lost"), 4000);
}

Test(record_events, kernel_stacks_are_joined_and_named_or_their_absence_is_told)
{
    require(HAS_KERNEL_COUNTING);
    require(HAS_KERNEL_NAMES);
    shell_ok(RECORD_CPU "-- ./scenes faults");
    assert_sampled(shell_ok("microshot fold --no-inline | grep 'handle_mm_fault_\\[k\\]'"),
                   ";main;scene_faults;many_faults;");
    if (shell_number("cat /proc/sys/kernel/perf_event_paranoid") >= 2)
        assert_contains(shell_unprivileged(RECORD_CPU "-o mine -- true").err,
                        "kernel time is not counted");
}

Test(record_events, data_in_the_vdso_has_one_pair_of_brackets)
{
    shell_ok(RECORD "-e page-faults -c 1 -d -- ./scenes work 1");
    const char *report = shell_ok("microshot report --by data -n 0");
    assert_contains(report, "[vdso ");
    assert_lacks(report, "[[");
}
