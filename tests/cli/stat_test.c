/* microshot stat, on events that are exact. */
#include "tests/support/shell.h"

static void build_workload(void)
{
    require(HAS_PERF_EVENTS_UNPRIVILEGED);
    shell_ok("cc -O1 -no-pie -pthread $SOURCE/tests/cli/programs/counted.c -o counted");
}

TestSuite(stat, .init = build_workload);

static double counted(const char *event)
{
    return shell_number("jq '.[\"%s\"]' counts.json", event);
}

Test(stat, agrees_with_perf_within_one_percent)
{
    require_program("perf");
    const char *command = "sh -c './counted 2 10000; ./counted 1 5000' </dev/null";
    shell_ok("microshot stat --json -o counts.json -e page-faults,minor-faults:u -- %s", command);
    shell_ok("perf stat -x, -o perf.csv -e page-faults,minor-faults:u -- %s", command);
    double theirs = shell_number("grep page-faults perf.csv | cut -d, -f1");
    cr_assert_geq(theirs, 25000);
    cr_assert_float_eq(counted("page-faults"), theirs, theirs / 100);
    theirs = shell_number("grep minor-faults perf.csv | cut -d, -f1");
    cr_assert_float_eq(counted("minor-faults:u"), theirs, theirs / 100);
}

Test(stat, a_breakpoint_counts_exactly_its_hits)
{
    require(HAS_BREAKPOINTS);
    shell_ok("microshot stat --json -o counts.json -e "
             "mem:0x$(nm counted | awk '/ watched$/ { print $1 }')/8:w:u "
             "./counted 3 700 </dev/null");
    cr_assert_eq(shell_number("jq '.[]' counts.json"), 2100);
}

Test(stat, attaches_to_every_thread_and_ends_with_the_process)
{
    /* The first interval shows that the counters run; only then are the threads let go. */
    shell_ok("mkfifo go; ./counted 40 500 <go & exec 3>go\n"
             "until [ -e ready ]; do sleep 0.01; done; ulimit -Sn 30\n"
             "microshot stat -p $! -I 20 --json -e '{page-faults,minor-faults}' 2>rows 3>&- &\n"
             "until grep -q time_seconds rows; do sleep 0.01; done; exec 3>&-; wait $!");
    double faults = shell_number("grep ^{ rows | jq -s 'map(.[\"minor-faults\"]) | add'");
    cr_assert_float_eq(faults, 20000, 200);
}

Test(stat, repeats_give_the_mean_and_its_error)
{
    const char *text = shell_ok("microshot stat -r 3 -e faults -o - -- sh -c 'echo >>runs'");
    assert_contains(text, "mean of 3 runs");
    cr_assert_eq(shell_number("wc -l <runs"), 3);
    shell_ok("microshot stat -r 3 --json -o counts.json -e faults ./counted 1 10000 </dev/null");
    cr_assert_float_eq(counted("faults"), 10000, 200);
}

Test(stat, leaves_the_commands_output_and_status_alone)
{
    struct ran ran = shell("microshot stat -- sh -c 'echo hello; exit 3'");
    cr_assert_eq(ran.status, 3);
    cr_assert_str_eq(ran.out, "hello\n");
    assert_contains(ran.err, "CPUs busy");
    cr_assert_eq(shell("microshot stat -- no-such-program").status, 127);
    cr_assert_eq(shell("microshot stat --duration 50ms -- sleep 100").status, 0);
}

Test(stat, never_shows_zero_for_what_it_may_not_count)
{
    require_that("grep -qx 2 /proc/sys/kernel/perf_event_paranoid", "perf_event_paranoid is not 2");
    struct ran ran = shell_unprivileged("microshot stat -e context-switches sleep 0.01");
    cr_assert_eq(ran.status, 1);
    assert_contains(ran.err, "perf_event_paranoid=1");
    ran = shell_unprivileged("microshot stat true");
    assert_contains(ran.err, "not counting context-switches, cpu-migrations");
    assert_contains(ran.err, "events in the kernel are not counted");
}

Test(stat, bad_input_gets_one_message_and_runs_nothing)
{
    static const struct {
        const char *options, *message;
        int status;
    } cases[] = {
        {"-e page-fualts", "did you mean page-faults", 2},
        {"-p 4194303", "4194303", 1},
        {"-r 0", "-r needs", 2},
        {"-I 1", "at least 10 ms", 2},
        {"-C 60000", "CPU 60000 is not online", 1},
        {"-o missing/counts", "cannot write", 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct ran ran = shell("microshot stat -e faults:u %s -- touch ran", cases[i].options);
        cr_assert_eq(ran.status, cases[i].status, "%s: %s", cases[i].options, ran.err);
        assert_contains(ran.err, cases[i].message);
    }
    shell_ok("[ ! -e ran ]");
}
