/* record -r: several runs in one file. */
#include "tests/cli/record/stage.h"

TestSuite(record_repeat, .init = stage_init);

Test(record_repeat, readers_take_all_runs_unless_one_is_chosen)
{
    shell_ok(RECORD_CPU "-r 3 -- ./scenes work 40 && microshot pack -o packed profile.mshot");
    double samples = 0, cpu_seconds = 0;
    for (int run = 1; run <= 3; run++) {
        double own = shell_number("microshot info --json --run %d | jq .samples", run);
        cr_assert_geq(own, 5);
        samples += own;
        cpu_seconds += shell_number("microshot info --json --run %d | jq .cpu_seconds", run);
        const char *err = shell("microshot fold --run %d", run).err;
        assert_lacks(err, "damaged");
        assert_lacks(err, "overwritten");
    }
    cr_assert_eq(folded_count(folded(""), ""), samples);
    cr_assert_float_eq(fact(".cpu_seconds"), cpu_seconds, 1e-4);
    cr_assert_str_eq(folded("packed"), folded(""));
    assert_contains(shell("microshot fold --run 4").err, "holds no run 4");
}

Test(record_repeat, every_run_starts_as_the_first_did)
{
    write_text("probe", "ls /proc/self/fd; ulimit -n; nice; grep SigBlk /proc/self/status\n");
    const char *plain = shell_ok("ulimit -Sn 500; sh probe; sh probe");
    cr_assert_str_eq(shell_ok("ulimit -Sn 500; " RECORD "-r 2 -- sh probe"), plain);
}

/* Without privileges, nice refuses the negative steps and runs the command all the same. */
Test(record_repeat, every_run_has_the_nice_value_that_was_given)
{
    static const int steps[] = {-20, -3, 5, 12};
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++)
        cr_assert_str_eq(shell("nice -n %d " RECORD "-r 2 -- nice", steps[i]).out,
                         shell("nice -n %d sh -c 'nice; nice'", steps[i]).out);
}

Test(record_repeat, a_failed_run_gives_the_status_and_a_request_to_end_stops_the_rest)
{
    cr_assert_eq(shell(RECORD "-r 3 -- sh -c 'echo >>runs; [ $(wc -l <runs) != 2 ]'").status, 1);
    cr_assert_eq(shell_number("wc -l <runs"), 3);
    assert_contains(shell_ok("microshot info"), "with status 1");
    struct ran ran = shell(RECORD "-r 3 -- sh -c 'kill -TERM $PPID; exec sleep 60'");
    cr_assert_eq(ran.status, 143);
    assert_contains(ran.err, "stopped after run 1 of 3");
    shell_ok("microshot info --json | jq -e .closed_cleanly");
}

Test(record_repeat, diff_tells_a_signal_that_we_passed_on_from_one_that_killed_the_run)
{
    const char *line = RECORD_CPU "-o %s -- sh -c './scenes work 20; kill -TERM %s; exec sleep 60'";
    cr_assert_eq(shell(line, "asked", "$PPID").status, 143);
    cr_assert_eq(shell(line, "killed", "$$").status, 143);
    shell_ok("microshot diff asked asked --fail-above 0");
    assert_contains(shell("microshot diff killed killed --fail-above 0").err,
                    "the run was ended by SIGTERM");
}
