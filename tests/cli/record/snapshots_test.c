/* record --snapshot-on. */
#include "tests/cli/record/stage.h"

TestSuite(record_snapshots, .init = stage_init);

#define CRASH            "ulimit -c 0; touch go; "
#define UNTIL_SNAPSHOT   "until [ -e profile.snapshot-1.mshot ]; do sleep 0.02; done"
#define SNAPSHOTS        "ls | grep -c snapshot- || true"
#define RECORD_THE_CRASH CRASH RECORD_CPU "--snapshot-on crash %s -- ./scenes await 30 11"

/* The parent never collects the child, so that any kernel can tell how it ended. */
static void check_descendant(const char *route)
{
    struct ran ran = shell(CRASH "microshot record --via %s -e cpu-clock --snapshot-on crash -- "
                                 "sh -c './scenes await 100 11 & exec sleep 100' & " UNTIL_SNAPSHOT
                                 "; kill $!; wait; " SNAPSHOTS,
                           route);
    cr_assert_str_eq(ran.out, "1\n");
    assert_contains(ran.err, "profile.snapshot-1.mshot: scenes (process ");
    assert_contains(shell_ok("microshot info profile.snapshot-1.mshot"), "SIGSEGV");
    assert_sampled(shell_ok("microshot fold profile.snapshot-1.mshot"), ";work;burn");
}

Test(record_snapshots, a_descendant_s_crash_is_saved_while_the_recording_goes_on)
{
    check_descendant("perf");
}

Test(record_snapshots, so_it_is_on_the_signal_route)
{
    check_descendant("signal");
}

Test(record_snapshots, a_route_that_cannot_see_a_descendant_s_crash_says_so)
{
    const char *line = "microshot record -e wall-clock --via %s --snapshot-on crash -- true";
    assert_contains(shell(line, "proc").err, "their crashes cause no snapshot");
    assert_lacks(shell(line, "signal").err, "no snapshot");
}

Test(record_snapshots, an_ordinary_end_is_no_crash)
{
    cr_assert_str_eq(
        shell_ok("touch go; " RECORD "--snapshot-on crash -- ./scenes await 1 15; " SNAPSHOTS),
        "0\n");
}

Test(record_snapshots, their_number_is_bounded_and_none_is_removed)
{
    struct ran ran = shell(RECORD_THE_CRASH, "-r 4 --snapshot-limit 2 --snapshot-interval 0");
    assert_contains(ran.err, "the limit on snapshots (2) is reached");
    shell_ok("cp profile.snapshot-1.mshot first");
    shell(RECORD_THE_CRASH, "--snapshot-limit 2");
    cr_assert_str_eq(shell_ok("cmp first profile.snapshot-1.mshot && " SNAPSHOTS), "2\n");
}

Test(record_snapshots, their_rate_is_bounded_across_restarts)
{
    shell(RECORD_THE_CRASH, "--append --snapshot-interval 1h");
    assert_contains(shell(RECORD_THE_CRASH, "--append --snapshot-interval 1h").err, "too soon");
    cr_assert_str_eq(shell_ok(SNAPSHOTS), "1\n");
}

/* The mark is so low that a process reaches it on a loaded machine too. */
Test(record_snapshots, a_process_that_stays_busy_gets_one)
{
    shell_ok(RECORD_CPU "--snapshot-on cpu=1%%/200ms -- ./scenes work 60000 & " UNTIL_SNAPSHOT
                        "; kill $!; wait");
    const char *info = shell_ok("microshot info profile.snapshot-1.mshot");
    assert_contains(info, "a snapshot was due: scenes (process ");
    assert_contains(info, "% of a core for ");
}

Test(record_snapshots, one_that_stays_below_the_mark_gets_none)
{
    cr_assert_str_eq(
        shell_ok(RECORD_CPU "--snapshot-on cpu=150%%/100ms -- ./scenes work 300 && " SNAPSHOTS),
        "0\n");
}

Test(record_snapshots, a_bad_trigger_is_refused_before_the_command_runs)
{
    const char *bad[] = {"",           "boom",         "cpu=80%",    "cpu=0%/1s",
                         "cpu=nan/1s", "cpu=80%/soon", "cpu=80%/1ms"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        struct ran ran = shell(RECORD "--snapshot-on '%s' -- echo ran", bad[i]);
        cr_assert_eq(ran.status, 125, "%s", bad[i]);
        cr_assert_str_empty(ran.out);
        assert_contains(ran.err, "--snapshot-on");
    }
}
