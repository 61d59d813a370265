/* At a low rate the recorder sleeps while nothing happens, and the first sample wakes it. */
#include "tests/cli/record/stage.h"

TestSuite(record_idle, .init = stage_init);

/* The scene works once it is told to, and then stays. Its samples must reach the file with no exit
 * to flush them. A loaded machine makes the pause longer, so the bound is on the rate. */
static void check_route(const char *route)
{
    write_text("wakeups",
               "cat /proc/$1/task/*/status | awk '/^voluntary/ { n += $2 } END { print n }'\n");
    const char *rate = shell_ok(
        "microshot record --via %s -e cpu-clock -F 50 -- sh -c 'mkfifo gate; read x <gate; "
        "./scenes work 150; read x <gate' 2>/dev/null & recorder=$!\n"
        "until [ -p gate ]; do sleep 0.01; done; sleep 0.3\n"
        "from=$EPOCHREALTIME before=$(sh wakeups $recorder); sleep 0.5\n"
        "awk \"BEGIN { print ($(sh wakeups $recorder) - $before) / ($EPOCHREALTIME - $from) }\"\n"
        "echo >gate; until microshot fold 2>/dev/null | grep burn >/dev/null; do sleep 0.05; done\n"
        "echo >gate; wait $recorder",
        route);
    cr_assert_lt(strtod(rate, NULL), 12);
    cr_assert_eq(fact(".lost"), 0);
    assert_sampled(folded(""), ";work;burn");
}

Test(record_idle, on_the_perf_route)
{
    check_route("perf");
}

Test(record_idle, on_the_bpf_route)
{
    require(HAS_BPF);
    check_route("bpf");
}

Test(record_idle, on_the_signal_route)
{
    check_route("signal");
}
