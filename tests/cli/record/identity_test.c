/* Command lines and cgroups, which tell processes of one name apart. */
#include "tests/cli/record/stage.h"

TestSuite(record_identity, .init = stage_init);

/* Each stays until its samples are in the file, so that a slow recorder still finds it. */
#define WORKER                                                                                     \
    "cat >worker <<'END'\n#!/bin/bash\n"                                                           \
    "until microshot report --by process 2>/dev/null | grep \"(process $$)\" >/dev/null; do\n"     \
    "    for ((i = 0; i < 20000; i++)); do :; done\ndone\nEND\nchmod +x worker\n"

#define ROWS(by) "microshot report --by " by " --json | jq -r '.rows[].name'"

static void check_route(const char *route)
{
    const char *rows =
        shell_ok(WORKER "microshot record --via %s -e cpu-clock -- sh -c \"./worker one.c; "
                        "./worker 'two;.c' \\\"\\$(printf 'a\\033b')\\\"\" && " ROWS("command"),
                 route);
    assert_contains(rows, "/bin/bash ./worker one.c\n");
    assert_contains(rows, "/bin/bash ./worker two;.c a\\x1bb\n");
}

Test(record_identity, the_perf_route_keeps_command_lines)
{
    check_route("perf");
}

Test(record_identity, the_signal_route_keeps_command_lines)
{
    check_route("signal");
}

Test(record_identity, the_cgroup_is_one_that_the_kernel_names)
{
    const char *own = shell_ok("cut -d: -f3- /proc/self/cgroup");
    const char *rows = shell_ok(WORKER RECORD_CPU "./worker && " ROWS("cgroup") " | grep -m 1 ^/");
    assert_contains(own, rows);
}

Test(record_identity, command_lines_can_be_left_out)
{
    shell_ok(WORKER RECORD_CPU "--no-command-lines ./worker --password=hunter2 && "
                               "zstd -dc <profile.mshot >records && grep -q worker records && "
                               "! grep -q hunter2 records");
    struct ran ran = shell("microshot report --by command");
    cr_assert_neq(ran.status, 0);
    assert_contains(ran.err, "--no-command-lines");
}

Test(record_identity, a_long_command_line_keeps_both_ends_even_in_a_small_ring)
{
    const char *rows = shell_ok(WORKER "./worker first $(seq 5000) last & " RECORD_CPU
                                       "--ring 64K -p $! && " ROWS("command") " | grep -m 1 first");
    assert_contains(rows, "./worker first 1 2 ");
    assert_contains(rows, " … ");
    assert_contains(rows, " 5000 last\n");
}

Test(record_identity, all_threads_share_their_process_s_command_line)
{
    shell_ok("./scenes crowd 20 5" UNTIL_READY RECORD "-e page-faults,cpu-clock -p $target" GO);
    cr_assert_str_eq(shell_ok(ROWS("command")), "./scenes crowd 20 5\n");
}
